/* The first rows of a CSV file, held as a table of text. */
#pragma once

#include "sources/io/rows.h"

#include <stdint.h>

enum { FST_HEAD_ROWS = 256, FST_MOST_COLUMNS = 16384 };

/* Start it at zero. */
typedef struct {
  size_t count;
  struct {
    size_t line;
    size_t width; /* up to its last cell that is not empty */
    char *text;
    const char **cells;
  } rows[FST_HEAD_ROWS];
} fst_head;

/* Replaces the rows by those from `line` on. Those before a failure are kept.
 */
int fst_head_read(fst_head *head, fst_rows *rows, char separator, size_t line,
                  fst_error *error);

/* Frees all but the first `count` rows. */
void fst_head_cut(fst_head *head, size_t count);

/* "" outside the table. */
static inline const char *fst_head_cell(const fst_head *head, size_t row,
                                        size_t column) {
  bool inside = row < head->count && column < head->rows[row].width;
  return inside ? head->rows[row].cells[column] : "";
}

/* Whether `cell` is `name`, apart from case, spaces and punctuation. */
bool fst_head_is_named(const char *cell, const char *name);

/* Also with a unit or a zone, as in "time_ms" and "Time (UTC)". */
bool fst_head_names_time(const char *cell);

/* A date, or a number large enough for an epoch. */
bool fst_head_looks_like_time(const char *cell);

/* Whether a row in a table whose `column` of times is headed `heading` is a
 * header: it names a time, and holds none and no number. */
bool fst_is_header(const char *const *cells, size_t count, size_t column,
                   const char *heading);
uint32_t fst_header_hash(const char *const *cells, size_t count);

typedef struct {
  size_t header, first_data; /* rows */
  size_t time_column;
} fst_head_start;

/* Finds where the table starts, below any titles and comments. `time_name` may
 * be NULL. */
bool fst_head_find_start(const fst_head *head, const char *time_name,
                         fst_head_start *start);
