#include "cli/results.h"

#include "cli/field.h"
#include "cli/table.h"
#include "cli/text.h"
#include "common/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEVICE_CHARACTERS = sizeof "GPU-12345678" - 1,
};

/* One workload's results. */
struct group {
    const cJSON *workload, *summary;
    bool listing;
    const cJSON **rows, **left_out;
    size_t row_count, left_out_count;

    /* What the rows share goes in the heading, and what they differ in gets a column. */
    const char *shared;
    struct param_column {
        const cJSON *param;
        const char *path, *title;
        const char *actual_path; /* where a result says that it ran with another value */
        bool is_swept;
    } columns[TABLE_COLUMNS_MAX];
    size_t column_count;
    bool several_gpus, several_rounds, several_baselines, rivals;

    /* For a narrow terminal: flags go by their initials, which the legend explains. */
    bool brief;
    const char *legend;
};

static bool names_problem(const cJSON *param) {
    return field_is(param, "role", "size") || field_is(param, "role", "problem");
}

static bool same_at(const cJSON *left, const cJSON *right, const char *path) {
    return cJSON_Compare(field_at(left, path), field_at(right, path), true);
}

/* The value that the result ran with, or NULL if the parameter does not concern it. */
static const cJSON *get_actual_value(const cJSON *result, const struct param_column *column) {
    const cJSON *requested = field_at(result, column->path);
    const cJSON *actual = field_at(result, column->actual_path);
    bool has_actual = actual && field_is(result, "status", "ok") &&
                      (requested || field_is(result, "device", "cpu"));
    return has_actual ? actual : requested;
}

static bool has_one_actual_value(const struct group *group, const struct param_column *column) {
    for (size_t i = 1; i < group->row_count; i++)
        if (!cJSON_Compare(get_actual_value(group->rows[0], column),
                           get_actual_value(group->rows[i], column), true))
            return false;
    return true;
}

/* Exact, unlike units_bytes(): it names the problem. */
static const char *value_text(const cJSON *result, const struct param_column *column) {
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"GiB", 0x1p30}, {"GB", 1e9},     {"MiB", 0x1p20},
                 {"MB", 1e6},     {"KiB", 0x1p10}, {"B", 1}};
    const cJSON *actual = get_actual_value(result, column);
    double value = field_number(actual, "");
    for (size_t i = 0; field_is(column->param, "type", "bytes") && i < ARRAY_LENGTH(units); i++)
        if (fmod(value, units[i].bytes) == 0)
            return text_format("%.0f %s", value / units[i].bytes, units[i].name);
    return field_text(actual, "");
}

/* The first row's value that has one, or NULL. */
static const cJSON *first_value(const struct group *group, const char *path) {
    for (size_t i = 0; i < group->row_count; i++)
        if (field_at(group->rows[i], path))
            return field_at(group->rows[i], path);
    return NULL;
}

static bool varies(const struct group *group, const char *path, bool absence_counts) {
    const cJSON *first = first_value(group, path);
    for (size_t i = 0; first && i < group->row_count; i++) {
        const cJSON *value = field_at(group->rows[i], path);
        if (value ? !cJSON_Compare(first, value, true) : absence_counts)
            return true;
    }
    return false;
}

static bool always_equal(const struct group *group, const char *left, const char *right) {
    for (size_t i = 0; i < group->row_count; i++)
        if (!cJSON_Compare(field_at(group->rows[i], left), field_at(group->rows[i], right), true))
            return false;
    return true;
}

static void add_column(struct group *group, struct param_column column) {
    for (size_t i = 0; i < group->column_count; i++) {
        struct param_column *earlier = &group->columns[i];
        if (field_is(column.param, "role", "size") &&
            always_equal(group, earlier->path, column.path)) {
            earlier->title = text_join(earlier->title, "=", column.title);
            return;
        }
    }
    if (group->column_count < TABLE_COLUMNS_MAX)
        group->columns[group->column_count++] = column;
}

