/* The database's files are deleted, renamed or replaced under a running daemon. */
#include "common/array.h"
#include "tests/support/checkups.h"
#include "tests/support/shell.h"
#include "tests/support/sockets.h"

#include <sqlite3.h>
#include <stdio.h>

/* The database has a directory of its own, apart from the token and the steering files. */
static struct daemon *start_program(enum daemon_program program, const char **directory) {
    static const char *arguments[] = {"--db", NULL, "--idle-release", "0.1", NULL};
    *directory = scratch_directory();
    arguments[1] = format("%s/db", *directory);
    return daemon_start(&(struct daemon_options){.program = program, .arguments = arguments});
}

static struct daemon *start_daemon(const char **directory) {
    return start_program(DAEMON_TEST, directory);
}

static void run_in(const char *directory, const char *command) {
    shell_output(NULL, "cd %s && %s", directory, command);
}

static void assert_unavailable(const struct http_response *response, const char *cause) {
    const cJSON *problem = http_expect(response, 503);
    ck_assert_str_eq(json_text(problem, "code"), "database_missing");
    assert_contains(json_text(problem, "detail"), cause);
}

/* As the sqlite3 shell's `.backup` and `.restore` do. The copy stays in WAL mode. */
static void copy_with_backup_api(const char *source_path, const char *target_path) {
    sqlite3 *source, *target;
    ck_assert_int_eq(sqlite3_open(source_path, &source), SQLITE_OK);
    ck_assert_int_eq(sqlite3_open(target_path, &target), SQLITE_OK);
    sqlite3_busy_timeout(source, 60000);
    sqlite3_busy_timeout(target, 60000);
    sqlite3_backup *backup = sqlite3_backup_init(target, "main", source, "main");
    ck_assert_int_eq(sqlite3_backup_step(backup, -1), SQLITE_DONE);
    sqlite3_backup_finish(backup);
    sqlite3_close(source);
    sqlite3_close(target);
}

static const struct {
    const char *command, *cause;
} faults[] = {
    {"rm db*", "the database file was deleted or renamed"},
    {"rm -r $PWD", "the database file was deleted or renamed"},
    {"mv $PWD $PWD-moved", "the database file was deleted or renamed"},
    {"mv db moved", "the database file was deleted or renamed"},
    {"cp db copy && mv copy db", "the database file was replaced"},
    {"cp backup db", "the database file was overwritten"},
    {"cp wal_backup db", "the database file was overwritten"},
    {": >db", "the database file was overwritten"},
    {"rm db-wal", "the database's -wal file was deleted or renamed"},
    {"cp db-wal copy && mv copy db-wal", "the database's -wal file was replaced"},
    {"rm db-shm", "the database's -shm file was deleted or renamed"},
};

START_TEST(writes_are_refused_and_healthz_names_the_cause) {
    const char *directory;
    struct daemon *daemon = start_daemon(&directory);
    const struct http_request submission = {.path = "/v1/jobs?wait=60",
                                            .body = QUICK_JOB,
                                            .token = daemon->token,
                                            .headers = STRINGS("Idempotency-Key: first")};
    const struct http_request hold = {"PUT", "/v1/holds/a", "{}", .token = daemon->token};
    assert_job_done(http_send(daemon, &submission)->json);
    database_query(format("%s/db", directory), format("VACUUM INTO '%s/backup'", directory));
    copy_with_backup_api(format("%s/db", directory), format("%s/wal_backup", directory));
    http_expect(http_get(daemon, "/healthz"), 200);
    run_in(directory, faults[_i].command);
    assert_unavailable(http_post(daemon, "/v1/jobs", QUICK_JOB), faults[_i].cause);
    assert_unavailable(http_send(daemon, &submission), faults[_i].cause);
    assert_unavailable(http_send(daemon, &hold), faults[_i].cause);
    assert_unavailable(http_get(daemon, "/healthz"), faults[_i].cause);
}
END_TEST

static void assert_available_after_checkpoint(const struct daemon *daemon, const char *path) {
    database_query(path, "PRAGMA wal_checkpoint(TRUNCATE)");
    http_expect(http_get(daemon, "/healthz"), 200);
    assert_job_done(job_run(daemon, QUICK_JOB));
}

START_TEST(changes_by_another_sqlite_connection_raise_no_alarm) {
    const char *directory;
    struct daemon *daemon = start_daemon(&directory);
    const char *path = format("%s/db", directory), *backup = format("%s/backup", directory);
    copy_with_backup_api(path, backup);
    for (const char *const *sql = STRINGS("CREATE TABLE notes AS SELECT zeroblob(100000)",
                                          "ANALYZE", "DROP TABLE notes", "VACUUM");
         *sql; sql++) {
        database_query(path, *sql);
        assert_available_after_checkpoint(daemon, path);
    }
    copy_with_backup_api(backup, path);
    assert_available_after_checkpoint(daemon, path);
}
END_TEST

