/* Builds a file into the program, followed by a NUL that its size does not count.
 *
 *     EMBED_FILE(openapi, "api/openapi.json");    gives  openapi  and  EMBED_SIZE(openapi)
 *
 * The path is relative to the source root or the build folder. */
#pragma once

#include <stddef.h>

#define EMBED_FILE(name, path)                                                                     \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ":\n.incbin \"" path "\"\n" #name           \
            "_end:\n.byte 0\n.popsection");                                                        \
    extern __attribute__((visibility("hidden"))) const char name[], name##_end[]

#define EMBED_SIZE(name) ((size_t)(name##_end - (name)))
