/* Element types, and their exact conversion to and from doubles. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum dtype {
    DTYPE_F32,
    DTYPE_F64,
    DTYPE_TF32, /* stored as f32, with ten bits of fraction */
    DTYPE_F16,
    DTYPE_BF16,
    DTYPE_I32,
};

#define DTYPE_ALIASES_F32 "fp32 float32 float single"
#define DTYPE_ALIASES_F64 "fp64 float64 double"

/* Rows for a `struct choice` table. */
#define DTYPE_CHOICE_F32                                                                           \
    { "f32", DTYPE_F32, DTYPE_ALIASES_F32 }
#define DTYPE_CHOICE_F64                                                                           \
    { "f64", DTYPE_F64, DTYPE_ALIASES_F64 }

size_t dtype_size(enum dtype dtype);

/* Reads `count` elements, starting at element `first` of `data`. */
void dtype_load(enum dtype dtype, const void *data, size_t first, size_t count, double *values);

/* Rounds `count` finite values to the type, and writes them from element `first` of `data`. */
void dtype_store(enum dtype dtype, void *data, size_t first, size_t count, const double *values);

/* The largest relative error of one rounding in a sum of this type's products: f32's for every
 * floating type but f64. */
double dtype_rounding_unit(enum dtype dtype);
