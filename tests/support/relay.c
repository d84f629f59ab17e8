#include "tests/support/relay.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static const char *take_port(int *bound) {
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    *bound = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(*bound, (struct sockaddr *)&address, size), 0);
    getsockname(*bound, (struct sockaddr *)&address, &size);
    return format("http://127.0.0.1:%d", ntohs(address.sin_port));
}

const char *dead_url(void) {
    int bound = -1;
    return take_port(&bound);
}

const char *silent_url(void) {
    int listener = -1;
    const char *url = take_port(&listener);
    ck_assert_int_eq(listen(listener, SOMAXCONN), 0);
    return url;
}

const char *stranger_url(const char *status, const char *body) {
    int listener = -1;
    const char *url = take_port(&listener);
    ck_assert_int_eq(listen(listener, SOMAXCONN), 0);
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;;) {
            char request[1 << 16];
            int client = accept(listener, NULL, NULL);
            if (read(client, request, sizeof request) > 0)
                dprintf(client, "HTTP/1.0 %s\r\n\r\n%s", status, body);
            close(client);
        }
    }
    close(listener);
    return url;
}

static void carry(int client, int server, int requests, int *lost_answers) {
    struct pollfd ends[] = {{client, POLLIN, 0}, {server, POLLIN, 0}};
    bool doomed = false;
    while (poll(ends, 2, -1) > 0) {
        char bytes[1 << 16];
        bool asking = ends[0].revents != 0;
        ssize_t count = read(asking ? client : server, bytes, sizeof bytes);
        if (count <= 0 || (doomed && !asking))
            return;
        if (asking && count > 4 && memcmp(bytes, "POST", 4) == 0)
            doomed = (*lost_answers)-- > 0;
        if ((asking && write(requests, bytes, count) != count) ||
            write(asking ? server : client, bytes, count) != count)
            return;
    }
}

_Noreturn static void serve(int listener, int port, int requests, int lost_answers) {
    struct sockaddr_in address = loopback(port);
    for (;;) {
        int client = accept(listener, NULL, NULL), server = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(server, (struct sockaddr *)&address, sizeof address) == 0)
            carry(client, server, requests, &lost_answers);
        close(client);
        close(server);
    }
}

struct relay relay_start(const struct daemon *daemon, int lost_answers) {
    int listener = -1;
    struct relay relay = {take_port(&listener), format("%s/requests", scratch_directory())};
    int requests = open(relay.requests_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ck_assert_int_eq(listen(listener, SOMAXCONN), 0);
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        serve(listener, daemon->port, requests, lost_answers);
    }
    close(listener);
    close(requests);
    return relay;
}
