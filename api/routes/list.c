#include "api/routes/list.h"

#include "api/limits.h"
#include "api/routes/arguments.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    DEFAULT_PAGE_ITEMS = 100,
};

struct list *list_create(struct exchange *exchange, bool (*read)(struct list *, struct error *),
                         struct error *error) {
    struct list *list = exchange->state = malloc(sizeof *list);
    if (list)
        *list = (struct list){.storage = exchange->service->storage,
                              .out = exchange->out,
                              .read = read,
                              .batch_rows = LIMIT_PAGE_ITEMS};
    else
        error_out_of_memory(error);
    return list;
}

bool list_open_page(struct exchange *exchange, const char *name, struct error *error) {
    static const char *const formats[] = {"json", "csv", NULL};
    struct list *list = exchange->state;
    size_t format = 0;
    if (!argument_choice(exchange, "format", formats, &format, error) ||
        !argument_integer(exchange, "limit", 1, LIMIT_PAGE_ITEMS, &list->wanted, error) ||
        !argument_integer(exchange, "after", 0, ID_MAX, &list->page.after, error) ||
        !argument_integer(exchange, "before", 1, ID_MAX, &list->page.before, error))
        return false;
    list->page.oldest_first = argument_text(exchange, "after") != NULL;
    list->csv = format == 1;
    if (list->csv) {
        exchange->content_type = "text/csv; charset=utf-8";
        exchange_set_header(exchange, "Content-Disposition", "attachment; filename=\"%s.csv\"",
                            name);
    } else {
        list->wanted = list->wanted ? list->wanted : DEFAULT_PAGE_ITEMS;
        fputs("{\"items\":[", list->out);
    }
    return true;
}

bool list_take(struct list *list, int64_t id) {
    if (list->written == list->batch_end) {
        list->next_id = id;
        return false;
    }
    if (list->written++ > 0 && !list->csv)
        fputc(',', list->out);
    list->last_id = id;
    return true;
}

static void write_next_path(const struct exchange *exchange, const struct list *list) {
    const char *cursor = list->page.oldest_first ? "after" : "before";
    fputc('"', list->out);
    arguments_write_url(exchange, (const char *const[]){cursor, "first", NULL});
    if (list->require_row)
        fprintf(list->out, "first=%" PRId64 "&", list->next_id);
    fprintf(list->out, "%s=%" PRId64 "\"", cursor, list->last_id);
}

static void close_json(const struct exchange *exchange, const struct list *list) {
    fputs(list->nested ? "]" : list->next_id ? "],\"next\":" : "],\"next\":null", list->out);
    if (!list->nested && list->next_id)
        write_next_path(exchange, list);
    fputs("}\n", list->out);
}

static bool check_first_row(const struct exchange *exchange, const struct list *list,
                            struct error *error) {
    int64_t id = 0;
    if (!argument_integer(exchange, "first", 1, ID_MAX, &id, error))
        return false;
    if (!id || !list->require_row || list->require_row(list->storage, id, error))
        return true;
    if (error->code == ERROR_NOT_FOUND)
        error_set(error, ERROR_NOT_FOUND,
                  "the first item of this page, %" PRId64 ", has been pruned; start the list again",
                  id);
    return false;
}

static bool read_batch(struct list *list, struct error *error) {
    list->batch_end = list->written + list->batch_rows;
    if (list->wanted && list->wanted < list->batch_end)
        list->batch_end = list->wanted;
    /* One row beyond the batch tells whether there are more. */
    list->page.limit = list->batch_end - list->written + 1;
    list->next_id = 0;
    if (!list->read(list, error) || (list->failed && !error_out_of_memory(error)))
        return false;
    *(list->page.oldest_first ? &list->page.after : &list->page.before) = list->last_id;
    return true;
}

static bool has_ended(const struct list *list) {
    return !list->next_id || list->written == list->wanted;
}

/* Rows that are added later are excluded, since they would make up for pruned ones. */
static bool count_remaining_rows(struct list *list, struct error *error) {
    struct list_extent extent;
    if (has_ended(list) || list->expected_count || !list->count)
        return true;
    if (!list->count(list, &extent, error))
        return false;
    list->expected_count = list->written + extent.row_count;
    list->page.before = extent.highest_id + 1;
    return true;
}

bool list_write(struct exchange *exchange, struct error *error) {
    struct list *list = exchange->state;
    bool read = storage_begin_read(list->storage, error) &&
                (list->written > 0 || check_first_row(exchange, list, error)) &&
                read_batch(list, error) && count_remaining_rows(list, error);
    storage_end_read(list->storage);
    if (!read)
        return false;
    exchange->write_more = has_ended(list) ? NULL : list_write;
    if (exchange->write_more)
        return true;
    if (list->written < list->expected_count)
        return error_set(error, ERROR_NOT_FOUND,
                         "%" PRId64 " rows were pruned before they were sent",
                         list->expected_count - list->written);
    if (!list->csv)
        close_json(exchange, list);
    return true;
}
