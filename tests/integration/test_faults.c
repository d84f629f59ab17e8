/* The faults that need no GPU: cancels, hangs, crashes, a full disk, and files that are refused. */
#include "common/array.h"
#include "tests/support/checkups.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

static const struct daemon_options with_faults = {.program = DAEMON_TEST};

static void cancel_and_wait(const struct daemon *daemon, int64_t id) {
    job_cancel(daemon, id);
    ck_assert_str_eq(json_text(job_wait(daemon, id), "state"), "cancelled");
}

START_TEST(a_cancel_ends_a_call_that_would_never_return) {
    struct daemon *daemon = daemon_start(&with_faults);
    int64_t id = job_enter_fault(daemon, "long_call"), next = job_submit(daemon, QUICK_JOB);
    cancel_and_wait(daemon, id);
    assert_job_has_results(job_get(daemon, id), 1);
    assert_job_done(job_wait(daemon, next));
    ck_assert_uint_eq(daemon_starts(daemon), 2);
}
END_TEST

START_TEST(a_cancel_touches_no_other_job) {
    struct daemon *daemon = daemon_start(&with_faults);
    int64_t ended = json_integer(job_run(daemon, QUICK_JOB), "id");
    int64_t running = job_enter_fault(daemon, "long_call");
    cancel_and_wait(daemon, job_submit(daemon, QUICK_JOB));
    http_post(daemon, format("/v1/jobs/%" PRId64 "/cancel", ended), NULL);
    daemon_steer(daemon, "release", 1);
    assert_job_done(job_wait(daemon, running));
    assert_job_done(job_get(daemon, ended));
}
END_TEST

START_TEST(a_cancel_that_races_the_claim_is_not_lost) {
    struct daemon *daemon = daemon_start(NULL);
    for (int i = 0; i < 50; i++) {
        int64_t id = job_submit(
            daemon, JSON({"workload": "gemm", "n": 8, "variant": "cpu_loop", "sustain": 600}));
        clock_sleep(i * 1e-4);
        cancel_and_wait(daemon, id);
    }
}
END_TEST

START_TEST(a_hung_call_fails_its_job_and_the_next_one_runs) {
    struct daemon *daemon = daemon_start(&with_faults);
    const cJSON *job = job_wait(daemon, job_enter_fault(daemon, "hang"));
    assert_job_failed(job, "timeout");
    assert_contains(json_text(job, "error.detail"), "hang on gemm");
    assert_job_has_results(job, 2);
    ck_assert_str_eq(json_text(job, "results.1.status"), "error");
    ck_assert(json_is_null(job, "results.1.seconds"));
    assert_job_done(job_run(daemon, QUICK_JOB));
    ck_assert_uint_eq(daemon_starts(daemon), 2);
}
END_TEST

START_TEST(a_worker_in_state_d_is_reported_until_it_returns) {
    struct daemon *daemon = daemon_start(&with_faults);
    assert_job_failed(job_wait(daemon, job_enter_fault(daemon, "stuck")), "timeout");
    const cJSON *queued = job_run(daemon, QUICK_JOB);
    assert_job_failed(queued, "gpu_failed");
    assert_contains(json_text(queued, "error.detail"), "state D");
    ck_assert_str_eq(json_text(daemon_status(daemon), "gpu_trouble.code"), "gpu_failed");
    ck_assert_uint_eq(daemon_starts(daemon), 1);

    daemon_steer(daemon, "release", 1);
    wait_until(daemon_starts(daemon) == 2);
    assert_job_done(job_run(daemon, QUICK_JOB));
    ck_assert_str_ne(json_text(daemon_status(daemon), "gpu_trouble.code"), "gpu_failed");
}
END_TEST

static void assert_interrupted_and_queue_goes_on(struct daemon *daemon, int64_t id, int64_t next) {
    daemon_restart(daemon);
    assert_job_failed(job_get(daemon, id), "interrupted");
    assert_job_done(job_wait(daemon, next));
    assert_job_has_results(job_get(daemon, id), 1);
}

static void (*const endings[])(struct daemon *daemon) = {daemon_stop, daemon_kill};

START_TEST(ending_the_daemon_in_a_long_call_loses_nothing) {
    struct daemon *daemon = daemon_start(&with_faults);
    int64_t id = job_enter_fault(daemon, "long_call"), next = job_submit(daemon, QUICK_JOB);
    endings[_i](daemon);
    assert_interrupted_and_queue_goes_on(daemon, id, next);
}
END_TEST

