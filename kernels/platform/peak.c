#include "kernels/platform/peak.h"

#include "common/array.h"

#include <math.h>

/* Operations per multiprocessor per clock, a fused multiply-add being two. Tensor rates are dense,
 * with f32 sums. They are left out (0) where cards of one architecture differ in them. */
static const struct {
    int capability;
    double operations[UNIT_TENSOR_16 + 1];
} architectures[] = {
    /*       f32  f64  tensor: f64, tf32, 16-bit */
    {50, {0, 256, 8, 8}},
    {52, {0, 256, 8, 8}},
    {53, {0, 256, 8, 8}},
    {60, {0, 128, 64, 64}},
    {61, {0, 256, 8, 8}},
    {62, {0, 256, 8, 8}},
    {70, {0, 128, 64, 64, 0, 1024}},
    {75, {0, 128, 4, 4}},
    {80, {0, 128, 64, 128, 1024, 2048}},
    {86, {0, 256, 4, 4}},
    {87, {0, 256}},
    {89, {0, 256, 4, 4}},
    {90, {0, 256, 128, 256, 2048, 4096}},
    {100, {0, 256, 128, 128, 4096, 8192}},
    {103, {0, 256, 0, 0, 4096, 8192}},
    {120, {0, 256, 4, 4}},
    {121, {0, 256}},
};

double peak_pcie_rate(double generation, double width) {
    static const double per_lane[] = {
        0.25, 0.5, 128.0 / 130, 2 * 128.0 / 130, 4 * 128.0 / 130, 8 * 242.0 / 256};
    size_t generations = ARRAY_LENGTH(per_lane);
    return generation >= 1 && generation <= (double)generations
               ? per_lane[(size_t)generation - 1] * width
               : NAN;
}

void peak_derive(struct gpu *gpu, const struct gpu_ratings *ratings) {
    double peak[UNIT_COUNT] = {0};
    for (size_t row = 0; row < ARRAY_LENGTH(architectures); row++)
        for (int unit = UNIT_F32; unit <= UNIT_TENSOR_16; unit++)
            if (architectures[row].capability == gpu->capability)
                peak[unit] = architectures[row].operations[unit] * gpu->multiprocessors *
                             ratings->sm_mhz / 1e3;
    peak[UNIT_TENSOR_16_THIRD] = peak[UNIT_TENSOR_16] / 3;
    /* An integrated GPU reports its memory clock in its own way, and is reached over no link. Nor
     * is PCIe the link of a Grace superchip. */
    if (!gpu->integrated)
        peak[UNIT_MEMORY] = 2 * ratings->memory_mhz * ratings->bus_bits / 8 / 1e3;
    if (!gpu->integrated && !ratings->coherent_link)
        peak[UNIT_PCIE] = peak_pcie_rate(ratings->pcie_generation, ratings->pcie_width);
    peak[UNIT_PCIE_DUPLEX] = 2 * peak[UNIT_PCIE];
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        gpu->peak[unit] = peak[unit] > 0 && !gpu->mig ? peak[unit] : NAN;
}
