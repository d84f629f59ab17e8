#include "tests/fakes/faults/cuda/harm.h"

static __global__ void delay(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

static __global__ void flip_bit(unsigned char *byte) {
    *byte ^= 4;
}

void delay_launch(long long cycles, void *stream) {
    delay<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(cycles);
}

void flip_bit_launch(void *byte, void *stream) {
    flip_bit<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<unsigned char *>(byte));
}
