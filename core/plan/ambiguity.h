/* Text that reads both as a list and as one value: "8,192", "1,5MB" or the shape "32, 32". */
#pragma once

#include "kernels/catalog.h"

/* Fails with ERROR_INVALID, and a message that gives an unambiguous spelling of each reading. */
bool ambiguity_check(const struct param *param, const char *text, struct error *error);
