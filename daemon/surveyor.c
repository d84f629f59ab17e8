#include "daemon/surveyor.h"

#include "common/clock.h"
#include "daemon/events.h"
#include "daemon/restart.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PART_VARIABLE "GPUBENCHD_SURVEY"

bool surveyor_serve(void) {
    const char *part = getenv(PART_VARIABLE);
    if (!part)
        return false;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(RESTART_CHILD_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
    static struct survey survey;
    survey_start(&survey);
    survey_take_part(&survey, (enum survey_part)strtol(part, NULL, 10));
    FILE *answer = fdopen(RESTART_CHILD_DESCRIPTOR, "w");
    if (answer) {
        fwrite(&survey, sizeof survey, 1, answer);
        fclose(answer);
    }
    return true;
}

/* A child that is stuck in the driver outlasts even SIGKILL. */
static bool reap(struct surveyor *surveyor, int *status) {
    kill(surveyor->process, SIGKILL);
    for (double until = clock_seconds() + 0.5; clock_seconds() < until; clock_sleep(0.001))
        if (waitpid(surveyor->process, status, WNOHANG) != 0) {
            surveyor->process = 0;
            return true;
        }
    return false;
}

static bool spawn(struct surveyor *surveyor, enum survey_part part, struct error *error) {
    if (surveyor->process && !reap(surveyor, NULL))
        return error_set(error, ERROR_TIMEOUT, "is still stuck in the kernel from its last try");
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, ERROR_SYSTEM, "could not start: %s", strerror(errno));
    char setting[32];
    snprintf(setting, sizeof setting, PART_VARIABLE "=%d", (int)part);
    surveyor->process = restart_as_child(setting, ends[1], error);
    close(ends[1]);
    if (surveyor->process)
        surveyor->answer = ends[0];
    else
        close(ends[0]);
    return surveyor->process != 0;
}

void surveyor_start(struct surveyor *surveyor, enum survey_part part) {
    surveyor->answer = -1;
    surveyor->give_up_at = clock_seconds() + SURVEYOR_TIMEOUT_SECONDS;
    spawn(surveyor, part, &surveyor->failure);
}

static bool read_answer(const struct surveyor *surveyor, struct survey *survey,
                        struct error *error) {
    for (size_t done = 0; done < sizeof *survey;) {
        if (!events_await_readable(surveyor->answer, surveyor->give_up_at))
            return error_set(error, ERROR_TIMEOUT, "got no answer within %d s",
                             SURVEYOR_TIMEOUT_SECONDS);
        ssize_t count = read(surveyor->answer, (char *)survey + done, sizeof *survey - done);
        if (count <= 0)
            return error_set(error, ERROR_SYSTEM, "ended without an answer");
        done += (size_t)count;
    }
    return true;
}

bool surveyor_finish(struct surveyor *surveyor, struct survey *survey, struct error *error) {
    if (surveyor->answer < 0) {
        *error = surveyor->failure;
        return false;
    }
    bool answered = read_answer(surveyor, survey, error);
    close(surveyor->answer);
    int status = 0;
    if (reap(surveyor, &status) && !answered && error->code != ERROR_TIMEOUT && WIFSIGNALED(status))
        error_set(error, ERROR_SYSTEM, "crashed (%s)", strsignal(WTERMSIG(status)));
    return answered;
}
