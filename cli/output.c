#include "cli/output.h"

#include "cli/text.h"
#include "common/array.h"
#include "common/units.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    COLUMNS_ASSUMED = 80,
    PROSE_COLUMNS_MAX = 100,
};

static enum format chosen_format;
static bool colored, started;

void output_start(enum format format) {
    const char *no_color = getenv("NO_COLOR");
    chosen_format = format;
    colored =
        format == FORMAT_TEXT && output_is_terminal(STDOUT_FILENO) && !(no_color && *no_color);
}

enum format output_format(void) {
    return chosen_format;
}

bool output_is_terminal(int file) {
    const char *terminal = getenv("TERM");
    return isatty(file) && !(terminal && text_equal(terminal, "dumb"));
}

size_t output_columns(int file) {
    struct winsize size = {0};
    if (ioctl(file, TIOCGWINSZ, &size) != 0)
        return SIZE_MAX;
    return size.ws_col ? size.ws_col : COLUMNS_ASSUMED;
}

enum style output_style_of(const char *word) {
    static const struct {
        const char *word;
        enum style style;
    } styles[] = {
        {"done", STYLE_GOOD},         {"faster", STYLE_GOOD},     {"failed", STYLE_BAD},
        {"wrong", STYLE_BAD},         {"error", STYLE_BAD},       {"slower", STYLE_BAD},
        {"cancelled", STYLE_WARNING}, {"skipped", STYLE_WARNING}, {"inconclusive", STYLE_WARNING},
        {"running", STYLE_STRONG},    {"ok", STYLE_GOOD},         {"degraded", STYLE_WARNING},
        {"unknown", STYLE_WARNING},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(styles); i++)
        if (text_equal(word, styles[i].word))
            return styles[i].style;
    return STYLE_PLAIN;
}

void output_styled(enum style style, const char *text) {
    static const char *const codes[] = {
        [STYLE_STRONG] = "1",   [STYLE_FAINT] = "2",  [STYLE_GOOD] = "32",
        [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31",
    };
    if (chosen_format == FORMAT_MARKDOWN) {
        const char *mark = *text && (style == STYLE_STRONG || style == STYLE_BAD) ? "**" : "";
        printf("%s%s%s", mark, text_markdown(text), mark);
    } else if (colored && style != STYLE_PLAIN && *text) {
        printf("\033[%sm%s\033[0m", codes[style], text);
    } else {
        fputs(text, stdout);
    }
}

void output_wrapped(enum style style, size_t indent, const char *text) {
    size_t columns = output_columns(STDOUT_FILENO), width = SIZE_MAX;
    if (chosen_format == FORMAT_TEXT && columns != SIZE_MAX &&
        columns >= indent + OUTPUT_WRAP_COLUMNS_MIN)
        width = columns - indent < PROSE_COLUMNS_MAX ? columns - indent : PROSE_COLUMNS_MAX;
    for (;;) {
        size_t length = text_line_length(text, width);
        output_styled(style, text_format("%.*s", (int)length, text));
        putchar('\n');
        text += length + strspn(text + length, " ");
        if (!*text)
            return;
        printf("%*s", (int)indent, "");
    }
}

void output_break(void) {
    if (started)
        putchar('\n');
    started = true;
}

void output_heading(const char *title, const char *detail) {
    output_break();
    output_styled(STYLE_STRONG, title);
    fputs(*detail ? "  " : "", stdout);
    output_wrapped(STYLE_PLAIN, text_width(title) + 2, detail);
}

void output_paragraph(enum style style, const char *text) {
    output_break();
    output_wrapped(style, 0, text);
}

void output_item(enum style style, const char *text) {
    if (!*text)
        return;
    fputs(chosen_format == FORMAT_MARKDOWN ? "- " : "  ", stdout);
    output_wrapped(style, 2, text);
}

void output_answer(const char *body) {
    fputs(text_clean(body, "\n\r\t"), stdout);
    if (*body && body[strlen(body) - 1] != '\n')
        putchar('\n');
}

const char *output_seconds(double seconds) {
    return isnan(seconds) ? "" : text_format("%s", units_seconds(seconds).text);
}

const char *output_percent(double fraction) {
    if (fraction > 0 && fraction < 0.0005)
        return "<0.1%";
    return isnan(fraction) ? "" : text_format("%.*f%%", fraction < 0.0995, 100 * fraction);
}

const char *output_change(double ratio) {
    double percent = 100 * (ratio - 1);
    return isfinite(percent) ? text_format("%+.1f%%", fabs(percent) < 0.05 ? 0 : percent) : "";
}

const char *output_ratio(double ratio) {
    if (isnan(ratio))
        return "";
    if (ratio < 0.1)
        return text_format("%#.2g×", ratio);
    return text_format("%.*f×", (ratio < 9.995) + (ratio < 99.95), ratio);
}

const char *output_rate(const char *kind, double gflops, double gbps) {
    if (text_equal(kind, "flops") && !isnan(gflops))
        return text_format("%s", units_rate(gflops, "FLOP/s").text);
    if (text_equal(kind, "bytes") && !isnan(gbps))
        return text_format("%s", units_rate(gbps, "B/s").text);
    return "";
}
