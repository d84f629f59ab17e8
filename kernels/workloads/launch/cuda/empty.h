/* Launches a kernel that does nothing. The caller reads cudaGetLastError(). */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

void empty_launch(void *stream);

#ifdef __cplusplus
}
#endif
