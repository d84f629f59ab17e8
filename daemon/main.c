/* gpubenchd. The API's threads queue and read, one worker thread measures, and the main thread
 * watches the worker. */
#include "common/clock.h"
#include "common/files.h"
#include "common/version.h"
#include "daemon/events.h"
#include "daemon/heartbeat.h"
#include "daemon/listener.h"
#include "daemon/log.h"
#include "daemon/machine.h"
#include "daemon/occupancy.h"
#include "daemon/restart.h"
#include "daemon/surveyor.h"
#include "daemon/watchdog.h"
#include "daemon/worker.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2
};

static const double DATABASE_POLL_SECONDS = 1;

static void copy_survey(void *context, struct survey *survey) {
    (void)context;
    machine_copy(survey);
}

static void survey_again(void *context) {
    (void)context;
    machine_survey_again();
}

static void job_queued(void *context) {
    (void)context;
    events_raise(EVENT_JOB_QUEUED);
}

static void cancel_job(void *context, int64_t id) {
    (void)context;
    watchdog_cancel(id);
}

static void holds_changed(void *storage) {
    occupancy_respect_holds(storage);
}

static bool uses_gpu(void *context, const char *uuid) {
    (void)context;
    return occupancy_includes(uuid);
}

/* The systemd unit tries again after any status but EXIT_USAGE. */
static int fail(const struct error *error) {
    log_line("gpubenchd: %s", error->message);
    return error->code == ERROR_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}

/* The worker may still be in a library, so nothing is freed and no exit handler runs. */
_Noreturn static void leave(struct api *api, const struct api_options *served, bool restart) {
    api_drain(api);
    struct inheritance inheritance = {.listener = served->listen_socket,
                                      .database_lock = storage_hand_over(served->storage)};
    if (!restart) {
        log_line("stopped");
        _exit(EXIT_SUCCESS);
    }
    inheritance.survey = machine_save();
    struct error error;
    restart_in_place(&inheritance, &error);
    _exit(fail(&error));
}

static bool serve(const struct api_options *served, struct error *error) {
    struct api *api = api_start(served, error);
    if (!api)
        return false;
    listener_announce(served->listen_socket, served->tls_cert_file != NULL);
    sd_notify(0, "READY=1");
    enum worker_ending ending = WORKER_STOPPED;
    bool ok = worker_run(api, &ending, error);
    if (ending != WORKER_WANTS_RESTART)
        sd_notify(0, "STOPPING=1");
    if (ending != WORKER_STOPPED)
        leave(api, served, ending == WORKER_WANTS_RESTART);
    api_stop(api);
    return ok;
}

/* A restart in place must not create a database, or adopt another. So every request gets 503 until
 * the file of `database_lock` is at its path again. A stop meanwhile exits. */
static bool wait_for_database(struct options *options, int database_lock, struct error *error) {
    struct api_options refusing = options->api;
    if (!options_resolve_database(options, error))
        return false;
    if (storage_check_handed_over(options->database, database_lock, &refusing.refusal))
        return true;
    struct api *api = api_start(&refusing, error);
    if (!api)
        return false;
    log_line("the restart waits: %s", refusing.refusal.message);
    listener_announce(refusing.listen_socket, refusing.tls_cert_file != NULL);
    while (!events_stop_asked() &&
           !storage_check_handed_over(options->database, database_lock, &(struct error){0}))
        events_await(EVENT_WORKER_CHANGED,
                     fmin(clock_seconds() + DATABASE_POLL_SECONDS, heartbeat_give()));
    api_stop(api);
    if (!events_stop_asked())
        return true;
    log_line("stopped");
    _exit(EXIT_SUCCESS);
}

/* The port comes first, so that a daemon which cannot have it leaves the files alone. */
static bool run(struct options *options, const struct inheritance *inherited, struct error *error) {
    struct api_options *served = &options->api;
    served->listen_socket =
        inherited->listener >= 0 ? inherited->listener : listener_open(options->listen, error);
    if (served->listen_socket < 0 ||
        (inherited->listener >= 0 &&
         !wait_for_database(options, inherited->database_lock, error)) ||
        !options_place_files(options, error))
        return false;
    served->storage = storage_open(options->database, inherited->database_lock, error);
    if (!served->storage)
        return false;
    if (inherited->listener < 0)
        log_line("gpubenchd " GPUBENCH_VERSION ", database %s, token in %s", options->database,
                 served->token_file);
    served->hooks = (struct api_hooks){.context = served->storage,
                                       .copy_survey = copy_survey,
                                       .survey_again = survey_again,
                                       .job_queued = job_queued,
                                       .cancel_job = cancel_job,
                                       .holds_changed = holds_changed,
                                       .uses_gpu = uses_gpu};
    machine_start(served->storage, inherited->survey);
    worker_prepare(served->storage, options);
    bool ok = serve(served, error);
    storage_close(served->storage);
    return ok;
}

int main(int count, char **arguments) {
    static struct options options;
    struct inheritance inherited;
    struct error error;
    if (!options_read(count, arguments, &options, &error))
        return fail(&error);
    if (options.help)
        options_print_help();
    else if (options.version)
        puts("gpubenchd " GPUBENCH_VERSION);
    if (options.help || options.version)
        return EXIT_SUCCESS;

    if (!restart_remember(arguments, &inherited, &error) || !events_start(&error))
        return fail(&error);
    kernels_start(&options.kernels);
    if (surveyor_serve())
        _exit(EXIT_SUCCESS);
    if (!api_get_connection_limit(files_allow_many(), &options.api.connection_limit, &error) ||
        !run(&options, &inherited, &error))
        return fail(&error);
    log_line("stopped");
    return EXIT_SUCCESS;
}
