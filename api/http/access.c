#include "api/http/access.h"

#include "common/array.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    FILE_BYTES_MAX = 1 << 18
};

char *access_read_file(const char *kind, const char *path, struct error *error) {
    char *text = calloc(FILE_BYTES_MAX + 1, 1);
    FILE *file = text ? fopen(path, "re") : NULL;
    bool read = file && (fread(text, 1, FILE_BYTES_MAX, file) > 0 || !ferror(file));
    if (!read) {
        error_set(error, ERROR_INVALID, "cannot read the %s %s: %s", kind, path, strerror(errno));
        free(text);
    }
    if (file)
        fclose(file);
    return read ? text : NULL;
}

static bool write_random_token(int file) {
    unsigned char secret[24];
    char line[2 * sizeof secret + 1];
    if (getentropy(secret, sizeof secret) != 0)
        return false;
    for (size_t i = 0; i < sizeof secret; i++)
        snprintf(line + 2 * i, 3, "%02x", secret[i]);
    return dprintf(file, "%s\n", line) > 0 && fsync(file) == 0;
}

/* It appears whole or not at all, and never replaces a file that has appeared meanwhile. */
static bool create_token_file(const char *path, struct error *error) {
    char draft[PATH_MAX];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    bool created =
        file >= 0 && write_random_token(file) && (link(draft, path) == 0 || errno == EEXIST);
    if (!created)
        error_set(error, ERROR_SYSTEM, "cannot create the token file %s: %s", path,
                  strerror(errno));
    if (file >= 0) {
        close(file);
        unlink(draft);
    }
    return created;
}

/* Pads with NULs. Fails unless the text is one word of visible ASCII, with any space around it. */
static bool copy_token(const char *text, char token[TOKEN_BYTES_MAX + 1]) {
    static const char space[] = " \t\r\n";
    text += strspn(text, space);
    size_t length = 0;
    while (isgraph((unsigned char)text[length]))
        length++;
    if (length == 0 || length > TOKEN_BYTES_MAX || text[length + strspn(text + length, space)])
        return false;
    memset(token, 0, TOKEN_BYTES_MAX + 1);
    memcpy(token, text, length);
    return true;
}

static bool load_token(const char *path, char token[TOKEN_BYTES_MAX + 1], struct error *error) {
    if (access(path, F_OK) != 0 && errno == ENOENT && !create_token_file(path, error))
        return false;
    char *text = access_read_file("token file", path, error);
    if (!text)
        return false;
    bool valid = copy_token(text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0), token);
    free(text);
    return valid || error_set(error, ERROR_INVALID,
                              "the token file %s must hold one word of 1 to %d ASCII characters; "
                              "delete it to have a new token made",
                              path, TOKEN_BYTES_MAX);
}

bool access_load(struct access *access, const struct api_options *options, struct error *error) {
    const char *const paths[RIGHT_COUNT] = {[RIGHT_READ] = options->read_token_file,
                                            [RIGHT_WRITE] = options->token_file,
                                            [RIGHT_ADMIN] = options->admin_token_file};
    *access = (struct access){.require_token = options->require_token};
    for (int right = RIGHT_READ; right < RIGHT_COUNT; right++) {
        if (!paths[right])
            continue;
        if (!load_token(paths[right], access->tokens[right], error))
            return false;
        for (int lesser = RIGHT_READ; lesser < right; lesser++)
            if (strcmp(access->tokens[lesser], access->tokens[right]) == 0)
                return error_set(
                    error, ERROR_INVALID,
                    "the token files %s and %s hold the same token; each needs its own",
                    paths[lesser], paths[right]);
    }
    return true;
}

/* Its time depends on neither token. */
static bool same_token(const char *left, const char *right) {
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < TOKEN_BYTES_MAX; i++)
        difference |= (unsigned char)(left[i] ^ right[i]);
    return difference == 0;
}

static enum right right_of(const struct access *access, const char *authorization) {
    static const char scheme[] = "Bearer ";
    char token[TOKEN_BYTES_MAX + 1];
    enum right held = RIGHT_NONE;
    if (authorization && strncasecmp(authorization, scheme, strlen(scheme)) == 0 &&
        copy_token(authorization + strlen(scheme), token))
        for (enum right right = RIGHT_READ; right < RIGHT_COUNT; right++)
            held = same_token(token, access->tokens[right]) ? right : held;
    return held == RIGHT_WRITE && !access->tokens[RIGHT_ADMIN][0] ? RIGHT_ADMIN : held;
}

bool access_is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == 127;
    if (address->sa_family != AF_INET6)
        return false;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(six) || (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == 127);
}

/* A web page can point a name of its own at 127.0.0.1, but its requests then carry that name. */
static bool names_loopback(const char *host) {
    char name[64];
    if (!host || snprintf(name, sizeof name, "%s", host) >= (int)sizeof name)
        return false;
    char *port = strrchr(name, ':');
    if (port && !port[1 + strspn(port + 1, "0123456789")])
        *port = '\0';
    struct in_addr address;
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0 ||
           (inet_pton(AF_INET, name, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* NULL if this request may read without a token. */
static const char *why_closed(const struct access *access, struct MHD_Connection *connection) {
    static const char *const forwarding[] = {"Forwarded",        "X-Forwarded-For",
                                             "X-Forwarded-Host", "X-Forwarded-Proto",
                                             "X-Real-IP",        "Via"};
    if (access->require_token)
        return "reading from this daemon";
    if (!access_is_loopback(
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr))
        return "reading from another machine";
    for (size_t i = 0; i < ARRAY_LENGTH(forwarding); i++)
        if (header(connection, forwarding[i]))
            return "reading through a proxy";
    return names_loopback(header(connection, "Host")) ? NULL
                                                      : "reading with a Host other than localhost";
}

bool access_check(const struct access *access, struct MHD_Connection *connection, enum right needed,
                  struct error *error) {
    const char *authorization = header(connection, "Authorization");
    enum right held = right_of(access, authorization);
    if (held >= needed)
        return true;
    const char *action = needed == RIGHT_READ ? why_closed(access, connection) : "a change";
    if (!action)
        return true;
    if (held != RIGHT_NONE)
        return error_set(error, ERROR_FORBIDDEN, "%s",
                         held == RIGHT_READ ? "this token is read-only"
                                            : "this needs the admin token (--admin-token-file)");
    return error_set(error, ERROR_UNAUTHORIZED,
                     "%s%s needs the header \"Authorization: Bearer TOKEN\", with the token from "
                     "the daemon's token file",
                     authorization ? "the token is wrong; " : "", action);
}
