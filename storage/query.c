#include "storage/query.h"

#include "common/array.h"
#include "common/clock.h"
#include "storage/ballast.h"
#include "storage/file_check.h"
#include "storage/readers.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUSY_MILLISECONDS = 5000,
};

/* Set while this thread is inside storage_write(). */
static _Thread_local struct connection *transaction;

/* The storage_begin_read() calls that this thread has yet to end. */
static _Thread_local int snapshot_depth;

/* Whether SQLite itself found the disk full. A job that is merely refused gets no ballast. */
static _Thread_local bool ran_out_of_room;

static atomic_bool found_fault;

bool query_found_fault(void) {
    return found_fault;
}

/* Call this straight after the call that failed: SQLite reports a spent quota as a plain I/O error,
 * and only errno tells them apart. */
static bool convert_error(sqlite3 *handle, int status, struct error *error) {
    int cause = errno, kind = status & 0xff;
    bool from_system = kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN;
    ran_out_of_room = kind == SQLITE_FULL || (from_system && means_disk_full(cause));
    if (ran_out_of_room)
        return disk_full(error);
    if (kind == SQLITE_BUSY)
        return error_set(error, ERROR_OVERLOADED,
                         "another program has locked the database; try again once it is done");
    if (kind == SQLITE_IOERR || kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB)
        found_fault = true;
    if (kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB)
        return error_set(error, ERROR_STORAGE, "the database is damaged (%s)",
                         sqlite3_errmsg(handle));
    return error_set(error, ERROR_STORAGE, "database error: %s", sqlite3_errmsg(handle));
}

struct connection *connection_open(const char *path, bool writes, struct error *error) {
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        error_out_of_memory(error);
        return NULL;
    }
    int flags = SQLITE_OPEN_NOMUTEX | (writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
    int status = sqlite3_open_v2(path, &connection->handle, flags, NULL);
    if (status != SQLITE_OK) {
        convert_error(connection->handle, status, error);
        connection_close(connection);
        return NULL;
    }
    sqlite3_busy_timeout(connection->handle, BUSY_MILLISECONDS);
    return connection;
}

void connection_close(struct connection *connection) {
    if (!connection)
        return;
    for (size_t index = 0; index < connection->statement_count; index++)
        sqlite3_finalize(connection->statements[index]);
    sqlite3_close(connection->handle);
    free(connection);
}

bool connection_execute(struct connection *connection, const char *sql, struct error *error) {
    errno = 0;
    int status = sqlite3_exec(connection->handle, sql, NULL, NULL, NULL);
    return status == SQLITE_OK || convert_error(connection->handle, status, error);
}

static int prepare(struct query *query, const char *sql) {
    struct connection *connection = query->connection;
    for (size_t index = 0; index < connection->statement_count; index++) {
        sqlite3_stmt *statement = connection->statements[index];
        if (strcmp(sqlite3_sql(statement), sql) == 0 && !sqlite3_stmt_busy(statement)) {
            query->statement = statement;
            query->kept = true;
            return SQLITE_OK;
        }
    }
    int status = sqlite3_prepare_v2(connection->handle, sql, -1, &query->statement, NULL);
    query->kept = status == SQLITE_OK && connection->statement_count < STATEMENTS_MAX;
    if (query->kept)
        connection->statements[connection->statement_count++] = query->statement;
    return status;
}

static int bind(sqlite3_stmt *statement, int place, const struct value *value) {
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, place, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, place, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, place, value->bytes, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob(statement, place, value->bytes, (int)value->integer,
                                 SQLITE_STATIC);
    }
}

static void start(struct query *query, const char *sql, const struct value *values) {
    errno = 0;
    int status = prepare(query, sql);
    for (int index = 0; status == SQLITE_OK && values && values[index].type; index++)
        status = bind(query->statement, index + 1, &values[index]);
    query->ended = status != SQLITE_OK;
    if (query->ended)
        convert_error(query->connection->handle, status, &query->error);
}

struct query query_open(struct storage *storage, const char *sql, const struct value *values) {
    struct query query = {.connection = transaction};
    if (!query.connection) {
        query.storage = storage;
        query.connection = readers_acquire(storage->readers);
    }
    start(&query, sql, values);
    return query;
}

bool query_next(struct query *query) {
    if (query->ended)
        return false;
    errno = 0;
    int status = sqlite3_step(query->statement);
    query->ended = status != SQLITE_ROW;
    if (query->ended && status != SQLITE_DONE)
        convert_error(sqlite3_db_handle(query->statement), status, &query->error);
    return !query->ended;
}

bool query_close(struct query *query, struct error *error) {
    if (query->kept) {
        sqlite3_reset(query->statement);
        sqlite3_clear_bindings(query->statement);
    } else {
        sqlite3_finalize(query->statement);
    }
    if (query->storage)
        readers_release(query->storage->readers);
    if (query->error.code != ERROR_NONE)
        *error = query->error;
    return query->error.code == ERROR_NONE;
}

int64_t query_integer(const struct query *query, int column) {
    return sqlite3_column_int64(query->statement, column);
}

