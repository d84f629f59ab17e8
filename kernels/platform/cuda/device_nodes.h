/* Diagnoses the device nodes under /dev that CUDA opens. */
#pragma once

#include "common/error.h"

/* Appends the cause and the fix to `error->message` if a node is missing or not accessible. */
void device_nodes_append_diagnosis(struct error *error);
