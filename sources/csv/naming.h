/* Gives a table's hosts and metrics their numbers in the source's batch. */
#pragma once

#include "sources/csv/layout.h"

/* Start it with the first two. The metric and instance cells of a row are its
 * key, and each key has a series for each column of values. */
typedef struct {
  fst_source *source;
  const fst_layout *layout;
  fst_names *keys;
  uint32_t *series; /* by key, then by value */
  size_t capacity;
} fst_csv_naming;

void fst_csv_naming_release(fst_csv_naming *naming);

/* These return the number. `line` is for messages. */
int fst_csv_host(fst_csv_naming *naming, const char *name, size_t line,
                 fst_error *error);
int fst_csv_key(fst_csv_naming *naming, const char *const *cells, size_t line,
                fst_error *error);
