#include "cli/table.h"

#include "cli/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    GAP = 2,
};

void table_add_row(struct table *table) {
    struct table_row *row = text_keep(calloc(1, sizeof *row));
    *(table->last ? &table->last->next : &table->first) = row;
    table->last = row;
}

static void set_cell(struct table *table, struct table_column wanted, struct table_cell cell) {
    size_t index = 0;
    while (index < table->column_count && !text_equal(table->columns[index].name, wanted.name))
        index++;
    if (index == TABLE_COLUMNS_MAX)
        return;
    if (index == table->column_count)
        table->columns[table->column_count++] = wanted;
    if (!*cell.text)
        return;
    struct table_column *column = &table->columns[index];
    if (column->width == 0 && !table->headless)
        column->width = text_width(column->name);
    if (text_width(cell.text) > column->width)
        column->width = text_width(cell.text);
    table->last->cells[index] = cell;
}

void table_text(struct table *table, const char *column, enum style style, const char *text) {
    set_cell(table, (struct table_column){.name = column}, (struct table_cell){text, style});
}

void table_figure(struct table *table, const char *column, enum style style, const char *text) {
    set_cell(table, (struct table_column){.name = column, .right_aligned = true},
             (struct table_cell){text, style});
}

void table_remark(struct table *table, enum style style, const char *text) {
    table->last->remark = (struct table_cell){*text ? text : NULL, style};
}

static size_t last_column(const struct table *table) {
    size_t last = 0;
    for (size_t i = 0; i < table->column_count; i++)
        last = table->columns[i].width ? i : last;
    return last;
}

bool table_fits(const struct table *table) {
    size_t width = 0, last = last_column(table);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        bool wraps = i == last && !column->right_aligned && column->width > OUTPUT_WRAP_COLUMNS_MIN;
        width += column->width ? GAP + (wraps ? OUTPUT_WRAP_COLUMNS_MIN : column->width) : 0;
    }
    return output_format() != FORMAT_TEXT || width <= output_columns(STDOUT_FILENO);
}

void table_spare(struct table *table, const char *column) {
    for (size_t i = 0; i < table->column_count; i++)
        if (text_equal(table->columns[i].name, column) && table->columns[i].width &&
            !table_fits(table)) {
            table->columns[i].width = 0;
            table->spared = text_join(table->spared ? table->spared : "", ", ", column);
        }
}

static void print_text_row(const struct table *table, const struct table_row *row) {
    size_t cursor = 0, start = GAP, remark_start = GAP;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        const struct table_cell *cell = &row->cells[i];
        if (cell->text && column->width) {
            size_t width = text_width(cell->text);
            size_t at = start + (column->right_aligned ? column->width - width : 0);
            printf("%*s", (int)(at - cursor), "");
            if (i == last_column(table) && !column->right_aligned && !row->remark.text) {
                output_wrapped(cell->style, at, cell->text);
                return;
            }
            output_styled(cell->style, cell->text);
            cursor = at + width;
            remark_start = start + column->width + GAP;
        }
        start += column->width ? column->width + GAP : 0;
    }
    if (row->remark.text) {
        printf("%*s", (int)(remark_start - cursor), "");
        output_wrapped(row->remark.style, remark_start, row->remark.text);
    } else {
        putchar('\n');
    }
}

static void print_markdown_cell(struct table_cell cell) {
    putchar(' ');
    output_styled(cell.style, cell.text ? cell.text : "");
    fputs(" |", stdout);
}

static void print_markdown_row(const struct table *table, const struct table_row *row,
                               bool remarks) {
    putchar('|');
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].width)
            print_markdown_cell(row->cells[i]);
    if (remarks)
        print_markdown_cell(row->remark);
    putchar('\n');
}

static void print_markdown(const struct table *table, const struct table_row *header) {
    bool remarks = false;
    for (const struct table_row *row = table->first; row; row = row->next)
        remarks = remarks || row->remark.text;
    output_break();
    print_markdown_row(table, header, remarks);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].width)
            fputs(table->columns[i].right_aligned ? "|--:" : "|---", stdout);
    puts(remarks ? "|---|" : "|");
    for (const struct table_row *row = table->first; row; row = row->next)
        print_markdown_row(table, row, remarks);
}

void table_print(const struct table *table) {
    if (!table->first)
        return;
    struct table_row header = {0};
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].width)
            header.cells[i] = (struct table_cell){table->columns[i].name, STYLE_FAINT};
    if (output_format() == FORMAT_MARKDOWN) {
        print_markdown(table, &header);
        return;
    }
    if (!table->headless)
        print_text_row(table, &header);
    for (const struct table_row *row = table->first; row; row = row->next)
        print_text_row(table, row);
    if (table->spared)
        output_item(STYLE_FAINT, text_format("a wider window also shows: %s", table->spared));
}
