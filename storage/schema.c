#include "storage/schema.h"

#include "common/array.h"
#include "common/embed.h"

#include <inttypes.h>
#include <stdio.h>

EMBED_FILE(migration_1, "storage/migrations/1.sql");
EMBED_FILE(migration_2, "storage/migrations/2.sql");

/* A file's version is how many of these it has had. One that has been released never changes. */
static const char *const migrations[] = {migration_1, migration_2};

enum {
    APPLICATION_ID = 0x47505542, /* "GPUB" */
    SCHEMA_VERSION = ARRAY_LENGTH(migrations),
};

bool schema_check(struct connection *connection, bool thorough, struct error *error) {
    int64_t application, version, tables, intact = 1;
    if (!connection_integer(connection, "PRAGMA application_id", &application, error) ||
        !connection_integer(connection, "PRAGMA user_version", &version, error) ||
        !connection_integer(connection, "SELECT count(*) FROM sqlite_schema", &tables, error))
        return false;
    if (application == 0 && version == 0 && tables == 0)
        return true;
    if (application != APPLICATION_ID || version < 1)
        return error_set(error, ERROR_STORAGE, "it is not a gpubench database");
    if (version > SCHEMA_VERSION)
        return error_set(error, ERROR_STORAGE,
                         "it was written by a newer gpubenchd (schema %" PRId64
                         ", and this one reads up to %d); upgrade gpubenchd",
                         version, SCHEMA_VERSION);
    const char *check = "SELECT quick_check = 'ok' FROM pragma_quick_check(1)";
    if (thorough && !connection_integer(connection, check, &intact, error))
        return false;
    return intact || error_set(error, ERROR_STORAGE, "the database is damaged (quick_check fails)");
}

bool schema_migrate(struct connection *connection, struct error *error) {
    int64_t version;
    if (!connection_integer(connection, "PRAGMA user_version", &version, error))
        return false;
    if (version == SCHEMA_VERSION)
        return true;
    /* This takes effect only before the first table is made. */
    if (version == 0 && !connection_execute(connection, "PRAGMA auto_vacuum = INCREMENTAL", error))
        return false;
    bool migrated = connection_execute(connection, "BEGIN IMMEDIATE", error);
    for (; migrated && version < SCHEMA_VERSION; version++)
        migrated = connection_execute(connection, migrations[version], error);
    char ending[96];
    snprintf(ending, sizeof ending, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
             APPLICATION_ID, SCHEMA_VERSION);
    return migrated && connection_execute(connection, ending, error);
}
