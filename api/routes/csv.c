#include "api/routes/csv.h"

#include "core/json/fields.h"

#include <stdlib.h>
#include <string.h>

void csv_write_header(FILE *out, const struct csv_column *columns) {
    for (const struct csv_column *column = columns; column->name; column++)
        fprintf(out, "%s%s", column->name, column[1].name ? "," : "\r\n");
}

/* The bytes of the control character that starts `text`: C0, C1, or one that reverses the direction
 * of writing. 0 if there is none. */
static size_t control_bytes(const unsigned char *text) {
    if (text[0] == 0xC2 && text[1] >= 0x80 && text[1] <= 0x9F)
        return 2;
    if (text[0] == 0xE2 && ((text[1] == 0x80 && text[2] >= 0xA8 && text[2] <= 0xAE) ||
                            (text[1] == 0x81 && text[2] >= 0xA6 && text[2] <= 0xA9)))
        return 3;
    return *text < ' ' || *text == 0x7F;
}

/* A control character becomes a space, and what could start a formula gets an apostrophe. Where the
 * list separator is a semicolon, a spreadsheet starts a cell after each of those, quotes or not. */
static void write_text(FILE *out, const char *text) {
    bool cell_start = true;
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        size_t control = control_bytes(next);
        int letter = control ? ' ' : *next;
        next += control ? control : 1;
        if (cell_start && strchr("=+-@", letter))
            fputc('\'', out);
        if (letter == '"')
            fputc('"', out);
        fputc(letter, out);
        cell_start = letter == ';' || (cell_start && (letter == ' ' || letter == '"'));
    }
}

static bool write_value(FILE *out, const cJSON *value) {
    if (cJSON_IsString(value)) {
        write_text(out, value->valuestring);
        return true;
    }
    char *json = cJSON_PrintUnformatted(value);
    if (json && cJSON_IsNumber(value))
        fputs(json, out);
    else if (json)
        write_text(out, json);
    free(json);
    return json != NULL;
}

static bool write_cell(FILE *out, const cJSON *value) {
    if (cJSON_IsNumber(value))
        return write_value(out, value);
    if (!cJSON_IsString(value) && !(value && value->child))
        return true;
    bool written = true;
    fputc('"', out);
    if (cJSON_IsArray(value))
        for (const cJSON *item = value->child; item; item = item->next) {
            written &= write_value(out, item);
            fputs(item->next ? " " : "", out);
        }
    else
        written = write_value(out, value);
    fputc('"', out);
    return written;
}

bool csv_write_row(FILE *out, const struct csv_column *columns, cJSON *row) {
    bool written = row != NULL;
    for (const struct csv_column *column = columns; written && column->name; column++) {
        const cJSON *value = field(row, column->key ? column->key : column->name);
        if (column->inner_key)
            value = field(value, column->inner_key);
        if (column->item)
            value = cJSON_GetArrayItem(value, column->item - 1);
        written = write_cell(out, value);
        fputs(column[1].name ? "," : "\r\n", out);
    }
    cJSON_Delete(row);
    return written;
}
