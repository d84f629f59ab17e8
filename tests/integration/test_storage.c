/* The database's own guarantees. tests/integration/test_faults.c has those that need a daemon. */
#include "common/array.h"
#include "storage/jobs.h"
#include "tests/support/inspect.h"
#include "tests/support/planted.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANY_RESULTS JSON({"workload": "gemm", "n": [8, 9], "variant": "openblas", "rounds": 100})

static const char *database_in(const char *directory) {
    return format("%s/gpubench.db", directory);
}

static void write_text(const char *path) {
    file_write(path, format("%-5000s", "notes that are no database"));
}

static void make_foreign(const char *path) {
    unlink(path);
    file_write(path, "");
    database_query(path, "CREATE TABLE recipes (name TEXT)");
}

static void cut_short(const char *path) {
    ck_assert_int_eq(truncate(path, (off_t)file_size_bytes(path) / 2), 0);
}

/* Pages of results, which opening the file does not need. One alone might be an index's. */
static void scribble(const char *path) {
    int file = open(path, O_WRONLY | O_CLOEXEC);
    off_t page = (off_t)file_size_bytes(path) / 4096 / 2;
    ck_assert_int_eq(pwrite(file, format("%32768s", ""), 32768, page * 4096), 32768);
    close(file);
}

static const struct {
    void (*spoil)(const char *path);
    const char *complaint;
} spoilers[] = {{write_text, "not a database"},
                {make_foreign, "not a gpubench"},
                {cut_short, "damaged"},
                {scribble, "damaged"}};

START_TEST(a_file_that_is_not_a_whole_database_of_ours_is_left_untouched) {
    const char *directory = scratch_directory(), *path = database_in(directory);
    struct storage *storage = plant_open(directory);
    plant_job(storage, MANY_RESULTS, NULL);
    storage_close(storage);
    spoilers[_i].spoil(path);
    size_t size_before, size_after;
    const char *before = file_read(path, &size_before);
    struct error error;
    ck_assert(!storage_open(path, -1, &error));
    assert_contains(error.message, spoilers[_i].complaint);
    assert_contains(error.message, path);
    const char *after = file_read(path, &size_after);
    ck_assert(size_before == size_after && memcmp(before, after, size_before) == 0);
}
END_TEST

/* As a failing disk would: the file's time does not show it. */
static void rot(const char *path) {
    struct stat file;
    ck_assert_int_eq(stat(path, &file), 0);
    scribble(path);
    ck_assert_int_eq(utimensat(AT_FDCWD, path, (struct timespec[]){file.st_atim, file.st_mtim}, 0),
                     0);
}

START_TEST(the_whole_file_is_checked_only_after_a_crash_or_a_fault) {
    const char *directory = scratch_directory(), *path = database_in(directory);
    struct storage *storage = plant_open(directory);
    for (int i = 0; i < 4; i++)
        plant_job(storage, MANY_RESULTS, NULL);
    storage_close(storage);
    rot(path);
    struct daemon *daemon = daemon_start(&(struct daemon_options){.directory = directory});
    if (_i == 0) {
        daemon_kill(daemon);
    } else {
        assert_contains(
            json_text(http_expect(http_get(daemon, "/v1/results?limit=1000"), 500), "detail"),
            "damaged");
        daemon_stop(daemon);
    }
    assert_contains(daemon_refusal(&daemon->options), "damaged");
}
END_TEST

START_TEST(the_lock_holds_under_any_name) {
    const char *directory = scratch_directory(), *alias = format("%s/alias", directory);
    struct storage *storage = plant_open(directory);
    ck_assert_int_eq(link(database_in(directory), alias), 0);
    struct error error;
    ck_assert(!storage_open(alias, -1, &error));
    ck_assert_int_eq(error.code, ERROR_CONFLICT);
    storage_close(storage);
}
END_TEST

