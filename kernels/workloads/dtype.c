#include "kernels/workloads/dtype.h"

#include <math.h>
#include <string.h>

size_t dtype_size(enum dtype dtype) {
    return dtype == DTYPE_F64 ? 8 : dtype == DTYPE_F16 || dtype == DTYPE_BF16 ? 2 : 4;
}

double dtype_rounding_unit(enum dtype dtype) {
    return dtype == DTYPE_F64 ? 0x1p-53 : 0x1p-24;
}

static uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float float_of(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The float's bits without the lowest `dropped`, rounded to nearest, ties to even. */
static uint32_t shortened(float value, int dropped) {
    uint32_t bits = bits_of(value);
    return (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped;
}

/* A normal f16 is an f32 with a shorter fraction and an exponent 112 lower. A subnormal one counts
 * steps of 2^-24, which is also the step of the floats just above 0.5. */
static uint16_t f16_from(float value) {
    float size = fabsf(value);
    uint32_t rest =
        size < 0x1p-14F ? bits_of(size + 0.5F) - bits_of(0.5F) : shortened(size, 13) - (112U << 10);
    return (uint16_t)((bits_of(value) >> 16 & 0x8000) | rest);
}

static float f16_value(uint16_t half) {
    uint32_t rest = half & 0x7fffU;
    float size = rest < 0x400 ? (float)rest * 0x1p-24F : float_of((rest + (112U << 10)) << 13);
    return float_of(bits_of(size) | (half & 0x8000U) << 16);
}

#define EACH(statement)                                                                            \
    for (size_t i = 0; i < count; i++)                                                             \
    (statement)

void dtype_load(enum dtype dtype, const void *data, size_t first, size_t count, double *values) {
    const void *from = (const char *)data + first * dtype_size(dtype);
    switch (dtype) {
    case DTYPE_F32:
    case DTYPE_TF32:
        EACH(values[i] = ((const float *)from)[i]);
        break;
    case DTYPE_F64:
        memcpy(values, from, count * sizeof *values);
        break;
    case DTYPE_F16:
        EACH(values[i] = f16_value(((const uint16_t *)from)[i]));
        break;
    case DTYPE_BF16:
        EACH(values[i] = float_of((uint32_t)((const uint16_t *)from)[i] << 16));
        break;
    case DTYPE_I32:
        EACH(values[i] = ((const int32_t *)from)[i]);
        break;
    }
}

void dtype_store(enum dtype dtype, void *data, size_t first, size_t count, const double *values) {
    void *to = (char *)data + first * dtype_size(dtype);
    switch (dtype) {
    case DTYPE_F32:
        EACH(((float *)to)[i] = (float)values[i]);
        break;
    case DTYPE_TF32:
        EACH(((float *)to)[i] = float_of(shortened((float)values[i], 13) << 13));
        break;
    case DTYPE_F64:
        memcpy(to, values, count * sizeof *values);
        break;
    case DTYPE_F16:
        EACH(((uint16_t *)to)[i] = f16_from((float)values[i]));
        break;
    case DTYPE_BF16:
        EACH(((uint16_t *)to)[i] = (uint16_t)shortened((float)values[i], 16));
        break;
    case DTYPE_I32:
        EACH(((int32_t *)to)[i] = (int32_t)values[i]);
        break;
    }
}
