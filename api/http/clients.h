/* The open connections: accepting them, making room for new ones, and letting them finish.
 *
 * At the limit, a new connection takes the place of the one that has longest kept us waiting, so
 * clients that are slow or silent cannot shut others out. Thread-safe. */
#pragma once

#include "common/error.h"

#include <microhttpd.h>

enum client_state {
    CLIENT_NEW,     /* its first request has not come */
    CLIENT_IDLE,    /* between requests */
    CLIENT_TALKING, /* sending a request, or taking the answer */
    CLIENT_SERVED,  /* waiting for us */
};

struct clients;

/* `connection_limit` is at most LIMIT_CONNECTIONS. NULL: out of memory. */
struct clients *clients_create(int connection_limit);

/* Only once the server has stopped. */
void clients_destroy(struct clients *clients);

/* The server's MHD_OPTION_NOTIFY_CONNECTION, with `clients` as its context. */
void clients_notice(void *context, struct MHD_Connection *connection, void **client,
                    enum MHD_ConnectionNotificationCode code);

/* Starts a thread that hands the socket's connections to the server. */
bool clients_accept(struct clients *clients, int listen_socket, struct MHD_Daemon *server,
                    struct error *error);

void clients_set_state(struct clients *clients, struct MHD_Connection *connection,
                       enum client_state state);

/* Stops accepting, and gives the requests in flight a few seconds to finish. */
void clients_drain(struct clients *clients);

int client_socket(struct MHD_Connection *connection);

/* Aborts the connection with a TCP reset, which the client cannot mistake for the end of a body. */
void client_reset(struct MHD_Connection *connection);

/* Whether the client has closed its end of the connection. */
bool client_has_disconnected(struct MHD_Connection *connection);