START_TEST(the_id_and_counters_outlive_the_process) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory), *other = plant_open(scratch_directory());
    const char *id = format("%s", storage_id(storage));
    ck_assert_str_ne(id, storage_id(other));
    struct error error = {0};
    int64_t value;
    assert_succeeds(storage_set_counter(storage, "faults", 3, &error));
    storage_close(storage);
    storage = plant_open(directory);
    ck_assert_str_eq(storage_id(storage), id);
    assert_succeeds(storage_get_counter(storage, "faults", &value, &error));
    ck_assert_int_eq(value, 3);
    storage_close(storage);
    storage_close(other);
}
END_TEST

START_TEST(pruning_leaves_nothing_behind_and_no_id_comes_again) {
    const char *directory = scratch_directory(), *path = database_in(directory);
    struct storage *storage = plant_open(directory);
    double empty_bytes = file_size_bytes(path);
    for (int i = 0; i < 4; i++)
        plant_job(storage, MANY_RESULTS, NULL);
    struct error error = {0};
    int64_t deleted;
    assert_succeeds(storage_prune(storage, &(struct retention){0}, &deleted, &error));
    ck_assert_int_eq(deleted, 0);
    assert_succeeds(storage_prune(storage, &(struct retention){.max_bytes = 1}, &deleted, &error));
    ck_assert_int_eq(deleted, 3);
    clock_sleep(0.01);
    assert_succeeds(
        storage_prune(storage, &(struct retention){.keep_days = 1e-9}, &deleted, &error));
    ck_assert_int_eq(deleted, 1);
    ck_assert_double_eq(file_size_bytes(path), empty_bytes);
    ck_assert_str_eq(
        database_query(path, "SELECT count(*) FROM (SELECT 1 FROM job_texts UNION ALL"
                             " SELECT 1 FROM series UNION ALL SELECT 1 FROM setups UNION ALL"
                             " SELECT 1 FROM setup_params UNION ALL SELECT 1 FROM stretches"
                             " UNION ALL SELECT 1 FROM headlines UNION ALL SELECT 1 FROM results)"),
        "0");
    ck_assert_int_eq(plant_job(storage, MANY_RESULTS, NULL), 5);
    ck_assert_str_eq(database_query(path, "SELECT min(id) || ' ' || min(series) FROM results"),
                     "801 3");
    storage_close(storage);
}
END_TEST

START_TEST(an_urgent_job_without_results_does_not_displace_the_newest_job) {
    struct storage *storage = plant_open(scratch_directory());
    const struct new_job urgent = {.request = "{}", .outline = "{}", .urgent = true};
    const struct retention retention = {.max_bytes = 1};
    struct error error = {0};
    int64_t id = plant_begin(storage, MANY_RESULTS, SIZE_MAX, NULL), urgent_id, deleted_count;
    assert_succeeds(queue_add(storage, &urgent, 1, &urgent_id, &error));
    assert_succeeds(queue_cancel(storage, urgent_id, &(enum job_state){0}, &error));
    assert_succeeds(record_end(storage, id, NULL, &(struct job_outcome){0}, &error));
    assert_succeeds(storage_prune(storage, &retention, &deleted_count, &error));
    ck_assert_int_eq(deleted_count, 0);
    plant_job(storage, MANY_RESULTS, NULL);
    assert_succeeds(storage_prune(storage, &retention, &deleted_count, &error));
    ck_assert_int_eq(deleted_count, 2);
    storage_close(storage);
}
END_TEST

static const struct {
    struct retention retention;
    int free_bytes;
} interrupted_prunings[] = {{{.max_bytes = 400e3}, 500000}, {{.keep_days = 1}, 2000000}};

