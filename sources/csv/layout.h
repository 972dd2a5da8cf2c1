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
  FST_COLUMN_IGNORED,
  FST_COLUMN_ROLES
} fst_csv_column_role;

typedef struct {
  char *name; /* as in the header */
  fst_csv_column_role role;
} fst_csv_column;

/* Start it at zero. */
typedef struct {
  char separator;
  size_t first_line; /* of the data */
  fst_csv_column *columns;
  size_t column_count;
  int column_of[FST_COLUMN_ROLES]; /* the first with each role, or -1 */
  size_t value_count;
} fst_layout;

int fst_layout_find(fst_layout *layout, const fst_source *source,
                    fst_rows *rows, fst_error *error);
void fst_layout_release(fst_layout *layout);
