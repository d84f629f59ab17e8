#pragma once

#include <stdint.h>

/* Lifts the soft limit on open files, whose usual 1024 is too few for a thousand connections.
 * Returns the limit that is then in force. */
uint64_t files_allow_many(void);