/* The dropped table leaves free pages, as pruning does if it is interrupted before its vacuum. */
START_TEST(pruning_returns_free_pages_even_if_it_deletes_no_job) {
    const char *directory = scratch_directory(), *path = database_in(directory);
    storage_close(plant_open(directory));
    double empty_bytes = file_size_bytes(path);
    database_query(path, format("CREATE TABLE filler AS SELECT zeroblob(%d); DROP TABLE filler",
                                interrupted_prunings[_i].free_bytes));
    ck_assert_double_gt(file_size_bytes(path), interrupted_prunings[_i].free_bytes);
    struct storage *storage = plant_open(directory);
    struct error error = {0};
    assert_succeeds(
        storage_prune(storage, &interrupted_prunings[_i].retention, &(int64_t){0}, &error));
    ck_assert_double_eq(file_size_bytes(path), empty_bytes);
    storage_close(storage);
}
END_TEST

static void skip(const struct plan_item *item, struct measurement *measurement) {
    (void)item;
    plant_failure(measurement, ERROR_BUSY);
}

START_TEST(a_job_ends_once_and_as_its_results_or_a_cancel_decide) {
    struct storage *storage = plant_open(scratch_directory());
    struct error error = {0};
    struct job_outcome outcome;
    int64_t id = plant_begin(storage, MANY_RESULTS, 2, skip), recovered;
    assert_succeeds(record_end(storage, id, NULL, &outcome, &error));
    ck_assert_int_eq(outcome.state, JOB_FAILED);
    ck_assert_str_eq(outcome.error.message, "nothing was measured; openblas: made up");
    ck_assert(!record_end(storage, id, NULL, &outcome, &error));
    ck_assert_int_eq(error.code, ERROR_CONFLICT);

    enum job_state state;
    id = plant_begin(storage, MANY_RESULTS, 2, NULL);
    assert_succeeds(queue_cancel(storage, id, &state, &error));
    assert_succeeds(record_recover(storage, &recovered, &error));
    assert_succeeds(jobs_state(storage, recovered, &state, &error));
    ck_assert_int_eq(state, JOB_CANCELLED);
    storage_close(storage);
}
END_TEST

/* A limit on file size stands for a quota, which free space does not show. */
START_TEST(a_write_that_finds_no_room_changes_nothing_and_can_be_repeated) {
    const char *directory = scratch_directory();
    struct storage *storage = plant_open(directory);
    const struct new_job job = {.request = format("%-200000s", "{}"), .outline = "{}"};
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, usual.rlim_max});
    struct error error = {0};
    int64_t id;
    ck_assert(!queue_add(storage, &job, 1, &id, &error));
    ck_assert_int_eq(error.code, ERROR_DISK_FULL);
    struct queue_status status;
    assert_succeeds(queue_status(storage, &status, &error));
    ck_assert_int_eq(status.queued, 0);

    setrlimit(RLIMIT_FSIZE, &usual);
    assert_succeeds(queue_add(storage, &job, 1, &id, &error));
    ck_assert_int_eq(id, 1);
    ck_assert_double_gt(file_size_bytes(format("%s-ballast", database_in(directory))), 0);
    storage_close(storage);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("storage");
    TCase *file = suite_case(suite, "file");
    tcase_add_loop_test(file, a_file_that_is_not_a_whole_database_of_ours_is_left_untouched, 0,
                        ARRAY_LENGTH(spoilers));
    tcase_add_loop_test(file, the_whole_file_is_checked_only_after_a_crash_or_a_fault, 0, 2);
    tcase_add_test(file, the_lock_holds_under_any_name);
    tcase_add_test(file, the_id_and_counters_outlive_the_process);
    TCase *writes = suite_case(suite, "writes");
    tcase_add_test(writes, pruning_leaves_nothing_behind_and_no_id_comes_again);
    tcase_add_test(writes, an_urgent_job_without_results_does_not_displace_the_newest_job);
    tcase_add_loop_test(writes, pruning_returns_free_pages_even_if_it_deletes_no_job, 0,
                        ARRAY_LENGTH(interrupted_prunings));
    tcase_add_test(writes, a_job_ends_once_and_as_its_results_or_a_cancel_decide);
    tcase_add_test(writes, a_write_that_finds_no_room_changes_nothing_and_can_be_repeated);
    return suite;
}
