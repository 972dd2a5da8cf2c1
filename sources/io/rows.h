/* Cuts a file into rows, and rows into cells. */
#pragma once

#include "sources/io/stream.h"

#include <stdbool.h>
#include <string.h>

enum { FST_LONGEST_ROW = 1 << 20 }; /* bytes */

/* A cursor in a row, whose text it may change. Quotes are already resolved, and
 * the text is padded for fst_number_scan_short. */
typedef struct {
  char *rest;     /* the cells yet to be taken; NULL after the last */
  char separator; /* in `rest`; not always the file's */
  bool ended;     /* by a newline; otherwise the file may have been cut */
  size_t line;    /* where it starts, from 1 */
} fst_row;

typedef struct fst_rows fst_rows;

/* The stream is borrowed. */
fst_rows *fst_rows_new(fst_stream *stream);
void fst_rows_free(fst_rows *rows);

/* Goes to the start. A space as the separator stands for any run of them. */
int fst_rows_start(fst_rows *rows, char separator, fst_error *error);

/* Returns 1 and a row that is valid until the next call, or 0 at the end. Rows
 * with only empty cells are skipped. */
int fst_rows_next(fst_rows *rows, fst_row *row, fst_error *error);

/* Quickly passes some, or none, of the next rows whose first cell is `cell`. */
void fst_rows_skip(fst_rows *rows, const char *cell);

/* Takes the next cell, without the spaces around it; "" after the last. */
const char *fst_row_take(fst_row *row);

/* Takes the next cell only if it is `text` and not the last, which is quicker.
 */
static inline bool fst_row_take_if(fst_row *row, const char *text) {
  char *at = row->rest;
  while (*text && *text == *at && *at != row->separator)
    text++, at++;
  if (*text || *at != row->separator)
    return false;
  row->rest = at + 1;
  return true;
}

/* The same for a text without a separator, whose length is known. */
static inline bool fst_row_take_bytes(fst_row *row, const char *text,
                                      size_t length) {
  if (!length || strncmp(row->rest, text, length) != 0 ||
      row->rest[length] != row->separator)
    return false;
  row->rest += length + 1;
  return true;
}

/* Whether all cells that are left are empty. */
bool fst_row_is_blank(const fst_row *row);
