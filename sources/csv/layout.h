/* Finds a CSV file's separator, its header and what each column is for. */
#pragma once

#include "sources/io/rows.h"
#include "sources/reader.h"

typedef enum {
  FST_COLUMN_VALUE,
  FST_COLUMN_TIME,
  FST_COLUMN_CLOCK, /* the time of day, where the other holds only the date */
  FST_COLUMN_HOST,
  FST_COLUMN_METRIC, /* in the long form: says what the one value is */
  FST_COLUMN_INSTANCE,
  FST_COLUMN_IGNORED,
  FST_COLUMN_ROLES
} fst_csv_column_role;

/* Of the columns that might name an instance, the likelier come later. */
typedef enum {
  FST_HOLDS_NUMBERS, /* or it has another role */
  FST_HOLDS_INDEXES, /* whole numbers from 0 or so, as of cores */
  FST_HOLDS_IDS,     /* whole numbers, under a name such as "itemid" */
  FST_HOLDS_TEXT
} fst_csv_content;

typedef struct {
  char *name;    /* as in the header */
  char *example; /* its first cell */
  fst_csv_column_role role;
  fst_csv_content content;
  double scale;    /* from seconds or bytes to the column's own unit */
  bool in_seconds; /* its cells have finer units, such as ms */
  bool scale_guessed;
} fst_csv_column;

/* Start it at zero. */
typedef struct {
  char separator;
  size_t first_line; /* of the data */
  uint32_t header_hash;
  fst_csv_column *columns;
  size_t column_count;
  int column_of[FST_COLUMN_ROLES]; /* the first with each role, or -1 */
  int bare_value;                  /* the column that is named "value", or -1 */
  size_t value_count;
} fst_layout;

/* From the table's first rows. `line` is that of its header, or 0 for the
 * file's first table. */
int fst_layout_find(fst_layout *layout, const fst_csv_options *options,
                    fst_rows *rows, size_t line, fst_error *error);
void fst_layout_release(fst_layout *layout);

/* Does nothing for a column below 0. */
void fst_layout_assign(fst_layout *layout, int column,
                       fst_csv_column_role role);

/* Once the roles are final: tells of the columns that are left out, and makes
 * the names of the values differ. */
int fst_layout_finish(fst_layout *layout, const fst_source *source,
                      fst_error *error);
