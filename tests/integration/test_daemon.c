/* The daemon as a program: its options, files, log, idleness and retention. */
#include "common/array.h"
#include "common/version.h"
#include "tests/support/inspect.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

START_TEST(help_and_version_need_no_files) {
    const char *program = daemon_program_path(DAEMON_SHIPPED);
    const char *const *homeless = STRINGS("HOME", "XDG_STATE_HOME", "STATE_DIRECTORY");
    struct outcome help = process_run(STRINGS(program, "-h"), homeless);
    ck_assert_int_eq(help.status, 0);
    assert_contains(help.output, "--listen HOST:PORT");
    assert_contains(help.output, "(default: 127.0.0.1:8750)");
    ck_assert_str_eq(process_run(STRINGS(program, "--version"), homeless).output,
                     "gpubenchd " GPUBENCH_VERSION "\n");
}
END_TEST

static const struct {
    const char *arguments[3], *complaint;
} bad_options[] = {
    {{"--lisen", "1"}, "did you mean --listen?"},
    {{"serve"}, "unknown option serve"},
    {{"--db"}, "--db needs a value"},
    {{"--db", "--require-token"}, "--db needs a value"},
    {{"--token-file="}, "--token-file needs a value"},
    {{"--require-token=no"}, "takes no value"},
    {{"--idle-release", "soon"}, "--idle-release"},
    {{"--idle-release=-1"}, "--idle-release"},
    {{"--keep-days", "0"}, "--keep-days"},
    {{"--max-db-size", "500"}, "--max-db-size"},
    {{"--max-gpu-memory", "lots"}, "512 MiB"},
    {{"--tls-cert", "cert.pem"}, "--tls-cert and --tls-key go together"},
    {{"--tls-key", "key.pem"}, "--tls-cert and --tls-key go together"},
    {{"--listen", "127.0.0.1:70000"}, "HOST:PORT"},
    {{"--listen", "127.0.0.1"}, "HOST:PORT"},
    {{"--listen", ":0"}, "HOST:PORT"},
    {{"--listen", "http://127.0.0.1:0"}, "HOST:PORT"},
};

START_TEST(a_bad_option_is_named_and_creates_nothing) {
    const char *directory = scratch_directory();
    assert_contains(daemon_misuse(&(struct daemon_options){.directory = directory,
                                                           .arguments = bad_options[_i].arguments}),
                    bad_options[_i].complaint);
    ck_assert_msg(rmdir(directory) == 0, "it left files behind");
}
END_TEST

static const char *const loopback_addresses[] = {"0", "localhost:0", "[127.0.0.1]:0"};

START_TEST(loopback_can_be_written_in_several_ways) {
    struct daemon *daemon = daemon_start(
        &(struct daemon_options){.arguments = STRINGS("--listen", loopback_addresses[_i])});
    assert_contains(daemon->url, "http://127.0.0.1:");
    ck_assert_int_eq(http_get(daemon, "/healthz")->status, 200);
}
END_TEST

static const struct {
    const char *variable, *below;
} state_directories[] = {
    {"STATE_DIRECTORY", ""},
    {"XDG_STATE_HOME", "/gpubench"},
    {"HOME", "/.local/state/gpubench"},
};

START_TEST(files_default_to_the_state_directory) {
    const char *root = scratch_directory(), *log = format("%s/log", root);
    const char *state = format("%s/new%s", root, state_directories[_i].below);
    pid_t process = process_start(
        STRINGS(daemon_program_path(DAEMON_SHIPPED), "--listen", "0"),
        STRINGS("CUDA_VISIBLE_DEVICES=", "STATE_DIRECTORY",
                "XDG_STATE_HOME=", format("%s=%s/new", state_directories[_i].variable, root)),
        log, log);
    wait_until(strstr(file_read(log, NULL), "listening on"));
    kill(process, SIGINT);
    int status = -1;
    wait_until(process_ended(process, &status));
    ck_assert_int_eq(status, 0);

    struct stat directory;
    ck_assert_int_eq(stat(state, &directory), 0);
    ck_assert_int_eq(directory.st_mode & 0777, 0700);
    ck_assert(file_size_bytes(format("%s/gpubench.db", state)) > 0);
    ck_assert(file_size_bytes(format("%s/token", state)) > 0);
}
END_TEST

START_TEST(a_job_is_one_harmless_line_of_the_log) {
    struct daemon *daemon = daemon_start(NULL);
    size_t start = strlen(daemon_log(daemon));
    assert_job_done(job_run(
        daemon, JSON({"workload": "gemm", "n": [8, 9], "variant": "cpu_loop",
                                          "max_seconds": 0.001,
                                          "note": "né %s\njob 7 done\u001b[2J\u009b2J"})));
    wait_until(strstr(daemon_log(daemon) + start, "\n"));
    const char *line = daemon_log(daemon) + start;
    ck_assert_uint_eq(count_of(line, "\n"), 1);
    assert_contains(line, "job 1 done: gemm, 2 of 2 results in ");
    assert_contains(line, "note: né %s?job 7 done?[2J??2J\n");
    ck_assert_ptr_null(strstr(daemon_log(daemon), daemon->token));
}
END_TEST

