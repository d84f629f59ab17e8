/* Figures for people, to three digits. The text lives until the end of the calling expression:
 * printf("%s", units_seconds(t).text). */
#pragma once

struct units_text {
    char text[32];
};

struct units_text units_seconds(double seconds);             /* "55.5 µs" */
struct units_text units_bytes(double bytes);                 /* "512 MiB" */
struct units_text units_rate(double giga, const char *unit); /* (38693, "FLOP/s"): "38.7 TFLOP/s" */