/* For a parameter that was requested with one value. The heading must be true of every row. */
static void add_to_heading(struct group *group, const struct param_column *column) {
    const cJSON *value = first_value(group, column->path);
    bool preset = cJSON_Compare(value, field_at(column->param, "default"), true);
    bool telling = names_problem(column->param) && field_is(column->param, "type", "choice");
    if (!value || field_is(column->param, "role", "control") || (preset && !telling))
        return;
    if (!has_one_actual_value(group, column)) {
        add_column(group, *column);
        return;
    }
    const char *text = value_text(group->rows[0], column);
    if (*text)
        group->shared = text_join(group->shared, "  ", text_format("%s=%s", column->title, text));
}

static bool has_several_gpus(const struct group *group) {
    const char *first = NULL;
    for (size_t i = 0; i < group->row_count; i++) {
        const char *device = field_text(group->rows[i], "device");
        if (!*device || text_equal(device, "cpu"))
            continue;
        if (first && !text_equal(first, device))
            return true;
        first = device;
    }
    return false;
}

/* Whether a control, such as the seed, tells two rows of one series apart. */
static bool splits_series(const struct group *group, const char *path) {
    for (size_t i = 1; i < group->row_count; i++) {
        if (same_at(group->rows[i - 1], group->rows[i], path))
            continue;
        for (size_t j = 0; j < i; j++)
            if (same_at(group->rows[j], group->rows[i], "series") &&
                !same_at(group->rows[j], group->rows[i], path))
                return true;
    }
    return false;
}

static bool has_rivals(const struct group *group) {
    for (size_t i = 0; i < group->row_count; i++)
        if (field_at(group->rows[i], "speedup.result") &&
            field_number(group->rows[i], "speedup.result") != field_number(group->rows[i], "id"))
            return true;
    return false;
}

static void lay_out(struct group *group) {
    FIELD_EACH(param, group->workload, "params") {
        const char *name = field_text(param, "name");
        struct param_column column = {param, text_format("params.%s", name), name,
                                      .actual_path = text_format("environment.%s", name)};
        column.is_swept = varies(group, column.path, names_problem(param));
        if (column.is_swept &&
            (!field_is(param, "role", "control") || splits_series(group, column.path)))
            add_column(group, column);
        else
            add_to_heading(group, &column);
    }
    group->several_gpus = has_several_gpus(group);
    group->several_rounds = varies(group, "round", false);
    group->several_baselines = varies(group, "speedup.over", false);
    group->rivals = has_rivals(group);
}

static const char *problem_of(const struct group *group, const cJSON *result) {
    const char *key = "";
    for (size_t i = 0; i < group->column_count; i++)
        if (names_problem(group->columns[i].param))
            key = text_format("%s|%s", key, field_text(result, group->columns[i].path));
    return key;
}

/* Each problem's rows come together, even from different steps, and otherwise keep their order. */
static void sort_by_problem(struct group *group) {
    const char **keys = text_keep(calloc(group->row_count + 1, sizeof *keys));
    const cJSON **sorted = text_keep(calloc(group->row_count + 1, sizeof(cJSON *)));
    for (size_t i = 0; i < group->row_count; i++)
        keys[i] = problem_of(group, group->rows[i]);
    for (size_t first = 0, count = 0; count < group->row_count; first++) {
        const char *key = keys[first];
        for (size_t i = first; key && i < group->row_count; i++) {
            if (keys[i] && text_equal(keys[i], key)) {
                sorted[count++] = group->rows[i];
                keys[i] = NULL;
            }
        }
    }
    group->rows = sorted;
}

/* A requested value that varies stays in view, since it tells the rows apart. */
static const char *format_cell(const cJSON *result, const struct param_column *column) {
    const char *requested = field_text(result, column->path);
    const char *actual = value_text(result, column);
    bool differs = *requested &&
                   get_actual_value(result, column) != field_at(result, column->path) && *actual &&
                   !text_equal(requested, actual);
    return column->is_swept && differs ? text_format("%s (ran %s)", requested, actual) : actual;
}

