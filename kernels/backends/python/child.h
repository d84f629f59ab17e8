/* The Python interpreter that runs the `python` and `numpy` variants, one per job. It speaks the
 * protocol in child.py, and dies with this process, however that ends. */
#pragma once

#include "kernels/kernels.h"

/* Solvers' `load` calls. */
bool child_load_python(struct error *error);
bool child_load_numpy(struct error *error);

/* Has a child running whose libraries use that many threads; 0 takes any. Until child_stop() or
 * the next call, waiting for it heeds `watch`, and a cancel or a deadline kills it. */
bool child_start(int threads, struct watch *watch, struct error *error);
void child_stop(void);

/* Each of these stops the child if it fails. */
__attribute__((format(printf, 2, 3))) bool child_command(struct error *error, const char *format,
                                                         ...);
bool child_write(const void *data, size_t size_bytes, struct error *error);
bool child_read(void *data, size_t size_bytes, struct error *error);

/* The answer that ends every command. A Python exception is a failure that the child survives. */
struct child_reply {
    char text[400];
};
bool child_reply(struct child_reply *reply, struct error *error);
