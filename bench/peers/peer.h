/* A peer is a program as a user would tune it. It shares no code with gpubenchd.
 *
 * It takes the problem's sizes as arguments, times each of its configurations, and prints a line
 * for each on stderr. It then prints "SECONDS THREADS" for the fastest on stdout, and times that
 * one again for each line on stdin. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each peer defines these. `peer_configure` returns false if it has no such algorithm, or none for
 * that thread count; `algorithm` counts from 0. */
extern const int peer_size_count;
void peer_allocate(const size_t *sizes);
bool peer_configure(int algorithm, int threads);
void peer_run(void);

/* An array of random values in [-1, 1], aligned to a huge page. It exits if there is no memory. */
float *peer_create_array(size_t count);
void peer_fill_array(float *values, size_t count);
