/* Standard output, in the format that was asked for. Text given to these must be clean. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define OUTPUT_ERASE_LINE "\r\033[K"

enum {
    OUTPUT_WRAP_COLUMNS_MIN = 20,
};

enum format {
    FORMAT_TEXT,
    FORMAT_MARKDOWN,
    FORMAT_JSON,
    FORMAT_CSV,
};

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
};

void output_start(enum format format);
enum format output_format(void);

/* Whether this file is a terminal that takes escape sequences. */
bool output_is_terminal(int file);
/* Its width; SIZE_MAX if it is no terminal. */
size_t output_columns(int file);

/* The colour of a job's state, a result's status or a verdict. */
enum style output_style_of(const char *word);

void output_styled(enum style style, const char *text);
/* Ends the line. The cursor is at column `indent`, to which the further lines are indented. */
void output_wrapped(enum style style, size_t indent, const char *text);

/* Starts a block: a blank line, unless it is the first. */
void output_break(void);
void output_heading(const char *title, const char *detail);
void output_paragraph(enum style style, const char *text);
/* An indented line that belongs to the block above it. */
void output_item(enum style style, const char *text);

/* The daemon's JSON, or its CSV, which need not be clean. */
void output_answer(const char *body);

/* "" for NaN. */
const char *output_seconds(double seconds);
const char *output_percent(double fraction);
/* How far a ratio is from 1, such as "-3.1%". */
const char *output_change(double ratio);
const char *output_ratio(double ratio);
/* `kind` is the catalog's: "flops", "bytes" or "time", which has no rate. */
const char *output_rate(const char *kind, double gflops, double gbps);
