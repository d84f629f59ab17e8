/* Running SQL, for the rest of `storage/` only.
 *
 *     struct query query = query_open(storage, "SELECT ... WHERE id = ?", VALUES(INTEGER(id)));
 *     while (query_next(&query))
 *         use(query_text(&query, 0));
 *     return query_close(&query, error);
 *
 * A failure at any point is reported by query_close(). Inside storage_write() a query runs on the
 * writing connection; elsewhere it borrows one that can only read. */
#pragma once

#include "storage/storage.h"
#include "storage/write_lock.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stddef.h>

enum {
    STATEMENTS_MAX = 96
};

struct connection {
    sqlite3 *handle;
    size_t statement_count;
    sqlite3_stmt *statements[STATEMENTS_MAX]; /* kept prepared */
};

struct storage {
    char *path;
    char id[33];
    char boot_id[33];
    int lock_descriptor;
    struct ballast *ballast;
    struct file_check *file_check;
    struct write_lock write_lock;
    struct connection *writer;
    struct readers *readers;
};

struct connection *connection_open(const char *path, bool writes, struct error *error);
void connection_close(struct connection *connection);

/* Runs statements that take no values, without keeping them prepared. */
bool connection_execute(struct connection *connection, const char *sql, struct error *error);

/* The first column of a statement's first row. */
bool connection_integer(struct connection *connection, const char *sql, int64_t *value,
                        struct error *error);

struct value {
    int type; /* SQLITE_INTEGER and so on; 0 ends a list */
    int64_t integer;
    double real;       /* NaN is NULL */
    const void *bytes; /* text, or a blob of `integer` bytes; must outlive the query */
};

#define INTEGER(given) ((struct value){.type = SQLITE_INTEGER, .integer = (int64_t)(given)})
#define REAL(given) ((struct value){.type = SQLITE_FLOAT, .real = (given)})
#define TEXT(given) ((struct value){.type = SQLITE_TEXT, .bytes = (given)})
#define BLOB(given, size)                                                                          \
    ((struct value){.type = SQLITE_BLOB, .integer = (int64_t)(size), .bytes = (given)})
#define VALUES(...) ((const struct value[]){__VA_ARGS__, {0}})

struct query {
    struct storage *storage; /* set if the connection is borrowed from it */
    struct connection *connection;
    sqlite3_stmt *statement;
    bool kept; /* the statement belongs to the connection */
    bool ended;
    struct error error;
};

/* `values` may be NULL. */
struct query query_open(struct storage *storage, const char *sql, const struct value *values);
bool query_next(struct query *query);
bool query_close(struct query *query, struct error *error);

/* Columns of the current row. NULL reads as 0, NaN and NULL. */
int64_t query_integer(const struct query *query, int column);
double query_real(const struct query *query, int column);
const char *query_text(const struct query *query, int column);

/* Runs a statement to its end. `first`, unless NULL, gets the first column of its first row, or 0
 * if it has none. */
bool query_run(struct storage *storage, const char *sql, const struct value *values, int64_t *first,
               struct error *error);

/* query_run(), as a transaction of its own or as part of the one in progress. */
bool query_write(struct storage *storage, const char *sql, const struct value *values,
                 int64_t *first, struct error *error);

/* A range of bytes in a text or a blob. */
struct slice {
    const char *table, *column;
    int64_t row;
    int offset_bytes, size_bytes;
    int total_bytes;
};

/* Copies the slice to `buffer` without loading the rest of the value. It sets `total_bytes`, and
 * lowers `size_bytes` if the value ends sooner. Outside storage_write() only. */
bool query_read_slice(struct storage *storage, struct slice *slice, void *buffer,
                      struct error *error);

/* SQL that depends on which filters are given, since `?1 IS NULL OR ...` defeats the indexes. */
struct draft {
    char sql[4096];
    struct value values[64];
    size_t length, value_count;
};
void draft_add(struct draft *draft, const char *sql, const struct value *values);

/* Adds the page's bounds on `id` to a WHERE clause. */
void draft_bounds(struct draft *draft, const struct page *page);

/* Ends a WHERE clause with the page's bounds, order and limit on `id`. */
void draft_page(struct draft *draft, const struct page *page);

/* Runs a draft that selects EXTENT_COLUMNS. */
#define EXTENT_COLUMNS "count(*), max(id)"
bool query_extent(struct storage *storage, const struct draft *draft, struct list_extent *extent,
                  struct error *error);

/* storage_check_files(), for a thread that holds the write lock. */
bool query_check_files(struct storage *storage, struct error *error);

/* Whether this process has met damage or an I/O error in any database. */
bool query_found_fault(void);

/* Sets ERROR_NOT_FOUND, and returns false. */
bool not_found(const char *kind, int64_t id, struct error *error);
