#include "tests/support/scratch.h"

#include <check.h>
#include <errno.h>
#include <libgen.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct kept {
    void *memory;
    struct kept *next;
};

static _Atomic(struct kept *) newest_kept;

void *scratch_keep(void *memory) {
    struct kept *kept = malloc(sizeof *kept);
    if (!memory || !kept)
        abort();
    kept->memory = memory;
    kept->next = atomic_exchange(&newest_kept, kept);
    return memory;
}

char *format_list(const char *pattern, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, pattern, arguments) < 0)
        abort();
    return scratch_keep(text);
}

char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (text = strstr(text, part); text; text = strstr(text + 1, part))
        count++;
    return count;
}

const char *scratch_directory(void) {
    char *path = format("%s/XXXXXX", getenv("TMPDIR"));
    ck_assert_msg(mkdtemp(path), "cannot make %s: %s", path, strerror(errno));
    return path;
}

char *file_read(const char *path, size_t *size_bytes) {
    FILE *file = fopen(path, "re");
    if (!file)
        ck_abort_msg("cannot read %s: %s", path, strerror(errno));
    char *contents = NULL;
    size_t size = 0;
    FILE *copy = open_memstream(&contents, &size);
    char block[4096];
    for (size_t count; (count = fread(block, 1, sizeof block, file)) > 0;)
        fwrite(block, 1, count, copy);
    fclose(copy);
    fclose(file);
    if (size_bytes)
        *size_bytes = size;
    return scratch_keep(contents);
}

void file_write(const char *path, const char *text) {
    const char *draft = format("%s.draft", path);
    FILE *file = fopen(draft, "we");
    ck_assert_msg(file && fputs(text, file) >= 0 && fclose(file) == 0 && rename(draft, path) == 0,
                  "cannot write %s: %s", path, strerror(errno));
}

const char *built_path(const char *relative) {
    return format("%s/%s", dirname(scratch_keep(realpath("/proc/self/exe", NULL))), relative);
}
