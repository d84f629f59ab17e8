/* Writing and checking a pattern in GPU memory. The caller reads cudaGetLastError(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    PATTERN_WORD_BYTES = 16
};

/* Kept on the GPU, and never reset, so that a fault in any run is still there after the last. */
struct pattern_findings {
    unsigned long long passes; /* that reached the last word */
    unsigned long long bad_bits;
    unsigned long long last_bad_word;
};

/* Each word depends on its place, so two addresses that share a cell are found too. */
void pattern_write_launch(void *words, size_t count, bool inverted, void *stream);
void pattern_check_launch(const void *words, size_t count, bool inverted,
                          struct pattern_findings *findings, void *stream);

#ifdef __cplusplus
}
#endif
