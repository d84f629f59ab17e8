#include "daemon/log.h"

#include <stdarg.h>
#include <stdio.h>

static void disarm(unsigned char *text) {
    for (; *text; text++) {
        if (*text < ' ' || *text == 0x7f)
            *text = '?';
        else if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] < 0xa0) /* C1, in UTF-8 */
            text[0] = text[1] = '?';
    }
}

void log_line(const char *format, ...) {
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    disarm((unsigned char *)line);
    fprintf(stderr, "%s\n", line);
}
