/* Raw connections to a daemon, for clients that stall or disconnect. */
#pragma once

#include "tests/support/support.h"

/* Connects with small socket buffers, sends `text`, and returns the socket. */
int socket_send(const struct daemon *daemon, const char *text);

/* socket_send(), with a GET request for `path`. */
int socket_send_get(const struct daemon *daemon, const char *path);

/* The next kilobyte of the response at most, or "" if the connection was closed. */
const char *socket_receive(int client);

/* Waits until the daemon has no open connection. */
void socket_wait_until_all_closed(const struct daemon *daemon);