static void add_params(struct table *table, const struct group *group, const cJSON *result,
                       bool of_problem, enum style style) {
    for (size_t i = 0; i < group->column_count; i++) {
        const struct param_column *column = &group->columns[i];
        if (names_problem(column->param) == of_problem)
            (field_is(column->param, "type", "choice") ? table_text : table_figure)(
                table, column->title, style, format_cell(result, column));
    }
}

static bool is_fastest(const struct group *group, const cJSON *result) {
    FIELD_EACH(problem, group->summary, "problems")
        if (field_number(problem, "fastest.result") == field_number(result, "id"))
            return true;
    return false;
}

static const char *flag_initials(struct group *group, const cJSON *result) {
    const char *list = "";
    FIELD_EACH(flag, result, "flags") {
        const char *name = field_text(flag, ""), *second = strchr(name, '_');
        const char *initials = text_format("%.1s%.1s", name, second ? second + 1 : "");
        list = text_join(list, " ", initials);
        if (!strstr(group->legend, name))
            group->legend = text_join(group->legend, ", ", text_join(initials, ": ", name));
    }
    return list;
}

static void add_figures(struct table *table, struct group *group, const cJSON *result,
                        enum style style) {
    double median = field_number(result, "seconds.median");
    double spread = fmax(field_number(result, "seconds.ci95.1") - median,
                         median - field_number(result, "seconds.ci95.0"));
    const char *rate = output_rate(field_text(group->workload, "rate"),
                                   field_number(result, "gflops"), field_number(result, "gbps"));
    const char *baseline = field_text(first_value(group, "speedup.over"), "");
    bool copies = !field_is(result, "device", "cpu");
    table_figure(table, "time", style, output_seconds(median));
    table_figure(table, "±", STYLE_FAINT, output_percent(spread / median));
    table_figure(table, "rate", style, rate);
    table_figure(table, "peak", STYLE_PLAIN, output_percent(field_number(result, "peak_fraction")));
    if (group->rivals) {
        table_text(table, "vs", STYLE_FAINT,
                   group->several_baselines ? field_text(result, "speedup.over") : "");
        table_figure(table, group->several_baselines ? "speed-up" : text_format("vs %s", baseline),
                     STYLE_PLAIN, output_ratio(field_number(result, "speedup.compute")));
    }
    table_figure(table, "with copies", STYLE_PLAIN,
                 copies ? output_ratio(field_number(result, "speedup.end_to_end")) : "");
    table_figure(table, "end to end", STYLE_PLAIN,
                 copies ? output_seconds(field_number(result, "phases.end_to_end")) : "");
    table_text(table, "flags", STYLE_WARNING,
               group->brief ? flag_initials(group, result) : field_text(result, "flags"));
}

static void add_row(struct table *table, struct group *group, size_t index) {
    const cJSON *result = group->rows[index];
    enum style style = is_fastest(group, result) ? STYLE_STRONG : STYLE_PLAIN;
    bool repeated = index > 0 && text_equal(problem_of(group, group->rows[index - 1]),
                                            problem_of(group, result));
    table_add_row(table);
    if (group->listing) {
        table_figure(table, "id", STYLE_PLAIN, field_text(result, "id"));
        table_figure(table, "job", STYLE_PLAIN, field_text(result, "job"));
        table_text(table, "at", STYLE_FAINT, text_local_time(field_text(result, "at")));
    }
    if (group->several_rounds)
        table_figure(table, "round", STYLE_PLAIN, field_text(result, "round"));
    add_params(table, group, result, true, repeated ? STYLE_FAINT : STYLE_PLAIN);
    table_text(table, "variant", style, field_text(result, "variant"));
    if (group->several_gpus)
        table_text(table, "device", STYLE_PLAIN,
                   text_format("%.*s", DEVICE_CHARACTERS, field_text(result, "device")));
    add_params(table, group, result, false, STYLE_PLAIN);
    const char *status = field_text(result, "status");
    if (text_equal(status, "ok"))
        add_figures(table, group, result, style);
    else
        table_remark(table, output_style_of(status),
                     text_join(status, ": ", field_text(result, "reason")));
}

