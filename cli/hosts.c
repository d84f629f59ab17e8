#include "cli/hosts.h"

#include "cli/text.h"
#include "cli/words.h"
#include "common/files.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r"

enum {
    HOSTS_MAX = 2000,
    STACK_BYTES = 1 << 20,
};

/* Without its comment, and the space around it. */
static char *trimmed(char *line) {
    char *end = line;
    while (*end && !(*end == '#' && (end == line || strchr(SPACE, end[-1]))))
        end++;
    while (end > line && strchr(SPACE, end[-1]))
        end--;
    *end = '\0';
    return line + strspn(line, SPACE);
}

/* From the list's folder, so that the list means the same to cron. */
static const char *token_path(const char *name, const char *list) {
    const char *home = getenv("HOME"), *slash = strrchr(list, '/');
    if (home && strncmp(name, "~/", 2) == 0)
        return text_format("%s%s", home, name + 1);
    return *name == '/' || !slash ? name : text_format("%.*s/%s", (int)(slash - list), list, name);
}

static bool add_host(struct hosts *hosts, char *line, const char *list, struct options options,
                     struct error *error) {
    if (hosts->count == HOSTS_MAX)
        return error_set(error, ERROR_INVALID, "over %d hosts; split the file", HOSTS_MAX);
    options.values[OPTION_URL] = strsep(&line, SPACE);
    if (line)
        options.values[OPTION_TOKEN_FILE] = token_path(line + strspn(line, SPACE), list);
    struct client *client = &hosts->items[hosts->count++].client;
    if (!client_open(client, &options, error))
        return false;
    client->one_of_many = true;
    client_hurry(client);
    for (const struct host *earlier = hosts->items; &earlier->client != client; earlier++)
        if (text_equal(earlier->client.url, client->url))
            return error_set(error, ERROR_INVALID, "%s is listed twice", client->url);
    return true;
}

bool hosts_open(const char *path, const struct options *options, struct hosts *hosts,
                struct error *error) {
    *hosts = (struct hosts){.items = text_keep(calloc(HOSTS_MAX, sizeof *hosts->items))};
    size_t size_bytes = 0;
    char *rest = words_file(path, &size_bytes, error);
    if (!rest)
        return false;
    if (strlen(rest) != size_bytes)
        return error_set(error, ERROR_INVALID, "%s is not text; save it as UTF-8", path);
    files_allow_many();
    rest += text_mark_length(rest);
    for (int number = 1; rest; number++) {
        char *line = trimmed(strsep(&rest, "\n"));
        if (*line && !add_host(hosts, line, path, *options, error))
            return error_set(error, error->code, "%s, line %d: %s", path, number, error->message);
    }
    return hosts->count > 0 ||
           error_set(error, ERROR_INVALID, "%s lists no host; a line is URL [TOKEN_FILE]", path);
}

void hosts_close(struct hosts *hosts) {
    for (size_t i = 0; i < hosts->count; i++)
        client_close(&hosts->items[i].client);
}

struct errand {
    pthread_t thread;
    bool started;
    struct host *host;
    host_asker *ask;
    void *context;
};

static void *run_errand(void *argument) {
    const struct errand *errand = argument;
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
    errand->ask(errand->host, errand->context);
    return NULL;
}

void hosts_ask(const struct hosts *hosts, host_asker *ask, void *context) {
    struct errand *errands = text_keep(calloc(hosts->count, sizeof *errands));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (size_t i = 0; i < hosts->count; i++) {
        struct errand *errand = &errands[i];
        *errand = (struct errand){.host = &hosts->items[i], .ask = ask, .context = context};
        int failure = pthread_create(&errand->thread, &attributes, run_errand, errand);
        errand->started = failure == 0;
        if (failure)
            error_set(&errand->host->error, ERROR_SYSTEM, "not asked, for lack of a thread: %s",
                      strerror(failure));
    }
    pthread_attr_destroy(&attributes);
    for (size_t i = 0; i < hosts->count; i++)
        if (errands[i].started)
            pthread_join(errands[i].thread, NULL);
}