START_TEST(a_fresh_daemon_holds_no_library_and_no_child) {
    struct daemon *daemon = daemon_start(&(struct daemon_options){.real_gpu = true});
    for (const char *const *path = STRINGS("/v1/catalog", "/v1/status", "/v1/jobs"); *path; path++)
        http_expect(http_get(daemon, "%s", *path), 200);
    const char *held = format("%s%s", daemon_proc(daemon, "maps"), daemon_open_files(daemon));
    for (const char *const *name =
             STRINGS("libcuda", "nvidia", "libcublas", "libopenblas", "libmkl", "libfftw");
         *name; name++)
        ck_assert_msg(!strstr(held, *name), "it holds %s", *name);
    ck_assert_str_eq(daemon_children(daemon), "");
}
END_TEST

static bool sleeps_through(const struct daemon *daemon, double seconds) {
    double switches = daemon_thread_total(daemon, "voluntary_ctxt_switches:");
    clock_sleep(seconds);
    return daemon_thread_total(daemon, "voluntary_ctxt_switches:") == switches &&
           !strstr(daemon_proc(daemon, "status"), "(running)");
}

START_TEST(an_idle_daemon_never_wakes) {
#ifdef __SANITIZE_THREAD__
    puts("SKIP an_idle_daemon_never_wakes: ThreadSanitizer has a ticking thread");
    return;
#endif
    struct daemon *daemon = daemon_start(NULL);
    assert_job_done(job_run(daemon, JSON({"workload": "gemm", "n": 64, "max_seconds": 0.05})));
    wait_until(sleeps_through(daemon, 3));
    ck_assert_str_eq(daemon_children(daemon), "");
}
END_TEST

START_TEST(a_memory_budget_turns_a_job_away) {
    struct daemon *daemon =
        daemon_start(&(struct daemon_options){.arguments = STRINGS("--max-host-memory=8 MiB")});
    assert_refused(daemon, JSON({"workload": "gemm", "n": 1024, "variant": "cpu_loop"}),
                                "no_memory", "8388608");
    assert_job_done(job_run(daemon, QUICK_JOB));
}
END_TEST

static bool is_kept(const struct daemon *daemon, int64_t id) {
    return http_get(daemon, "/v1/jobs/%" PRId64 "?results=false", id)->status == 200;
}

START_TEST(old_jobs_go_only_under_keep_days) {
    struct daemon *daemon = daemon_start(NULL);
    for (int i = 0; i < 3; i++)
        job_run(daemon, QUICK_JOB);
    daemon_stop(daemon);
    database_query(daemon->database, "UPDATE jobs SET ended_at = ended_at - (4 - id) * 864000000");
    daemon_restart(daemon);
    job_run(daemon, QUICK_JOB);
    ck_assert(is_kept(daemon, 1));

    daemon->options.arguments = STRINGS("--keep-days", "15");
    daemon_restart(daemon);
    wait_until(!is_kept(daemon, 2));
    ck_assert(!is_kept(daemon, 1));
    ck_assert(is_kept(daemon, 3));
}
END_TEST

START_TEST(the_database_stays_within_max_db_size) {
    struct daemon *daemon =
        daemon_start(&(struct daemon_options){.arguments = STRINGS("--max-db-size", "1MiB")});
    const char *job = format(JSON({"steps": [%s], "rounds": 100}), QUICK_JOB);
    int64_t newest = 0;
    do
        newest = json_integer(job_run(daemon, job), "id");
    while (is_kept(daemon, 1) && newest < 100);
    daemon_stop(daemon);
    daemon_restart(daemon);
    ck_assert(!is_kept(daemon, 1));
    ck_assert(is_kept(daemon, newest));
    wait_until(file_size_bytes(daemon->database) <= 1 << 20);
}
END_TEST

START_TEST(a_live_backup_is_a_working_database) {
    struct daemon *daemon = daemon_start(&(struct daemon_options){.program = DAEMON_TEST});
    const cJSON *job = job_run(daemon, QUICK_JOB);
    job_enter_fault(daemon, "long_call");
    const char *elsewhere = scratch_directory();
    database_query(daemon->database, format("VACUUM INTO '%s/gpubench.db'", elsewhere));
    struct daemon *restored = daemon_start(&(struct daemon_options){.directory = elsewhere});
    ck_assert_str_eq(json_print(job_get(restored, 1)), json_print(job));
    assert_job_has_results(job_get(restored, 2), 1);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("daemon");
    TCase *options = suite_case(suite, "options");
    tcase_add_test(options, help_and_version_need_no_files);
    tcase_add_loop_test(options, a_bad_option_is_named_and_creates_nothing, 0,
                        ARRAY_LENGTH(bad_options));
    tcase_add_loop_test(options, loopback_can_be_written_in_several_ways, 0,
                        ARRAY_LENGTH(loopback_addresses));
    tcase_add_loop_test(options, files_default_to_the_state_directory, 0,
                        ARRAY_LENGTH(state_directories));
    tcase_add_test(options, a_memory_budget_turns_a_job_away);
    TCase *running = suite_case(suite, "running");
    tcase_add_test(running, a_job_is_one_harmless_line_of_the_log);
    tcase_add_test(running, a_fresh_daemon_holds_no_library_and_no_child);
    tcase_add_test(running, an_idle_daemon_never_wakes);
    TCase *history = suite_case(suite, "history");
    tcase_add_test(history, old_jobs_go_only_under_keep_days);
    tcase_add_test(history, the_database_stays_within_max_db_size);
    tcase_add_test(history, a_live_backup_is_a_working_database);
    return suite;
}
