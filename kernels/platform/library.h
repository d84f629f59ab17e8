/* Loads a shared library on first use, so that a missing one costs only its own variants. */
#pragma once

#include "common/error.h"

#include <stddef.h>

struct symbol {
    const char *name;
    void *pointer; /* the address of the pointer that receives it */
    bool optional;
};

/* A member of a table of functions, named and typed as the library's header has it, and its row.
 * Both follow a header that renames the function with a macro. */
#define LIBRARY_FUNCTION(function) __typeof__(function) *(function)
#define LIBRARY_SYMBOL(table, function) .name = LIBRARY_TEXT(function), .pointer = &(table).function
#define LIBRARY_TEXT(token) LIBRARY_QUOTE(token)
#define LIBRARY_QUOTE(token) #token

struct library {
    const char *title, *cure;
    const char *files[4];   /* tried in order, up to a NULL */
    const char *folders[3]; /* searched after the loader's own places, up to a NULL */
    bool only_in_folders;
    const struct symbol *symbols; /* up to a NULL name */
    void *handle;                 /* once loaded */
};

/* Cheap once it has succeeded. Fails with ERROR_UNAVAILABLE. Libraries are never unloaded. */
bool library_load(struct library *library, struct error *error);
