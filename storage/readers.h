/* The pool of read-only connections, for the rest of `storage/` only. Thread-safe.
 *
 * All are opened at the start. So a read needs no free descriptor, and never opens another file
 * that has since taken the database's path. */
#pragma once

#include "common/error.h"

struct readers;

struct readers *readers_create(const char *path, struct error *error);
/* Takes NULL. */
void readers_destroy(struct readers *readers);

/* Waits for an idle connection. Calls nest: a thread that has one gets the same one again, so
 * nested queries cannot deadlock on the pool. */
struct connection *readers_acquire(struct readers *readers);
void readers_release(struct readers *readers);
