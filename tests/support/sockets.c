#include "tests/support/sockets.h"

#include "tests/support/inspect.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>

int socket_send(const struct daemon *daemon, const char *text) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)daemon->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(client, SOL_SOCKET, SO_RCVBUF, &(int){64 << 10}, sizeof(int));
    /* The daemon's send buffer grows with the segment size, to 4 MB on loopback. */
    setsockopt(client, IPPROTO_TCP, TCP_MAXSEG, &(int){1000}, sizeof(int));
    ck_assert_int_eq(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    ck_assert_int_eq(dprintf(client, "%s", text), (int)strlen(text));
    return client;
}

int socket_send_get(const struct daemon *daemon, const char *path) {
    return socket_send(daemon, format("GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path));
}

const char *socket_receive(int client) {
    char text[1024] = "";
    return recv(client, text, sizeof text - 1, 0) > 0 ? format("%s", text) : "";
}

void socket_wait_until_all_closed(const struct daemon *daemon) {
    wait_until(count_of(daemon_open_files(daemon), "socket:") == 1);
}
