/* The suites that are built in, in the order shown: X(a C identifier, the file's name). */
#pragma once

#define SUITES(X)                                                                                  \
    X(tour, "tour")                                                                                \
    X(matmul, "matmul")                                                                            \
    X(fft, "fft")                                                                                  \
    X(vector_add, "vector-add")                                                                    \
    X(bandwidth, "bandwidth")                                                                      \
    X(classic, "classic")                                                                          \
    X(peak, "peak")                                                                                \
    X(health, "health")                                                                            \
    X(health_deep, "health-deep")
