#include "cli/token.h"

#include "cli/text.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

enum {
    TOKEN_BYTES_MAX = 1024,
};

struct token {
    struct token *next;
    const char *path, *header;
    struct error error;
};

static const char *read_header(const char *path, struct error *error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set(error, ERROR_INVALID, "cannot read the token file %s: %s\n%s", path,
                  strerror(errno),
                  errno == EACCES && text_equal(path, SERVICE_TOKEN_FILE)
                      ? "It is for members of the group gpubench."
                      : "Name the daemon's with --token-file.");
        return NULL;
    }
    char contents[TOKEN_BYTES_MAX + 1] = "";
    size_t size_bytes = fread(contents, 1, TOKEN_BYTES_MAX, file);
    fclose(file);
    size_t start = text_mark_length(contents);
    start += strspn(contents + start, SPACE);
    size_t end = start + strcspn(contents + start, SPACE);
    if (end == start || end + strspn(contents + end, SPACE) != size_bytes ||
        size_bytes == TOKEN_BYTES_MAX) {
        error_set(error, ERROR_INVALID, "%s is not a token file, which holds one word", path);
        return NULL;
    }
    return text_format("Authorization: Bearer %.*s", (int)(end - start), contents + start);
}

const char *token_header(const char *path, struct error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct token *known;
    pthread_mutex_lock(&lock);
    struct token *token = known;
    while (token && !text_equal(token->path, path))
        token = token->next;
    if (!token) {
        token = text_keep(malloc(sizeof *token));
        *token = (struct token){.next = known, .path = path};
        token->header = read_header(path, &token->error);
        known = token;
    }
    pthread_mutex_unlock(&lock);
    if (!token->header)
        *error = token->error;
    return token->header;
}
