/* What an administrator sees of a daemon from outside, and the steps that fault tests share. */
#pragma once

#include "tests/support/support.h"

#define QUICK_JOB JSON({"workload": "gemm", "n": 8, "variant": "cpu_loop", "max_seconds": 0.001})

/* With further members, such as ", \"device\": 1", or "". */
#define GPU_JOB(more)                                                                              \
    "{\"workload\": \"gemm\", \"n\": 8, \"variant\": \"cuda_tiled\", \"max_seconds\": 0.01" more "}"

/* Starts a DAEMON_STANDIN, with further `daemon_options`. */
#define standin_start(...)                                                                         \
    daemon_start(&(struct daemon_options){.program = DAEMON_STANDIN, __VA_ARGS__})

/* A quick result, then a variant of tests/fakes/variants/faults.h, then another quick result. */
const char *job_with_fault(const char *variant);

/* Submits that job, and returns once the fault has been entered. */
int64_t job_enter_fault(const struct daemon *daemon, const char *variant);

void job_cancel(const struct daemon *daemon, int64_t id);

void assert_job_done(const cJSON *job);
void assert_job_failed(const cJSON *job, const char *code);
void assert_job_has_results(const cJSON *job, int count);

/* That the job's first result has no speed, with that status and code, and `cause` in its reason.
 */
void assert_no_speed(const cJSON *job, const char *status, const char *code, const char *cause);

/* That the request is turned away with that code, and `cause` in its detail. */
void assert_refused(const struct daemon *daemon, const char *request, const char *code,
                    const char *cause);

const cJSON *daemon_status(const struct daemon *daemon);

/* How often it has begun to serve: once for each start, and once for each restart in place. */
size_t daemon_starts(const struct daemon *daemon);

/* A file of its folder in /proc. */
const char *daemon_proc(const struct daemon *daemon, const char *name);

/* What its descriptors point to, a line for each. */
const char *daemon_open_files(const struct daemon *daemon);

/* The ids of its children, dead or alive, separated by spaces. */
const char *daemon_children(const struct daemon *daemon);

/* The sum over its threads of a number in their `status`: "voluntary_ctxt_switches:". */
double daemon_thread_total(const struct daemon *daemon, const char *label);

double daemon_resident_bytes(const struct daemon *daemon);

/* The CPU time of all its threads since it started. */
double daemon_cpu_seconds(const struct daemon *daemon);

/* Runs SQL on a database, and gives the first value that it returns, or "". */
const char *database_query(const char *path, const char *sql);

double file_size_bytes(const char *path);
