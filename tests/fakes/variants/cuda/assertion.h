#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Launches a kernel that fails an assertion, which ruins the context. */
void assertion_launch(void *stream);

#ifdef __cplusplus
}
#endif
