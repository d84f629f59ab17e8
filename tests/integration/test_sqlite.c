/* The requirements on the SQLite library. `make check-sqlite` sets the two variables. */
#include "storage/storage.h"
#include "tests/support/inspect.h"

#include <dlfcn.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define VERSION_VARIABLE "GPUBENCH_TEST_SQLITE_VERSION"
#define OLD_LIBRARY_VARIABLE "GPUBENCH_TEST_OLD_SQLITE"

static int deny_json_extract(void *context, int action, const char *table, const char *function,
                             const char *database, const char *trigger) {
    (void)context, (void)table, (void)database, (void)trigger;
    bool denied = action == SQLITE_FUNCTION && strcmp(function, "json_extract") == 0;
    return denied ? SQLITE_DENY : SQLITE_OK;
}

static int disable_json(sqlite3 *handle, char **message, const sqlite3_api_routines *routines) {
    (void)message, (void)routines;
    return sqlite3_set_authorizer(handle, deny_json_extract, NULL);
}

START_TEST(a_library_without_json_is_refused_before_the_file_is_created) {
    ck_assert_int_eq(sqlite3_auto_extension((void (*)(void))disable_json), SQLITE_OK);
    const char *path = format("%s/gpubench.db", scratch_directory());
    struct error error;
    ck_assert_ptr_null(storage_open(path, -1, &error));
    assert_contains(error.message, format("SQLite %s was built without", sqlite3_libversion()));
    ck_assert_int_ne(access(path, F_OK), 0);
}
END_TEST

START_TEST(an_older_library_is_refused_before_the_file_is_created) {
    const char *directory = scratch_directory();
    const char *log = daemon_refusal(&(struct daemon_options){
        .directory = directory,
        .environment = STRINGS(format("LD_PRELOAD=%s", getenv(OLD_LIBRARY_VARIABLE)))});
    assert_contains(log, "SQLite 3.36.0 is too old: version 3.37 or newer is required");
    ck_assert_int_ne(access(format("%s/gpubench.db", directory), F_OK), 0);
}
END_TEST

START_TEST(the_tests_and_each_daemon_use_the_expected_library) {
    ck_assert_str_eq(sqlite3_libversion(), getenv(VERSION_VARIABLE));
    Dl_info library;
    ck_assert(dladdr(sqlite3_libversion(), &library));
    const char *path = scratch_keep(realpath(library.dli_fname, NULL));
    const struct daemon *daemon = daemon_start(&(struct daemon_options){.program = _i});
    assert_job_done(job_run(daemon, QUICK_JOB));
    const char *maps = daemon_proc(daemon, "maps");
    assert_contains(maps, path);
    ck_assert_uint_eq(count_of(maps, "/libsqlite3.so"), count_of(maps, path));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("sqlite");
    TCase *tcase = suite_case(suite, "sqlite");
    tcase_add_test(tcase, a_library_without_json_is_refused_before_the_file_is_created);
    if (!getenv(VERSION_VARIABLE) || !getenv(OLD_LIBRARY_VARIABLE)) {
        puts("SKIPPED: the tests with other SQLite versions, which `make check-sqlite` runs");
        return suite;
    }
    tcase_add_test(tcase, an_older_library_is_refused_before_the_file_is_created);
    tcase_add_loop_test(tcase, the_tests_and_each_daemon_use_the_expected_library, DAEMON_SHIPPED,
                        suite_has_standin() ? DAEMON_STANDIN + 1 : DAEMON_STANDIN);
    return suite;
}
