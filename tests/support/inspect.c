#include "tests/support/inspect.h"

#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

const char *job_with_fault(const char *variant) {
    return format(JSON({"steps": [%s, {"workload": "gemm", "n": 8, "variant": "%s"}, %s]}),
                        QUICK_JOB, variant, QUICK_JOB);
}

int64_t job_enter_fault(const struct daemon *daemon, const char *variant) {
    unlink(format("%s/entered", daemon->options.directory));
    int64_t id = job_submit(daemon, job_with_fault(variant));
    wait_until(daemon_marked(daemon, "entered"));
    return id;
}

void job_cancel(const struct daemon *daemon, int64_t id) {
    struct http_response *response =
        http_post(daemon, format("/v1/jobs/%" PRId64 "/cancel", id), NULL);
    ck_assert_msg(response->status / 100 == 2, "%s", response->body);
}

void assert_job_done(const cJSON *job) {
    if (strcmp(json_text(job, "state"), "done") != 0)
        ck_abort_msg("not done: %.3000s", json_print(job));
}

void assert_job_failed(const cJSON *job, const char *code) {
    ck_assert_str_eq(json_text(job, "state"), "failed");
    ck_assert_msg(strcmp(json_text(job, "error.code"), code) == 0, "wanted %s, got %s", code,
                  json_print(json_at(job, "error")));
}

void assert_job_has_results(const cJSON *job, int count) {
    ck_assert_int_eq(json_length(job, "results"), count);
    ck_assert_str_eq(json_text(job, "results.0.status"), "ok");
}

void assert_no_speed(const cJSON *job, const char *status, const char *code, const char *cause) {
    const cJSON *result = json_at(job, "results.0");
    ck_assert_msg(strcmp(json_text(result, "status"), status) == 0 &&
                      strcmp(json_text(result, "code"), code) == 0,
                  "wanted %s as %s, got %.2000s", status, code, json_print(result));
    assert_contains(json_text(result, "reason"), cause);
    ck_assert(json_is_null(result, "seconds"));
}

void assert_refused(const struct daemon *daemon, const char *request, const char *code,
                    const char *cause) {
    const struct http_response *response = http_post(daemon, "/v1/jobs", request);
    ck_assert_msg(response->status >= 400, "it was accepted: %.1500s", response->body);
    ck_assert_str_eq(json_text(response->json, "code"), code);
    assert_contains(json_text(response->json, "detail"), cause);
}

const cJSON *daemon_status(const struct daemon *daemon) {
    return http_expect(http_get(daemon, "/v1/status"), 200);
}

size_t daemon_starts(const struct daemon *daemon) {
    return count_of(daemon_log(daemon), "listening on ");
}

const char *daemon_proc(const struct daemon *daemon, const char *name) {
    return file_read(format("/proc/%d/%s", (int)daemon->process, name), NULL);
}

/* Joins what `describe` gives for each match in the daemon's folder of /proc. */
static const char *gather(const struct daemon *daemon, const char *pattern,
                          void (*describe)(const char *path, FILE *output)) {
    char *text = NULL;
    size_t size_bytes = 0;
    FILE *output = open_memstream(&text, &size_bytes);
    glob_t paths;
    ck_assert_int_eq(glob(format("/proc/%d/%s", (int)daemon->process, pattern), 0, NULL, &paths),
                     0);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        describe(paths.gl_pathv[i], output);
    globfree(&paths);
    fclose(output);
    return scratch_keep(text);
}

/* A descriptor or a thread may be gone by now, so these two pass over what they cannot read. */
static void link_target(const char *path, FILE *output) {
    char target[PATH_MAX] = "";
    if (readlink(path, target, sizeof target - 1) > 0)
        fprintf(output, "%s\n", target);
}

static void contents(const char *path, FILE *output) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (char line[256]; fgets(line, sizeof line, file);)
        fputs(line, output);
    fclose(file);
}

const char *daemon_open_files(const struct daemon *daemon) {
    return gather(daemon, "fd/*", link_target);
}

const char *daemon_children(const struct daemon *daemon) {
    return gather(daemon, "task/*/children", contents);
}

static double total_of(const char *text, const char *label) {
    double total = 0;
    for (text = strstr(text, label); text; text = strstr(text + 1, label))
        total += strtod(text + strlen(label), NULL);
    return total;
}

double daemon_thread_total(const struct daemon *daemon, const char *label) {
    return total_of(gather(daemon, "task/*/status", contents), label);
}

double daemon_resident_bytes(const struct daemon *daemon) {
    return 1024 * total_of(daemon_proc(daemon, "status"), "VmRSS:");
}

double daemon_cpu_seconds(const struct daemon *daemon) {
    clockid_t clock;
    struct timespec elapsed;
    ck_assert_int_eq(clock_getcpuclockid(daemon->process, &clock), 0);
    ck_assert_int_eq(clock_gettime(clock, &elapsed), 0);
    return (double)elapsed.tv_sec + (double)elapsed.tv_nsec * 1e-9;
}

static int keep_first(void *first, int count, char **values, char **names) {
    (void)count, (void)names;
    if (!**(const char **)first && values[0])
        *(const char **)first = format("%s", values[0]);
    return 0;
}

const char *database_query(const char *path, const char *sql) {
    sqlite3 *database = NULL;
    const char *first = "";
    ck_assert_int_eq(sqlite3_open(path, &database), SQLITE_OK);
    sqlite3_busy_timeout(database, 60000);
    if (sqlite3_exec(database, sql, keep_first, (void *)&first, NULL) != SQLITE_OK)
        ck_abort_msg("%s: %s", sql, sqlite3_errmsg(database));
    sqlite3_close(database);
    return first;
}

double file_size_bytes(const char *path) {
    struct stat file;
    ck_assert_msg(stat(path, &file) == 0, "there is no %s", path);
    return (double)file.st_size;
}
