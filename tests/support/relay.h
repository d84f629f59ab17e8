/* A bad network between one client and a daemon, on a port of its own. */
#pragma once

#include "tests/support/support.h"

struct relay {
    const char *url;
    const char *requests_file; /* all that clients have sent */
};

/* The daemon carries out the first `lost_answers` POSTs, but the client sees each connection break.
 * It serves until the test ends. */
struct relay relay_start(const struct daemon *daemon, int lost_answers);

/* An address that takes connections and never answers. */
const char *silent_url(void);

/* A web server that gives this answer to everything: ("200 OK", "{}"). */
const char *stranger_url(const char *status, const char *body);

/* An address that is ours, and on which nothing listens. */
const char *dead_url(void);
