/* A file that keeps room on the database's disk for when the disk fills. Thread-safe. */
#pragma once

#include "common/error.h"

struct ballast;

/* Touches no file. NULL: out of memory. */
struct ballast *ballast_create(const char *database_path);
void ballast_destroy(struct ballast *ballast);

/* Succeeds if the ballast is whole, or can be made so, with room to spare. Otherwise it fails with
 * ERROR_DISK_FULL. */
bool ballast_ensure(struct ballast *ballast, struct error *error);

/* Gives up a slice for a write that has failed, since whatever filled the disk may take the rest.
 * The slice doubles with each `round` from 0. False: there is no more to give. */
bool ballast_release(struct ballast *ballast, int round);

bool means_disk_full(int system_error);

/* Sets ERROR_DISK_FULL, and returns false. */
bool disk_full(struct error *error);
