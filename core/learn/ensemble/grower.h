/* Grows one regression tree after another from histograms of a table. */
#pragma once

#include "core/base/random.h"
#include "core/learn/ensemble/grid.h"
#include "core/learn/ensemble/tree_ensemble.h"

/* A weighted residual and its weight, added in one instruction. */
typedef double fst_sums __attribute__((vector_size(16), aligned(8)));

typedef struct {
  size_t levels;
  fst_sums total;
  double centre;       /* the answer before the cut */
  double smoothing;    /* the weight with which that answer holds on */
  double least_weight; /* of either side; above 0 */
} fst_cut_rules;

typedef struct {
  double gain; /* in weighted squared error */
  fst_fork fork;
  fst_sums left;
} fst_cut;

/* Replaces `best` if this column has a better cut. */
void fst_cut_improve(fst_cut *best, const fst_sums *histogram, size_t column,
                     const fst_cut_rules *rules);

typedef struct {
  size_t trees;
  size_t depth;        /* 1 to FST_ENSEMBLE_DEPTH */
  double rate;         /* boosting: the share of each tree that is believed */
  double row_share;    /* of the rows that a tree sees */
  double column_share; /* the same for columns */
  double skip_share;   /* of a tree's columns, those that a node does not try */
  double smoothing, least_weight; /* as in fst_cut_rules */
} fst_tree_ensemble_plan;

typedef struct {
  const fst_grid_rows
      *table; /* at most FST_GRID_WIDTH columns, and at least 1 */
  const fst_tree_ensemble_plan *plan;
  fst_random random;
  /* For the caller to fill before each tree: the rows that it sees, and, by
   * the row's number, their sums. */
  uint32_t *rows;
  size_t row_count;
  fst_sums *sums;

  uint32_t *spare_rows;
  fst_sums *histograms;
  uint32_t columns[FST_GRID_WIDTH]; /* the first `column_count` are in use */
  size_t column_count;
} fst_grower;

/* Also makes room in `ensemble`. Release both, even after a failure. */
int fst_grower_start(fst_grower *grower, const fst_grid_rows *table,
                     const fst_tree_ensemble_plan *plan, uint64_t seed,
                     fst_tree_ensemble *ensemble);
void fst_grower_release(fst_grower *grower);

/* Adds a tree to the ensemble, with its answers multiplied by `scale`. */
void fst_grower_add_tree(fst_grower *grower, double scale,
                         fst_tree_ensemble *ensemble);
