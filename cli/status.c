/* The commands that concern the daemon itself. */
#include "cli/commands.h"

#include "cli/field.h"
#include "cli/table.h"
#include "cli/text.h"
#include "common/units.h"

#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

static const char *size_text(const cJSON *root, const char *path) {
    double bytes = field_number(root, path);
    return isnan(bytes) ? "" : text_format("%s", units_bytes(bytes).text);
}

/* "" where there is no value. */
static const char *phrase(const char *pattern, const char *value) {
    return *value ? text_format(pattern, value) : "";
}

static void print_headlines(const cJSON *device) {
    struct table table = {0};
    FIELD_EACH(headline, device, "headlines") {
        const char *kind = field_text(headline, "rate_kind");
        double rate = field_number(headline, "rate"), peak = field_number(headline, "peak");
        table_add_row(&table);
        table_text(&table, "best at", STYLE_PLAIN,
                   text_join(field_text(headline, "label"), ", ",
                             field_true(headline, "sustained") ? "sustained" : ""));
        table_figure(&table, "rate", STYLE_STRONG, output_rate(kind, rate, rate));
        table_figure(&table, "peak", STYLE_PLAIN, output_rate(kind, peak, peak));
        table_figure(&table, "share", STYLE_PLAIN,
                     output_percent(field_number(headline, "peak_fraction")));
        table_text(&table, "by", STYLE_PLAIN, field_text(headline, "variant"));
        table_text(&table, "at", STYLE_FAINT, text_local_time(field_text(headline, "at")));
        table_text(&table, "flags", STYLE_WARNING, field_text(headline, "flags"));
    }
    table_spare(&table, "peak");
    table_spare(&table, "at");
    table_print(&table);
    if (!table.first)
        output_item(STYLE_FAINT, "No figures yet. Try: gpubench run tour");
}

static void print_device(const cJSON *device) {
    bool gpu = field_is(device, "kind", "gpu");
    const char *about =
        text_join(field_text(device, "name"), ", ", size_text(device, "memory_bytes"));
    about = text_join(about, ", ", phrase("%s threads", field_text(device, "threads")));
    about = text_join(about, ", ", phrase("capability %s", field_text(device, "capability")));
    about = text_join(about, ", ", gpu ? field_text(device, "id") : "");
    output_heading(gpu ? text_join("GPU", " ", field_text(device, "index")) : "CPU", about);
    if (!field_true(device, "present"))
        output_item(STYLE_BAD, text_join("missing", "; last seen ",
                                         text_local_time(field_text(device, "seen_at"))));
    print_headlines(device);
}

static void add_fact(struct table *table, const char *name, enum style style, const char *value) {
    if (!*value)
        return;
    table_add_row(table);
    table_text(table, "name", STYLE_FAINT, name);
    table_text(table, "value", style, value);
}

static void print_status(const cJSON *status, const char *url) {
    struct table facts = {.headless = true};
    double queued = field_number(status, "queue.queued");
    const char *queue = text_join(phrase("job %s is running", field_text(status, "queue.running")),
                                  ", ", queued > 0 ? text_format("%.0f waiting", queued) : "");
    add_fact(&facts, "address", STYLE_PLAIN, url);
    add_fact(&facts, "queue", STYLE_PLAIN, *queue ? queue : "idle");
    add_fact(&facts, "database", STYLE_PLAIN, size_text(status, "database.size_bytes"));
    add_fact(&facts, "disk", STYLE_BAD,
             field_true(status, "database.full") ? "full, so jobs are refused" : "");
    add_fact(&facts, "driver", STYLE_PLAIN, field_text(status, "driver_version"));
    add_fact(&facts, "CUDA", STYLE_PLAIN, field_text(status, "cuda_version"));
    add_fact(&facts, "GPU", STYLE_WARNING, field_text(status, "gpu_trouble.detail"));
    output_heading(text_format("gpubenchd %s on %s", field_text(status, "version"),
                               field_text(status, "host")),
                   "");
    table_print(&facts);
    FIELD_EACH(device, status, "devices")
        print_device(device);
}

bool command_status(struct session *session, struct error *error) {
    const struct answer *status = client_get(&session->client, "/v1/status", error);
    if (status && output_format() == FORMAT_JSON)
        output_answer(status->body);
    else if (status)
        print_status(status->json, session->client.url);
    return status != NULL;
}

/* The address is printed in any case, so a failure needs no word. */
static void open_browser(char *address) {
    pid_t opener = 0;
    posix_spawnp(&opener, "xdg-open", NULL, NULL, (char *[]){"xdg-open", address, NULL}, environ);
}

bool command_dashboard(struct session *session, struct error *error) {
    const struct client *client = &session->client;
    if (!client_get(&session->client, "/openapi.json", error))
        return false;
    char *address = text_format("%s/", client->url);
    if (!isatty(STDOUT_FILENO)) {
        puts(address);
        return true;
    }
    output_heading("Dashboard", address);
    if (client->token_file)
        output_item(STYLE_PLAIN, text_format("To run jobs it asks for the token, which is in %s",
                                             text_clean(client->token_file, "")));
    if (getenv("SSH_CONNECTION") && client->loopback_port)
        output_item(
            STYLE_PLAIN,
            text_format("To reach it from your own machine: ssh -L %s:localhost:%s THIS_HOST",
                        client->loopback_port, client->loopback_port));
    else if (!session->options.values[OPTION_NO_BROWSER] &&
             (getenv("DISPLAY") || getenv("WAYLAND_DISPLAY")))
        open_browser(address);
    return true;
}
