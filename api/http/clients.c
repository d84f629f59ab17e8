/* We accept connections ourselves, since libmicrohttpd can neither make room at its limit nor say
 * when it has accepted its last one. */
#include "api/http/clients.h"

#include "api/api.h"
#include "api/limits.h"
#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double DRAIN_SECONDS = 3;
/* A browser opens connections that it may never use. */
static const double FIRST_REQUEST_SECONDS = 1;
static const double PAUSE_SECONDS = 0.001;

enum {
    /* Half of the descriptors, within these bounds, are reserved: 45 for the database and the
     * server, and the rest for child processes and the GPU driver. */
    RESERVED_FILES_MIN = 56,
    RESERVED_FILES_MAX = 256,
    FILES_PER_CONNECTION = 2, /* its socket, and a waiter's eventfd */
    FILE_LIMIT_MIN = 64,
};

struct client {
    bool open, evicted;
    int socket; /* the server closes it only after it has told us */
    enum client_state state;
    double since;
};

struct clients {
    pthread_mutex_t lock;
    struct client table[LIMIT_CONNECTIONS];
    int limit;
    int open, arriving; /* `arriving`: handed to the server, which has not yet taken them up */
    struct MHD_Daemon *server;
    int listen_socket, stop_event;
    bool accepting;
    pthread_t acceptor;
};

bool api_get_connection_limit(uint64_t file_limit, int *connection_limit, struct error *error) {
    if (file_limit < FILE_LIMIT_MIN)
        return error_set(error, ERROR_SYSTEM,
                         "the limit on open files is %" PRIu64
                         ", and at least %d are needed; raise it with ulimit -n or LimitNOFILE",
                         file_limit, FILE_LIMIT_MIN);
    double file_count = (double)file_limit;
    double reserved_count = fmin(fmax(file_count / 2, RESERVED_FILES_MIN), RESERVED_FILES_MAX);
    *connection_limit =
        (int)fmin((file_count - reserved_count) / FILES_PER_CONNECTION, LIMIT_CONNECTIONS);
    return true;
}

struct clients *clients_create(int connection_limit) {
    struct clients *clients = calloc(1, sizeof *clients);
    if (clients) {
        pthread_mutex_init(&clients->lock, NULL);
        clients->limit = connection_limit;
        clients->stop_event = -1;
    }
    return clients;
}

void clients_destroy(struct clients *clients) {
    if (!clients)
        return;
    if (clients->stop_event >= 0)
        close(clients->stop_event);
    pthread_mutex_destroy(&clients->lock);
    free(clients);
}

int client_socket(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

/* SO_LINGER would not do: the server calls shutdown(), which sends a FIN, before it closes. */
void client_reset(struct MHD_Connection *connection) {
    const struct sockaddr none = {.sa_family = AF_UNSPEC};
    (void)connect(client_socket(connection), &none, sizeof none);
}

bool client_has_disconnected(struct MHD_Connection *connection) {
    return poll(&(struct pollfd){.fd = client_socket(connection), .events = POLLRDHUP}, 1, 0) > 0;
}

void clients_notice(void *context, struct MHD_Connection *connection, void **client,
                    enum MHD_ConnectionNotificationCode code) {
    struct clients *clients = context;
    pthread_mutex_lock(&clients->lock);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        struct client *place = clients->table;
        while (place->open)
            place++;
        *place = (struct client){
            .open = true, .socket = client_socket(connection), .since = clock_seconds()};
        *client = place;
        clients->arriving--;
        clients->open++;
    } else {
        ((struct client *)*client)->open = false;
        clients->open--;
    }
    pthread_mutex_unlock(&clients->lock);
}

void clients_set_state(struct clients *clients, struct MHD_Connection *connection,
                       enum client_state state) {
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT);
    pthread_mutex_lock(&clients->lock);
    struct client *client = info->socket_context;
    client->state = state;
    client->since = clock_seconds();
    pthread_mutex_unlock(&clients->lock);
}

static void evict_one(struct clients *clients) {
    struct client *oldest = NULL;
    for (struct client *client = clients->table; client < clients->table + LIMIT_CONNECTIONS;
         client++) {
        if (client->open && client->evicted)
            return;
        if (client->open && client->state != CLIENT_SERVED &&
            (!oldest || client->since < oldest->since))
            oldest = client;
    }
    if (oldest) {
        oldest->evicted = true;
        shutdown(oldest->socket, SHUT_RDWR);
    }
}

static bool reserve_place(struct clients *clients) {
    pthread_mutex_lock(&clients->lock);
    bool room = clients->open + clients->arriving < clients->limit;
    if (room)
        clients->arriving++;
    else
        evict_one(clients);
    pthread_mutex_unlock(&clients->lock);
    return room;
}

static bool accept_one(struct clients *clients) {
    if (!reserve_place(clients))
        return false;
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    int accepted = accept4(clients->listen_socket, (struct sockaddr *)&peer, &size, SOCK_CLOEXEC);
    bool out_of_descriptors = accepted < 0 && (errno == EMFILE || errno == ENFILE);
    if (accepted >= 0 &&
        MHD_add_connection(clients->server, accepted, (struct sockaddr *)&peer, size) == MHD_YES)
        return true;
    pthread_mutex_lock(&clients->lock);
    clients->arriving--;
    if (out_of_descriptors)
        evict_one(clients);
    pthread_mutex_unlock(&clients->lock);
    return false;
}

static void *accept_all(void *context) {
    struct clients *clients = context;
    struct pollfd events[] = {{.fd = clients->stop_event, .events = POLLIN},
                              {.fd = clients->listen_socket, .events = POLLIN}};
    for (;;) {
        if (poll(events, 2, -1) > 0 && events[0].revents)
            return NULL;
        if (!accept_one(clients))
            clock_sleep(PAUSE_SECONDS);
    }
}

bool clients_accept(struct clients *clients, int listen_socket, struct MHD_Daemon *server,
                    struct error *error) {
    clients->server = server;
    clients->listen_socket = listen_socket;
    clients->stop_event = eventfd(0, EFD_CLOEXEC);
    int failure = clients->stop_event < 0 || fcntl(listen_socket, F_SETFL, O_NONBLOCK) != 0
                      ? errno
                      : pthread_create(&clients->acceptor, NULL, accept_all, clients);
    clients->accepting = !failure;
    return !failure ||
           error_set(error, ERROR_SYSTEM, "cannot accept connections: %s", strerror(failure));
}

static bool has_request(const struct client *client) {
    int unread_bytes = 0;
    if (client->state == CLIENT_TALKING || client->state == CLIENT_SERVED)
        return true;
    if (client->state == CLIENT_NEW && clock_seconds() < client->since + FIRST_REQUEST_SECONDS)
        return true;
    return ioctl(client->socket, FIONREAD, &unread_bytes) == 0 && unread_bytes > 0;
}

static bool any_request(struct clients *clients) {
    pthread_mutex_lock(&clients->lock);
    bool any = clients->arriving > 0;
    for (size_t i = 0; !any && i < LIMIT_CONNECTIONS; i++)
        any = clients->table[i].open && has_request(&clients->table[i]);
    pthread_mutex_unlock(&clients->lock);
    return any;
}

void clients_drain(struct clients *clients) {
    if (!clients->accepting)
        return;
    eventfd_write(clients->stop_event, 1);
    pthread_join(clients->acceptor, NULL);
    clients->accepting = false;
    double deadline = clock_seconds() + DRAIN_SECONDS;
    while (any_request(clients) && clock_seconds() < deadline)
        clock_sleep(PAUSE_SECONDS);
}
