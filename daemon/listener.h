/* The listening socket. */
#pragma once

#include "common/error.h"

/* Takes the socket that systemd passed, if it did, and otherwise listens at `address`. That is
 * "HOST:PORT", "[IPV6]:PORT" or, for loopback, "PORT". Gives -1 on failure. */
int listener_open(const char *address, struct error *error);

/* Logs where it can be reached. */
void listener_announce(int listener, bool tls);
