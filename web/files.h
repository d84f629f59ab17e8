/* The dashboard's files, built into the daemon. Any thread may call these. */
#pragma once

#include <stddef.h>

struct web_file {
    const char *path; /* as requested: "/", "/main.js" */
    const char *content_type;
    const char *bytes, *end; /* static */
};

/* The file at a request's path, or NULL. */
const struct web_file *web_file(const char *path);

size_t web_file_size(const struct web_file *file);