/* Whether its variant was skipped throughout, for one reason. */
static bool never_ran(const cJSON *result, const cJSON *results) {
    if (!field_is(result, "status", "skipped"))
        return false;
    FIELD_EACH(other, results, "")
        if (same_at(result, other, "variant") && same_at(result, other, "workload") &&
            !(same_at(result, other, "status") && same_at(result, other, "reason")))
            return false;
    return true;
}

static const cJSON *first_alike(const cJSON *const *results, size_t count, const cJSON *result,
                                const char *path) {
    for (size_t i = 0; i < count; i++)
        if (same_at(results[i], result, path))
            return results[i];
    return NULL;
}

static void print_left_out(const struct group *group) {
    for (size_t i = 0; i < group->left_out_count; i++) {
        const cJSON *result = group->left_out[i];
        if (first_alike(group->left_out, i, result, "reason"))
            continue;
        const char *variants = "";
        for (size_t j = i; j < group->left_out_count; j++)
            if (same_at(result, group->left_out[j], "reason"))
                variants = text_join(variants, ", ", field_text(group->left_out[j], "variant"));
        output_item(STYLE_WARNING,
                    text_format("skipped %s: %s", variants, field_text(result, "reason")));
    }
}

static void gather(struct group *group, const cJSON *results, const cJSON *first) {
    size_t count = (size_t)cJSON_GetArraySize(results);
    group->rows = text_keep(calloc(count, sizeof(cJSON *)));
    group->left_out = text_keep(calloc(count, sizeof(cJSON *)));
    FIELD_EACH(result, results, "") {
        if (!same_at(result, first, "workload") ||
            first_alike(group->left_out, group->left_out_count, result, "variant"))
            continue;
        if (!group->listing && never_ran(result, results))
            group->left_out[group->left_out_count++] = result;
        else
            group->rows[group->row_count++] = result;
    }
}

static struct table tabulate(struct group *group) {
    struct table table = {0};
    for (size_t i = 0; i < group->row_count; i++)
        add_row(&table, group, i);
    return table;
}

static void print_group(struct group *group, const char *name) {
    static const char *const least_needed[] = {"end to end", "±", "job", "peak", "time", "at"};
    lay_out(group);
    if (!group->listing)
        sort_by_problem(group);
    struct table table = tabulate(group);
    group->brief = !table_fits(&table);
    if (group->brief)
        table = tabulate(group);
    for (size_t i = 0; i < ARRAY_LENGTH(least_needed); i++)
        table_spare(&table, least_needed[i]);
    output_heading(name, group->shared);
    table_print(&table);
    output_item(STYLE_FAINT, group->legend);
    if (output_format() == FORMAT_MARKDOWN && group->left_out_count > 0)
        output_break();
    print_left_out(group);
}

static bool opens_group(const cJSON *result, const cJSON *results) {
    FIELD_EACH(earlier, results, "")
        if (same_at(earlier, result, "workload"))
            return earlier == result;
    return false;
}

void results_print(const cJSON *results, const cJSON *catalog, const cJSON *summary, bool listing) {
    FIELD_EACH(result, results, "") {
        if (!opens_group(result, results))
            continue;
        const char *name = field_text(result, "workload");
        struct group group = {
            .workload = field_named(catalog, "workloads", name),
            .summary = summary,
            .listing = listing,
            .shared = "",
            .legend = "",
        };
        gather(&group, results, result);
        print_group(&group, name);
    }
}
