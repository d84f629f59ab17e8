/* Copies with a kernel, between buffers aligned to 16 bytes. The caller reads cudaGetLastError().
 */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void copy_launch(void *to, const void *from, size_t size_bytes, void *stream);

#ifdef __cplusplus
}
#endif