START_TEST(the_history_can_still_be_exported_and_the_client_does_not_retry) {
    const char *directory;
    struct daemon *daemon = start_daemon(&directory);
    job_run(daemon, QUICK_JOB);
    run_in(directory, "rm db*");
    assert_contains(shell_output(daemon, "gpubench results --csv"), "cpu_loop");
    struct outcome outcome = shell_run(daemon, "gpubench run gemm n=8 variant=cpu_loop");
    assert_outcome(outcome, 2, errors, "was deleted");
    assert_lacks(outcome.errors, "trying again");
}
END_TEST

/* Moves the directory during job 1's long_call, and returns once its result waits to be stored. */
static void move_directory_under_job(const struct daemon *daemon, const char *directory) {
    run_in(directory, "mv $PWD $PWD-moved");
    daemon_steer(daemon, "release", 1);
    wait_until(strstr(daemon_log(daemon), "job 1 waits: the database file"));
}

static void move_directory_back(const char *directory) {
    shell_output(NULL, "mv -T %s-moved %s", directory, directory);
}

START_TEST(a_running_job_waits_until_the_directory_is_moved_back) {
    const char *directory;
    struct daemon *daemon = start_daemon(&directory);
    int64_t id = job_enter_fault(daemon, "long_call");
    move_directory_under_job(daemon, directory);
    ck_assert_str_eq(job_state(daemon, id), "running");
    move_directory_back(directory);
    assert_job_has_results(job_wait(daemon, id), 3);
    http_expect(http_get(daemon, "/healthz"), 200);
}
END_TEST

START_TEST(a_running_job_can_be_cancelled_while_the_directory_is_moved) {
    const char *directory;
    struct daemon *daemon = start_daemon(&directory);
    int64_t id = job_enter_fault(daemon, "long_call"), queued_id = job_submit(daemon, QUICK_JOB);
    move_directory_under_job(daemon, directory);
    assert_unavailable(http_post(daemon, "/v1/jobs/2/cancel", NULL), "renamed");
    job_cancel(daemon, id);
    wait_until(strstr(daemon_log(daemon), "the queue waits"));
    move_directory_back(directory);
    ck_assert_str_eq(json_text(job_wait(daemon, id), "state"), "cancelled");
    assert_job_done(job_wait(daemon, queued_id));
}
END_TEST

/* Returns once job 1 has the first of its three results, which makes a context on the GPU. */
static void start_gpu_job_with_long_call(const struct daemon *daemon) {
    job_submit(
        daemon,
        format(JSON({"steps": [%s, {"workload": "gemm", "n": 8, "variant": "long_call"}, %s]}),
                     GPU_JOB(""), QUICK_JOB));
    wait_until(json_length(job_get(daemon, 1), "results") == 1);
}

/* Keeps an insertion into `table` in its transaction for a few tenths of a second of CPU time. */
static void slow_down_insertions(const char *directory, const char *table) {
    database_query(format("%s/db", directory),
                   format("CREATE TRIGGER slow AFTER INSERT ON %s BEGIN SELECT count(*) FROM"
                          " (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n"
                          "  WHERE i < 4000000) SELECT i FROM n); END",
                          table));
}

/* The transaction in progress has passed its check of the files, so only later ones fail. */
static void move_directory_during_transaction(const char *directory) {
    sqlite3 *other;
    ck_assert_int_eq(sqlite3_open(format("%s/db", directory), &other), SQLITE_OK);
    wait_until(sqlite3_exec(other, "BEGIN IMMEDIATE; ROLLBACK", NULL, NULL, NULL) == SQLITE_BUSY);
    ck_assert_int_eq(rename(directory, format("%s-moved", directory)), 0);
    sqlite3_close(other);
}

static void assert_pause_waits(const struct daemon *daemon, const char *directory) {
    wait_until(strstr(daemon_log(daemon), "pause of job 1"));
    move_directory_back(directory);
    daemon_steer(daemon, "release", 1);
    const cJSON *job = job_wait(daemon, 1);
    assert_job_done(job);
    assert_job_has_results(job, 3);
}

START_TEST(a_pause_for_an_urgent_job_waits_until_the_directory_is_moved_back) {
    const char *directory;
    struct daemon *daemon = start_program(DAEMON_STANDIN, &directory);
    job_enter_fault(daemon, "long_call");
    job_submit(daemon, HEALTH_JOB);
    slow_down_insertions(directory, "results WHEN new.id = 2");
    daemon_steer(daemon, "release", 1);
    move_directory_during_transaction(directory);
    assert_pause_waits(daemon, directory);
}
END_TEST

START_TEST(a_pause_for_a_hold_waits_until_the_directory_is_moved_back) {
    const char *directory;
    struct daemon *daemon = start_program(DAEMON_STANDIN, &directory);
    start_gpu_job_with_long_call(daemon);
    slow_down_insertions(directory, "holds");
    socket_send(daemon, format("PUT /v1/holds/a HTTP/1.1\r\nHost: localhost\r\n"
                               "Authorization: Bearer %s\r\n\r\n",
                               daemon->token));
    move_directory_during_transaction(directory);
    assert_pause_waits(daemon, directory);
}
END_TEST

