/* Numbers in cells: quickly where they are plain, and also as spreadsheets
 * dress them up. Results are correctly rounded, in any locale. */
#pragma once

#include <stdbool.h>

/* Reads a plain number such as -12.5 or 1e3, with `decimal` for the point.
 * Returns its end, or NULL if none starts here. */
const char *fst_number_scan(const char *text, char decimal, double *value);

typedef enum {
  FST_CELL_NUMBER,
  FST_CELL_UNKNOWN, /* empty, or a word for that such as NA */
  FST_CELL_TEXT
} fst_cell_kind;

/* Reads a whole cell, which may also be 1,234.5 or 12% or true. Units are taken
 * to seconds and bytes: 850 ms is 0.85, and 1.5 K is 1500. `*value` is NaN
 * unless it is a number. */
fst_cell_kind fst_cell_parse(const char *text, char decimal, double *value);
