/* Short pieces of text for people. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Returned by value, so that `fst_number_text(x).text` can be an argument. */
typedef struct {
  char text[40];
} fst_word;

/* Three significant digits, with k, M, G or T from 10,000 up. */
fst_word fst_number_text(double value);

/* Reads a whole string as one finite number. */
bool fst_number_parse(const char *text, double *value);

/* Appends to the string in `buffer`, cutting at a character if it is full. */
void fst_text_append(char *buffer, size_t size, const char *format, ...)
    FST_PRINTF(3);

/* Makes `text` one line of valid UTF-8: control characters and stray bytes
 * become '?'. */
void fst_text_clean(char *text);

/* Keeps the few candidates that are spelled most like `wanted`. Zero it, set
 * `wanted`, offer candidates; the strings are borrowed. */
typedef struct {
  const char *wanted;
  size_t count;
  const char *names[3]; /* nearest first */
  size_t distances[3];
} fst_nearest;

void fst_nearest_offer(fst_nearest *nearest, const char *candidate);

/* Appends `; nearest: "a", "b"`, or nothing if none was offered. */
void fst_nearest_append(const fst_nearest *nearest, char *buffer, size_t size);
