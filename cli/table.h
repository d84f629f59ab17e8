/* A table that prints as aligned text or as Markdown. Each cell names its column; columns stand in
 * the order of their first mention, and one with only empty cells is left out. */
#pragma once

#include "cli/output.h"

enum {
    TABLE_COLUMNS_MAX = 48,
};

struct table_cell {
    const char *text;
    enum style style;
};

struct table_row {
    struct table_row *next;
    struct table_cell cells[TABLE_COLUMNS_MAX];
    struct table_cell remark;
};

/* Starts as {0}, and needs no freeing. */
struct table {
    struct table_column {
        const char *name;
        bool right_aligned;
        size_t width; /* 0 while it is empty */
    } columns[TABLE_COLUMNS_MAX];
    size_t column_count;
    struct table_row *first, *last;
    const char *spared; /* the columns left out for lack of width */
    bool headless;      /* as text, it has no line of column names */
};

void table_add_row(struct table *table);

/* These fill the last row. The last column wraps if it is text. */
void table_text(struct table *table, const char *column, enum style style, const char *text);
void table_figure(struct table *table, const char *column, enum style style, const char *text);
/* Text that runs on from the row's last cell, across the empty columns. */
void table_remark(struct table *table, enum style style, const char *text);

/* Whether it can be printed with no line wider than the terminal. */
bool table_fits(const struct table *table);
/* Leaves a column out, unless the table fits as it is. */
void table_spare(struct table *table, const char *column);

void table_print(const struct table *table);
