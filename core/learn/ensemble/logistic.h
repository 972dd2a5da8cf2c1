/* Logistic regression on the levels of a grid. */
#pragma once

#include "core/learn/ensemble/grid.h"

/* Start it at zero. */
typedef struct {
  size_t columns; /* the grid's, up to the last one that has an effect */
  size_t levels;
  double base;
  float *effects; /* what each level of each column adds to the log odds */
} fst_logistic;

/* Uses the columns that are marked. `ridge` is the penalty on the squared
 * effect of one deviation. Release the model after a failure too. */
int fst_logistic_fit(const fst_grid *grid, const fst_grid_rows *table,
                     const bool *use, double ridge, const fst_cancel *cancel,
                     fst_logistic *model);
void fst_logistic_release(fst_logistic *model);

double fst_logistic_log_odds(const fst_logistic *model, const uint8_t *levels);

void fst_logistic_codec(fst_codec *codec, fst_logistic *model,
                        const fst_grid *grid);
