/* The commands. Each gets as many words as its row in main.c allows. */
#pragma once

#include "cli/client.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_NOT_DONE = 1, /* the job did not end `done`, or the gate failed */
    EXIT_REFUSED = 2,
    EXIT_UNREACHABLE = 3,
};

struct session {
    struct options options;
    struct client client;
    int exit_status; /* where the command itself succeeds */
};

bool command_run(struct session *session, struct error *error);
bool command_show(struct session *session, struct error *error);
bool command_cancel(struct session *session, struct error *error);
bool command_jobs(struct session *session, struct error *error);
bool command_results(struct session *session, struct error *error);
bool command_compare(struct session *session, struct error *error);
bool command_catalog(struct session *session, struct error *error);
bool command_status(struct session *session, struct error *error);
bool command_dashboard(struct session *session, struct error *error);
bool command_health(struct session *session, struct error *error);
bool command_fleet(struct session *session, struct error *error);
bool command_baselines(struct session *session, struct error *error);
bool command_accept(struct session *session, struct error *error);
bool command_hold(struct session *session, struct error *error);
bool command_release(struct session *session, struct error *error);
bool command_holds(struct session *session, struct error *error);

/* Whether the words of `fleet` ask for a job, and not for verdicts. */
bool fleet_runs_job(const struct options *options);

/* The verdicts, after running the suite if `measure`. `job` is then that job, and otherwise NULL.
 */
const struct answer *health_ask(struct client *client, bool measure, const cJSON **job,
                                struct error *error);

/* For the shell's completion: prints what may follow the session's words, one to a line. */
bool catalog_complete(struct session *session, struct error *error);

/* Refuses a name that is neither a workload nor a suite, with the nearest that is. */
bool catalog_refuse_name(const cJSON *catalog, const char *name, struct error *error);