START_TEST(a_job_that_crashes_the_daemon_is_not_retried) {
    struct daemon *daemon = daemon_start(&with_faults);
    job_enter_fault(daemon, "long_call");
    int64_t id = job_submit(daemon, job_with_fault("crash")), next = job_submit(daemon, QUICK_JOB);
    daemon_steer(daemon, "release", 1);
    ck_assert_int_eq(daemon_wait(daemon), 128 + SIGABRT);
    assert_interrupted_and_queue_goes_on(daemon, id, next);
}
END_TEST

START_TEST(a_library_that_crashes_as_it_loads_spares_the_daemon) {
    struct daemon *daemon = daemon_start(&with_faults);
    daemon_steer(daemon, "crash_on_load", 1);
    daemon_steer(daemon, "release", 1);
    daemon_restart(daemon);
    const char *request = job_with_fault("crash_on_load");
    assert_contains(http_post(daemon, "/v1/jobs", request)->body, "crashed (Aborted)");
    assert_job_done(job_run(daemon, QUICK_JOB));

    daemon_steer(daemon, "crash_on_load", 0);
    wait_until(http_post(daemon, "/v1/jobs", request)->status < 300);
    assert_job_done(job_wait(daemon, 2));
}
END_TEST

/* Mounts it where only this test and its children see it. NULL where that is not allowed. */
static const char *small_disk(void) {
    const char *directory = scratch_directory();
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
        mount("tmpfs", directory, "tmpfs", 0, "size=16m") == 0)
        return directory;
    printf("SKIP a full disk: cannot mount a tmpfs (%s)\n", strerror(errno));
    return NULL;
}

static void fill_disk(const char *path) {
    static const char block[4096];
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    while (write(file, block, sizeof block) > 0) {
    }
    ck_assert_int_eq(errno, ENOSPC);
    close(file);
}

START_TEST(a_full_disk_refuses_jobs_until_there_is_room) {
    const char *disk = small_disk();
    if (!disk)
        return;
    struct daemon *daemon =
        daemon_start(&(struct daemon_options){.program = DAEMON_TEST, .directory = disk});
    daemon_steer(daemon, "release", 0);
    file_write(format("%s/one", disk), "1");
    int64_t running = job_enter_fault(daemon, "long_call"), queued = job_submit(daemon, QUICK_JOB);
    const char *filler = format("%s/filler", disk);
    fill_disk(filler);

    ck_assert_str_eq(json_text(http_expect(http_post(daemon, "/v1/jobs", QUICK_JOB), 507), "code"),
                     "disk_full");
    ck_assert_int_eq(rename(format("%s/one", disk), format("%s/release", disk)), 0);
    assert_job_done(job_wait(daemon, running));

    fill_disk(filler);
    daemon_kill(daemon);
    daemon_restart(daemon);
    assert_job_has_results(job_get(daemon, running), 3);
    ck_assert_str_eq(job_state(daemon, queued), "queued");
    http_expect(http_post(daemon, "/v1/jobs", QUICK_JOB), 507);

    unlink(filler);
    assert_job_done(job_wait(daemon, queued));
    assert_job_done(job_run(daemon, QUICK_JOB));
}
END_TEST

START_TEST(holds_work_while_another_program_takes_all_the_room_that_comes_free) {
    const char *disk = small_disk();
    if (!disk)
        return;
    const char *elsewhere = scratch_directory(), *filler = format("%s/filler", disk);
    struct daemon *daemon = daemon_start(&(struct daemon_options){
        .directory = elsewhere, .arguments = STRINGS("--db", format("%s/gpubench.db", disk))});
    assert_job_done(job_run(daemon, QUICK_JOB));
    for (int i = 0; i < 100; i++) {
        fill_disk(filler);
        assert_contains(http_get(daemon, "/metrics")->body, "gpubench_database_full 1");
        http_expect(http_post(daemon, "/v1/jobs", QUICK_JOB), 507);
        if (i == 50)
            daemon_stop(daemon);
        fill_disk(filler);
        if (i == 50)
            daemon_restart(daemon);
        hold_take(daemon, format("job-%d", i), "{}");
    }
    unlink(filler);
    assert_job_done(job_run(daemon, QUICK_JOB));
    ck_assert_double_eq(file_size_bytes(format("%s/gpubench.db-ballast", disk)), 2 << 20);
}
END_TEST

START_TEST(a_job_that_outgrows_the_disk_pauses_and_loses_no_result) {
    const char *disk = small_disk();
    if (!disk)
        return;
    struct daemon *daemon = daemon_start(&(struct daemon_options){.directory = disk});
    int64_t id = job_submit(daemon, format(JSON({"steps": [%s], "rounds": 1000}), QUICK_JOB));
    wait_until(strcmp(job_state(daemon, id), "queued") != 0);
    const char *filler = format("%s/filler", disk);
    wait_until((fill_disk(filler), strstr(daemon_log(daemon), "job 1 waits: the disk")));
    ck_assert_str_eq(job_state(daemon, id), "running");
    unlink(filler);
    assert_job_has_results(job_wait(daemon, id), 1000);
}
END_TEST

