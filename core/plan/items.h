/* The items of a list in text, such as "64, 128", "1 KiB 4 KiB" or "[(4, 8), (8, 8)]". */
#pragma once

#include "kernels/catalog.h"

struct text_span {
    const char *start, *end;
};

struct item_iterator {
    struct text_span remaining;
    enum param_type type;
    char separator; /* a semicolon if the text has one, which leaves commas within the items */
};

/* The iterator and its items point into `text`. */
struct item_iterator items_begin(const char *text, enum param_type type);

/* The next item that is not empty, without the white space and quotes around it. */
bool items_next(struct item_iterator *iterator, struct text_span *item);
