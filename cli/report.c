#include "cli/report.h"

#include "cli/table.h"
#include "cli/text.h"
#include "cli/verdict.h"

#include <math.h>
#include <stdlib.h>

void report_add_row(struct report *report, struct report_row row, size_t figures_max) {
    struct report_row *kept = text_keep(malloc(sizeof *kept));
    *kept = row;
    kept->figures = text_keep(calloc(figures_max + 1, sizeof(struct figure *)));
    *(report->last ? &report->last->next : &report->first) = kept;
    report->last = kept;
    report->count++;
}

void report_add_figure(struct report *report, const char *device, const char *what, double speed) {
    struct report_row *row = report->last;
    struct figure figure = {.url = row->host->client.url,
                            .device = device,
                            .model = row->model,
                            .what = what,
                            .speed = *row->model ? speed : NAN};
    row->figures[row->figure_count++] = peers_add(&report->peers, figure);
}

struct standing {
    const struct report_row *row;
    const struct figure *worst; /* NULL if nothing was compared */
    size_t place;
};

static struct standing standing_of(const struct report_row *row, size_t place) {
    struct standing standing = {.row = row, .place = place};
    for (size_t i = 0; i < row->figure_count; i++)
        if (row->figures[i]->share < (standing.worst ? standing.worst->share : INFINITY))
            standing.worst = row->figures[i];
    return standing;
}

static int order_standings(const void *left, const void *right) {
    const struct standing *first = left, *second = right;
    double first_share = peers_is_outlier(first->worst) ? first->worst->share : 1;
    double second_share = peers_is_outlier(second->worst) ? second->worst->share : 1;
    if (first_share != second_share)
        return first_share < second_share ? -1 : 1;
    if (first->row->gravity != second->row->gravity)
        return second->row->gravity - first->row->gravity;
    return first->place < second->place ? -1 : 1;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static void add_table_row(struct table *table, const struct standing *standing) {
    const struct report_row *row = standing->row;
    const struct figure *worst = standing->worst;
    bool outlier = peers_is_outlier(worst);
    const char *remark = outlier ? text_format("outlier among %zu", worst->devices) : "";
    if (outlier && !row->what)
        remark = text_join(remark, " at ", worst->what);
    table_add_row(table);
    table_text(table, "host", STYLE_PLAIN, text_clean(row->host->client.url, ""));
    table_text(table, "device", STYLE_PLAIN, or_empty(row->device));
    table_text(table, "model", STYLE_PLAIN, or_empty(row->model));
    table_text(table, "what", STYLE_PLAIN, or_empty(row->what));
    table_text(table, "status", row->host->answer ? output_style_of(row->status) : STYLE_BAD,
               row->status);
    table_text(table, "measured", STYLE_FAINT, or_empty(row->age));
    table_figure(table, "time", STYLE_PLAIN, or_empty(row->time));
    table_figure(table, "rate", STYLE_PLAIN, or_empty(row->rate));
    table_figure(table, "vs peers", outlier ? STYLE_BAD : STYLE_PLAIN,
                 worst ? output_change(worst->share) : "");
    table_text(table, "remark", STYLE_PLAIN, text_join(remark, "; ", or_empty(row->reason)));
}

static void print_table(const struct standing *standings, size_t count, const struct hosts *hosts) {
    struct table table = {0};
    size_t outliers = 0, answered = 0;
    for (size_t i = 0; i < count; i++) {
        add_table_row(&table, &standings[i]);
        outliers += peers_is_outlier(standings[i].worst);
    }
    for (size_t i = 0; i < hosts->count; i++)
        answered += hosts->items[i].answer != NULL;
    table_spare(&table, "time");
    table_spare(&table, "measured");
    table_spare(&table, "model");
    output_break();
    table_print(&table);
    output_paragraph(STYLE_PLAIN, text_format("%zu of %zu hosts answered. Outliers: %zu.", answered,
                                              hosts->count, outliers));
}

static void add_outliers(cJSON *outliers, const struct report_row *row) {
    for (size_t i = 0; i < row->figure_count; i++) {
        const struct figure *figure = row->figures[i];
        if (!peers_is_outlier(figure))
            continue;
        cJSON *json = cJSON_CreateObject();
        cJSON_AddStringToObject(json, "url", figure->url);
        cJSON_AddStringToObject(json, "device", figure->device);
        cJSON_AddStringToObject(json, "model", figure->model);
        cJSON_AddStringToObject(json, "what", figure->what);
        cJSON_AddNumberToObject(json, "share_of_median", figure->share);
        cJSON_AddNumberToObject(json, "devices", (double)figure->devices);
        cJSON_AddItemToArray(outliers, json);
    }
}

static cJSON *host_json(const struct host *host) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "url", host->client.url);
    cJSON_AddItemToObject(json, "error",
                          host->answer ? cJSON_CreateNull()
                                       : cJSON_CreateString(text_first_line(host->error.message)));
    cJSON_AddItemToObject(json, "answer",
                          host->answer ? cJSON_Duplicate(host->answer->json, true)
                                       : cJSON_CreateNull());
    return json;
}

static void print_json(const struct standing *standings, size_t count, const struct hosts *hosts,
                       const char *status) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "status", status);
    cJSON *outliers = cJSON_AddArrayToObject(json, "outliers");
    for (size_t i = 0; i < count; i++)
        add_outliers(outliers, standings[i].row);
    cJSON *items = cJSON_AddArrayToObject(json, "hosts");
    for (size_t i = 0; i < hosts->count; i++)
        cJSON_AddItemToArray(items, host_json(&hosts->items[i]));
    output_answer(text_keep(cJSON_PrintUnformatted(json)));
    cJSON_Delete(json);
}

void report_print(struct report *report, const struct hosts *hosts, const char *status) {
    for (const struct host *host = hosts->items; host < hosts->items + hosts->count; host++)
        if (!host->answer)
            report_add_row(report,
                           (struct report_row){.host = host,
                                               .status = host->error.code == ERROR_INVALID
                                                             ? "refused"
                                                             : "no answer",
                                               .reason = text_first_line(host->error.message),
                                               .gravity = verdict_gravity("unknown")},
                           0);
    peers_compare(&report->peers);
    struct standing *standings = text_keep(calloc(report->count + 1, sizeof *standings));
    size_t count = 0;
    for (const struct report_row *row = report->first; row; row = row->next, count++)
        standings[count] = standing_of(row, count);
    qsort(standings, count, sizeof *standings, order_standings);
    if (output_format() == FORMAT_JSON)
        print_json(standings, count, hosts, status);
    else
        print_table(standings, count, hosts);
}
