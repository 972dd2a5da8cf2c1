/* Finds the columns that tell a table's rows apart, beside time, host and
 * metric: an interface, an endpoint, an item's number, or an unnamed host. */
#pragma once

#include "sources/csv/layout.h"

/* The table's earliest rows, wherever in the file they stand. */
typedef struct fst_row_sample fst_row_sample;

fst_row_sample *fst_row_sample_new(const fst_layout *layout);
void fst_row_sample_free(fst_row_sample *sample);

bool fst_row_sample_wants(const fst_row_sample *sample, fst_time time);
void fst_row_sample_add(fst_row_sample *sample, fst_time time, size_t line,
                        const char *const *cells);

/* Gives such columns their roles. Fails if many rows share a time, and neither
 * a column nor the options say why. */
int fst_instances_find(fst_row_sample *sample, fst_layout *layout,
                       const fst_source *source, fst_error *error);