double query_real(const struct query *query, int column) {
    sqlite3_value *value = sqlite3_column_value(query->statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

const char *query_text(const struct query *query, int column) {
    return (const char *)sqlite3_column_text(query->statement, column);
}

static bool finish(struct query *query, int64_t *first, struct error *error) {
    bool found = query_next(query);
    if (first)
        *first = found ? query_integer(query, 0) : 0;
    while (query_next(query)) {
    }
    return query_close(query, error);
}

bool query_run(struct storage *storage, const char *sql, const struct value *values, int64_t *first,
               struct error *error) {
    struct query query = query_open(storage, sql, values);
    return finish(&query, first, error);
}

bool connection_integer(struct connection *connection, const char *sql, int64_t *value,
                        struct error *error) {
    struct query query = {.connection = connection};
    start(&query, sql, NULL);
    return finish(&query, value, error);
}

bool query_read_slice(struct storage *storage, struct slice *slice, void *buffer,
                      struct error *error) {
    sqlite3 *handle = readers_acquire(storage->readers)->handle;
    sqlite3_blob *blob = NULL;
    errno = 0;
    int status =
        sqlite3_blob_open(handle, "main", slice->table, slice->column, slice->row, 0, &blob);
    slice->total_bytes = sqlite3_blob_bytes(blob);
    if (slice->size_bytes > slice->total_bytes - slice->offset_bytes)
        slice->size_bytes = slice->total_bytes - slice->offset_bytes;
    if (status == SQLITE_OK && slice->size_bytes > 0)
        status = sqlite3_blob_read(blob, buffer, slice->size_bytes, slice->offset_bytes);
    bool read = status == SQLITE_OK || convert_error(handle, status, error);
    sqlite3_blob_close(blob);
    readers_release(storage->readers);
    return read;
}

bool query_extent(struct storage *storage, const struct draft *draft, struct list_extent *extent,
                  struct error *error) {
    struct query query = query_open(storage, draft->sql, draft->values);
    if (query_next(&query))
        *extent = (struct list_extent){query_integer(&query, 0), query_integer(&query, 1)};
    return query_close(&query, error);
}

bool storage_begin_read(struct storage *storage, struct error *error) {
    if (transaction || snapshot_depth++ > 0)
        return true;
    readers_acquire(storage->readers);
    return query_run(storage, "BEGIN", NULL, NULL, error);
}

void storage_end_read(struct storage *storage) {
    if (transaction || --snapshot_depth > 0)
        return;
    /* This fails only if an error has already ended the transaction. */
    query_run(storage, "ROLLBACK", NULL, NULL, &(struct error){0});
    readers_release(storage->readers);
}

bool query_check_files(struct storage *storage, struct error *error) {
    sqlite3 *handle = storage->writer->handle;
    enum file_state state = file_check_run(storage->file_check, error);
    /* This saves the transactions of a -wal file that was deleted or left behind. It also empties
     * the -wal file, which SQLite would otherwise apply to a replacement at the next start. */
    if (state == FILES_DETACHED)
        sqlite3_wal_checkpoint_v2(handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    if (state == FILES_OVERWRITTEN) {
        sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        found_fault = true;
    }
    return state == FILES_UNCHANGED;
}

static bool attempt(struct storage *storage, bool (*change)(void *context, struct error *error),
                    void *context, struct error *error) {
    ran_out_of_room = false;
    if (query_check_files(storage, error) &&
        query_run(storage, "BEGIN IMMEDIATE", NULL, NULL, error) && change(context, error) &&
        query_run(storage, "COMMIT", NULL, NULL, error))
        return true;
    if (!sqlite3_get_autocommit(storage->writer->handle))
        sqlite3_exec(storage->writer->handle, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

bool storage_write(struct storage *storage, bool (*change)(void *context, struct error *error),
                   void *context, struct error *error) {
    if (transaction)
        return change(context, error);
    double arrived_at = clock_seconds();
    write_lock_acquire(&storage->write_lock);
    /* Time in the queue counts, or each write would add its own timeout to that of the next. */
    sqlite3_busy_timeout(storage->writer->handle,
                         (int)fmax(0, BUSY_MILLISECONDS - 1e3 * (clock_seconds() - arrived_at)));
    transaction = storage->writer;
    bool written = attempt(storage, change, context, error);
    for (int round = 0; !written && ran_out_of_room; round++) {
        if (round > 0 && !ballast_release(storage->ballast, round - 1))
            break;
        /* Once it is folded in, the log is written from its start again, in room that it has. */
        sqlite3_wal_checkpoint(storage->writer->handle, NULL);
        written = attempt(storage, change, context, error);
    }
    transaction = NULL;
    write_lock_release(&storage->write_lock);
    return written;
}

struct lone_write {
    struct storage *storage;
    const char *sql;
    const struct value *values;
    int64_t *first;
};

static bool run_lone_write(void *context, struct error *error) {
    const struct lone_write *write = context;
    return query_run(write->storage, write->sql, write->values, write->first, error);
}

bool query_write(struct storage *storage, const char *sql, const struct value *values,
                 int64_t *first, struct error *error) {
    return storage_write(storage, run_lone_write, &(struct lone_write){storage, sql, values, first},
                         error);
}

void draft_add(struct draft *draft, const char *sql, const struct value *values) {
    size_t length = strlen(sql);
    assert(draft->length + length < sizeof draft->sql);
    memcpy(draft->sql + draft->length, sql, length + 1);
    draft->length += length;
    for (; values && values->type; values++) {
        assert(draft->value_count + 1 < ARRAY_LENGTH(draft->values));
        draft->values[draft->value_count++] = *values;
    }
}

void draft_bounds(struct draft *draft, const struct page *page) {
    draft_add(draft, " AND id > ? AND id < ?",
              VALUES(INTEGER(page->after), INTEGER(page->before ? page->before : INT64_MAX)));
}

void draft_page(struct draft *draft, const struct page *page) {
    draft_bounds(draft, page);
    draft_add(draft, page->oldest_first ? " ORDER BY id LIMIT ?" : " ORDER BY id DESC LIMIT ?",
              VALUES(INTEGER(page->limit ? page->limit : -1)));
}

bool not_found(const char *kind, int64_t id, struct error *error) {
    return error_set(error, ERROR_NOT_FOUND, "there is no %s %" PRId64, kind, id);
}