START_TEST(a_job_waits_for_a_database_that_another_program_has_locked) {
    struct daemon *daemon = daemon_start(&with_faults);
    int64_t id = job_enter_fault(daemon, "long_call");
    sqlite3 *other = NULL;
    ck_assert_int_eq(sqlite3_open(daemon->database, &other), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(other, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    assert_contains(json_text(http_expect(http_post(daemon, "/v1/jobs", QUICK_JOB), 429), "detail"),
                    "locked the database");
    daemon_steer(daemon, "release", 1);
    wait_until(strstr(daemon_log(daemon), "job 1 waits: another program"));
    ck_assert_str_eq(job_state(daemon, id), "running");
    sqlite3_close(other);
    const cJSON *job = job_wait(daemon, id);
    assert_job_done(job);
    assert_job_has_results(job, 3);
}
END_TEST

static void overwrite_pages(const char *path) {
    static const char garbage[8192] = "garbage";
    int file = open(path, O_WRONLY | O_CLOEXEC);
    ck_assert_int_eq(pwrite(file, garbage, sizeof garbage, 8192), sizeof garbage);
    close(file);
}

static void make_newer(const char *path) {
    database_query(path, "PRAGMA user_version = 1000");
}

static const struct {
    void (*spoil)(const char *path);
    const char *complaint;
} spoilers[] = {{overwrite_pages, "damaged"}, {make_newer, "newer"}};

START_TEST(a_damaged_or_newer_database_is_refused_untouched) {
    struct daemon *daemon = daemon_start(NULL);
    job_run(daemon, QUICK_JOB);
    daemon_stop(daemon);
    spoilers[_i].spoil(daemon->database);
    size_t size_before = 0, size_after = 0;
    const char *before = file_read(daemon->database, &size_before);
    assert_contains(daemon_refusal(&daemon->options), spoilers[_i].complaint);
    const char *after = file_read(daemon->database, &size_after);
    ck_assert(size_before == size_after && memcmp(before, after, size_before) == 0);
}
END_TEST

START_TEST(a_second_daemon_is_refused_the_file_and_the_port) {
    struct daemon *daemon = daemon_start(&with_faults);
    int64_t id = job_enter_fault(daemon, "long_call");
    assert_contains(daemon_refusal(&daemon->options), "in use by another gpubenchd");

    const char *elsewhere = scratch_directory();
    assert_contains(
        daemon_refusal(&(struct daemon_options){
            .directory = elsewhere, .arguments = STRINGS("--listen", format("%d", daemon->port))}),
        "Address already in use");
    ck_assert_msg(rmdir(elsewhere) == 0, "it left files behind");

    daemon_steer(daemon, "release", 1);
    assert_job_done(job_wait(daemon, id));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("faults");
    TCase *cancel = suite_case(suite, "cancel");
    tcase_add_test(cancel, a_cancel_ends_a_call_that_would_never_return);
    tcase_add_test(cancel, a_cancel_touches_no_other_job);
    tcase_add_test(cancel, a_cancel_that_races_the_claim_is_not_lost);
    TCase *hang = suite_case(suite, "hang");
    tcase_add_test(hang, a_hung_call_fails_its_job_and_the_next_one_runs);
    tcase_add_test(hang, a_worker_in_state_d_is_reported_until_it_returns);
    TCase *crash = suite_case(suite, "crash");
    tcase_add_loop_test(crash, ending_the_daemon_in_a_long_call_loses_nothing, 0,
                        ARRAY_LENGTH(endings));
    tcase_add_test(crash, a_job_that_crashes_the_daemon_is_not_retried);
    tcase_add_test(crash, a_library_that_crashes_as_it_loads_spares_the_daemon);
    TCase *files = suite_case(suite, "files");
    tcase_add_test(files, a_full_disk_refuses_jobs_until_there_is_room);
    tcase_add_test(files, holds_work_while_another_program_takes_all_the_room_that_comes_free);
    tcase_add_test(files, a_job_that_outgrows_the_disk_pauses_and_loses_no_result);
    tcase_add_test(files, a_job_waits_for_a_database_that_another_program_has_locked);
    tcase_add_loop_test(files, a_damaged_or_newer_database_is_refused_untouched, 0,
                        ARRAY_LENGTH(spoilers));
    tcase_add_test(files, a_second_daemon_is_refused_the_file_and_the_port);
    return suite;
}
