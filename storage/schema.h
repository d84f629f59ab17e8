/* What makes a file ours, and bringing it up to date. */
#pragma once

#include "storage/query.h"

/* Only reads. Refuses a file that is foreign or newer and, if `thorough`, one that is damaged. */
bool schema_check(struct connection *connection, bool thorough, struct error *error);

/* Applies the migrations that the file lacks, all or none. Writes nothing if there are none. */
bool schema_migrate(struct connection *connection, struct error *error);
