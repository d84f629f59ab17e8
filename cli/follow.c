#include "cli/follow.h"

#include "cli/field.h"
#include "cli/text.h"
#include "cli/words.h"
#include "common/clock.h"

#include <signal.h>
#include <unistd.h>

enum {
    BAR_CELLS = 24,
};

static _Atomic int received;

static void note_signal(int number) {
    static const char notice[] = "\nCancelling; press Ctrl-C again not to wait for that.\n";
    received = number;
    ssize_t written = write(STDERR_FILENO, notice, sizeof notice - 1);
    (void)written;
}

void follow_cancel_on_signal(void) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    /* A shell has its background jobs ignore the Ctrl-C that is meant for another. */
    if (signal(SIGINT, SIG_IGN) != SIG_IGN)
        sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void follow_raise_signal(void) {
    if (received)
        raise(received);
}

bool follow_has_ended(const cJSON *job) {
    return !field_is(job, "state", "queued") && !field_is(job, "state", "running");
}

static void draw_bar(const cJSON *job, double elapsed_seconds) {
    double done = field_number(job, "progress.done"), total = field_number(job, "progress.total");
    const char *label = text_format("Job %s", field_text(job, "id"));
    const char *figures = field_is(job, "state", "queued")
                              ? text_format("queued  %.0f s", elapsed_seconds)
                              : text_format("%.0f of %.0f  %.0f s", done, total, elapsed_seconds);
    /* A line that wrapped could not be drawn over. */
    size_t taken = text_width(label) + text_width(figures) + 5;
    size_t columns = output_columns(STDERR_FILENO);
    if (columns < taken)
        return;
    size_t cells = columns - taken < BAR_CELLS ? columns - taken : BAR_CELLS;
    char bar[BAR_CELLS * sizeof "█"] = "";
    for (size_t i = 0, end = 0; i < cells; i++)
        end += (size_t)sprintf(bar + end, "%s",
                               (double)(i + 1) * total <= done * (double)cells ? "█" : "░");
    fprintf(stderr, "\r%s  %s  %s\033[K", label, bar, figures);
}

bool follow_job(struct client *client, const char *id, struct error *error) {
    /* In a pipeline the next program may be writing to the same terminal. */
    bool watched =
        !client->one_of_many && output_is_terminal(STDERR_FILENO) && isatty(STDOUT_FILENO);
    const char *poll = text_format("/v1/jobs/%s?" FOLLOW_STATE_ONLY "&wait=0.5", id);
    const char *cancel = text_format("/v1/jobs/%s/cancel?" FOLLOW_STATE_ONLY, id);
    double start = clock_seconds();
    bool ended = false, cancelled = false;
    while (!ended) {
        bool cancelling = received && !cancelled;
        const struct answer *job = cancelling ? client_post(client, cancel, "", 0, error)
                                              : client_get(client, poll, error);
        if (!job)
            break;
        cancelled = cancelled || cancelling;
        ended = follow_has_ended(job->json);
        if (watched && !ended)
            draw_bar(job->json, clock_seconds() - start);
        client_forget_last_answer(client);
    }
    if (watched)
        fputs(OUTPUT_ERASE_LINE, stderr);
    return ended;
}

const struct answer *follow_submission(struct client *client, const char *body, size_t size_bytes,
                                       struct error *error) {
    const struct answer *job =
        client_post(client, "/v1/jobs?" FOLLOW_STATE_ONLY, body, size_bytes, error);
    const char *id = job ? words_id(field_text(job->json, "id"), error) : NULL;
    if (!id)
        return NULL;
    job = follow_job(client, id, error) ? client_get(client, text_format("/v1/jobs/%s", id), error)
                                        : NULL;
    if (!job)
        error_set(error, error->code, "job %s was accepted, but: %s", id, error->message);
    return job;
}
