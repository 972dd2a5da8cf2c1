/* Chooses a few columns among many. */
#pragma once

#include "core/learn/ensemble/grid.h"

/* How much of `residuals` one cut of each column explains, at best. */
int fst_screen_merits(const fst_grid_rows *table, const float *residuals,
                      double *merits);

/* Marks `count` more columns, those of the most merit. */
void fst_screen_mark(const double *merits, size_t columns, size_t count,
                     bool *keep);

/* Narrows the grid to the `count` columns that tell most about the targets. */
int fst_screen(fst_grid *grid, fst_grid_rows *table, size_t count);

/* Lists up to `count` of the data's columns, the most telling first. One whose
 * levels correlate with an earlier one's by more than `likeness` is left out.
 * Returns how many there are, or -ENOMEM. */
int fst_screen_distinct(const fst_dataset *data, size_t count, double likeness,
                        uint32_t *columns);
