/* The most that a GPU's units can do, from what the card says of itself and its architecture. */
#pragma once

#include "kernels/survey.h"

/* NaN where not known. */
struct gpu_ratings {
    double sm_mhz, memory_mhz, bus_bits, pcie_generation, pcie_width;
    bool coherent_link; /* it walks the host's page tables, over NVLink */
};

/* GB/s each way, after line coding; NaN where not known. */
double peak_pcie_rate(double generation, double width);

/* Sets `peak` from the GPU's other fields. */
void peak_derive(struct gpu *gpu, const struct gpu_ratings *ratings);