/* The daemon closes new connections as it stops refusing them. */
static void wait_until_available(const struct daemon *daemon) {
    const struct http_request request = {.path = "/healthz", .may_fail = true};
    wait_until(http_send(daemon, &request)->status == 200);
}

START_TEST(an_idle_release_frees_the_gpu_and_waits_for_the_database) {
    const char *directory;
    struct daemon *daemon = start_program(DAEMON_STANDIN, &directory);
    const char *database_id = json_text(daemon_status(daemon), "database.id");
    start_gpu_job_with_long_call(daemon);
    assert_contains(daemon_open_files(daemon), "nvidia");
    run_in(directory, "mv db moved");
    daemon_steer(daemon, "release", 1);
    wait_until(strstr(daemon_log(daemon), "job 1 waits"));
    job_cancel(daemon, 1);
    wait_until(daemon_starts(daemon) == 2);
    assert_contains(daemon_log(daemon), "to release the idle GPU");
    assert_lacks(daemon_open_files(daemon), "nvidia");
    assert_unavailable(http_get(daemon, "/healthz"), "renamed");
    run_in(directory, "test ! -e db && mv moved db");
    wait_until_available(daemon);
    ck_assert_str_eq(json_text(daemon_status(daemon), "database.id"), database_id);
    ck_assert_int_eq(json_integer(job_run(daemon, QUICK_JOB), "id"), 2);
}
END_TEST

static const struct {
    const char *command, *cause, *check_command;
} restart_faults[] = {
    {"rm db*", "deleted or renamed", "test -z \"$(ls)\""},
    {"mv $PWD $PWD-moved && mkdir $PWD", "deleted or renamed", "test -z \"$(ls)\""},
    {": >empty && mv empty db", "replaced", "test ! -s db"},
    {": >db", "overwritten", "test ! -s db"},
};

/* The cancel of a call that does not return takes a restart in place. */
START_TEST(a_restart_in_place_makes_no_new_database) {
    const char *directory;
    struct daemon *daemon = start_daemon(&directory);
    job_enter_fault(daemon, "long_call");
    run_in(directory, restart_faults[_i].command);
    http_post(daemon, "/v1/jobs/1/cancel", NULL);
    wait_until(daemon_starts(daemon) == 2);
    assert_unavailable(http_get(daemon, "/healthz"), restart_faults[_i].cause);
    assert_unavailable(http_post(daemon, "/v1/jobs", QUICK_JOB), restart_faults[_i].cause);
    daemon_stop(daemon);
    run_in(directory, restart_faults[_i].check_command);
}
END_TEST

/* The job is only in the -wal file when the command runs. */
START_TEST(acknowledged_jobs_are_saved_in_the_database_file) {
    const char *directory;
    struct daemon *daemon = start_daemon(&directory);
    job_run(daemon, QUICK_JOB);
    if (_i == 0) {
        run_in(directory, "rm db-wal && ln db saved");
        http_get(daemon, "/healthz");
        daemon_kill(daemon);
    } else {
        run_in(directory, "mv db saved");
        daemon_stop(daemon);
    }
    ck_assert_str_eq(database_query(format("%s/saved", directory), "SELECT count(*) FROM results"),
                     "1");
}
END_TEST

START_TEST(a_backup_that_replaces_the_file_does_not_inherit_its_wal) {
    const char *directory;
    struct daemon *daemon = start_daemon(&directory);
    job_run(daemon, QUICK_JOB);
    database_query(format("%s/db", directory), format("VACUUM INTO '%s/backup'", directory));
    job_run(daemon, QUICK_JOB);
    run_in(directory, "mv backup db");
    daemon_restart(daemon);
    ck_assert_int_eq(json_length(http_expect(http_get(daemon, "/v1/jobs"), 200), "items"), 1);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("database_files");
    TCase *files = suite_case(suite, "files");
    tcase_add_loop_test(files, writes_are_refused_and_healthz_names_the_cause, 0,
                        ARRAY_LENGTH(faults));
    tcase_add_test(files, changes_by_another_sqlite_connection_raise_no_alarm);
    tcase_add_test(files, the_history_can_still_be_exported_and_the_client_does_not_retry);
    tcase_add_test(files, a_running_job_waits_until_the_directory_is_moved_back);
    tcase_add_test(files, a_running_job_can_be_cancelled_while_the_directory_is_moved);
    tcase_add_loop_test(files, a_restart_in_place_makes_no_new_database, 0,
                        ARRAY_LENGTH(restart_faults));
    tcase_add_loop_test(files, acknowledged_jobs_are_saved_in_the_database_file, 0, 2);
    tcase_add_test(files, a_backup_that_replaces_the_file_does_not_inherit_its_wal);
    if (!suite_has_standin())
        return suite;
    TCase *gpu = suite_case(suite, "gpu");
    tcase_add_test(gpu, an_idle_release_frees_the_gpu_and_waits_for_the_database);
    tcase_add_test(gpu, a_pause_for_an_urgent_job_waits_until_the_directory_is_moved_back);
    tcase_add_test(gpu, a_pause_for_a_hold_waits_until_the_directory_is_moved_back);
    return suite;
}
