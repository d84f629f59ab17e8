/* The daemons that a file lists, one to a line: URL [TOKEN_FILE]. */
#pragma once

#include "cli/client.h"

struct host {
    struct client client;
    struct error error; /* why it gave no answer */
    const struct answer *answer;
    const cJSON *health_job, *catalog, *status; /* what else it was asked for, or NULL */
};

struct hosts {
    struct host *items;
    size_t count;
};

/* A host is reached as the options say, except for what its line does. Close them even on failure.
 */
bool hosts_open(const char *path, const struct options *options, struct hosts *hosts,
                struct error *error);
void hosts_close(struct hosts *hosts);

/* Calls `ask` for all at once, each in a thread of its own, and waits for them. */
typedef void host_asker(struct host *host, void *context);
void hosts_ask(const struct hosts *hosts, host_asker *ask, void *context);
