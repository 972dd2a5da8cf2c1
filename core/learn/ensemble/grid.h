/* Turns rows of numbers into rows of bytes, on which the ensemble's learners
 * work. Level 0 is a missing value; the others rise with the value. */
#pragma once

#include "core/learn/classifier.h"

/* No grid that predicts is wider, so that a row of levels fits the stack. */
enum { FST_GRID_WIDTH = 256 };

enum { FST_LEAST_LEVELS = 16, FST_USUAL_LEVELS = 32 };

/* Four floats that one instruction works on. */
typedef float fst_quad __attribute__((vector_size(16), aligned(4)));

/* Start it at zero. */
typedef struct {
  size_t columns;
  size_t levels;     /* a power of two, from 16 to 256 */
  uint32_t *sources; /* each column's place in a row of numbers */
  float *edges;      /* `levels` a column, padded with infinity */
} fst_grid;

/* Examples on a grid. Start it at zero. */
typedef struct {
  size_t rows, columns, levels;
  uint8_t *cells; /* row after row */
  float *targets; /* the chance of class 1 */
  float *weights;
} fst_grid_rows;

/* Cuts each column that varies at its quantiles, and puts the data on that
 * grid. Release both, also after a failure. */
int fst_grid_fit(const fst_dataset *data, size_t levels, fst_grid *grid,
                 fst_grid_rows *table);

/* Keeps the columns that are marked, in their order. */
void fst_grid_narrow(fst_grid *grid, fst_grid_rows *table, const bool *keep);

void fst_grid_levels(const fst_grid *grid, const float *row, uint8_t *levels);

/* `width` is the length of the rows of numbers. */
void fst_grid_codec(fst_codec *codec, fst_grid *grid, size_t width);

void fst_grid_release(fst_grid *grid);
void fst_grid_rows_release(fst_grid_rows *table);

/* The weighted share of class 1, kept away from 0 and 1. */
double fst_grid_rows_prior(const fst_grid_rows *table);
