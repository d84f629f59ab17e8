#include "daemon/listener.h"

#include "common/paths.h"
#include "daemon/log.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

/* getaddrinfo() would wrap a port past 65535 around. */
static bool is_port(const char *text) {
    return *text && !text[strspn(text, "0123456789")] && strtoul(text, NULL, 10) <= 65535;
}

static bool resolve(const char *address, struct addrinfo **found, struct error *error) {
    char host[NI_MAXHOST] = "127.0.0.1";
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    if (!is_port(port) || colon == address || strchr(address, '/'))
        return error_set(error, ERROR_INVALID,
                         "--listen takes HOST:PORT, as in " DEFAULT_ADDRESS
                         " or [::1]:8750, not \"%s\"",
                         address);
    if (colon) {
        int brackets = address[0] == '[' && colon[-1] == ']';
        snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets,
                 address + brackets);
    }
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int status = getaddrinfo(host, port, &hints, found);
    /* A name may resolve once the network is up. */
    return status == 0 ||
           error_set(error, ERROR_SYSTEM, "cannot listen on %s: %s", address, gai_strerror(status));
}

/* Of a name's addresses, the IPv4 one is what every client reaches. */
static const struct addrinfo *preferred(const struct addrinfo *found) {
    for (const struct addrinfo *next = found; next; next = next->ai_next)
        if (next->ai_family == AF_INET)
            return next;
    return found;
}

static int listen_at(const struct addrinfo *place, const char *address, struct error *error) {
    int listener = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, place->ai_addr, place->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    error_set(error, ERROR_SYSTEM, "cannot listen on %s: %s%s", address, strerror(errno),
              errno == EADDRINUSE ? "; is another gpubenchd running? --listen picks another port"
                                  : "");
    if (listener >= 0)
        close(listener);
    return -1;
}

static int take_passed(int count, struct error *error) {
    if (count == 1 && sd_is_socket_inet(SD_LISTEN_FDS_START, AF_UNSPEC, SOCK_STREAM, 1, 0) > 0)
        return SD_LISTEN_FDS_START;
    error_set(error, ERROR_INVALID,
              "socket activation must pass one listening TCP socket: give the socket unit a "
              "single ListenStream=HOST:PORT, and no Accept=yes");
    return -1;
}

int listener_open(const char *address, struct error *error) {
    int passed = sd_listen_fds(0);
    if (passed != 0)
        return take_passed(passed, error);
    struct addrinfo *found = NULL;
    if (!resolve(address, &found, error) || !found)
        return -1;
    int listener = listen_at(preferred(found), address, error);
    freeaddrinfo(found);
    return listener;
}

void listener_announce(int listener, bool tls) {
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    log_line(address.ss_family == AF_INET6 ? "listening on %s://[%s]:%s"
                                           : "listening on %s://%s:%s",
             tls ? "https" : "http", host, port);
}
