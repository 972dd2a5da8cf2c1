/* Regression trees whose answers add up. Each is complete and of the same
 * depth, so that a row descends them without a branch. */
#pragma once

#include "core/codec/codec.h"

enum { FST_ENSEMBLE_DEPTH = 10 };

/* A row goes right if its level, less `shift` and modulo 256, is above
 * `threshold`. A shift of 1 thus sends missing values right. */
typedef struct {
  uint8_t column, threshold, shift;
} fst_fork;

/* Start it at zero. */
typedef struct {
  size_t trees, depth;
  double base;
  fst_fork *forks; /* 2^depth a tree; the root is 1, and i has 2i and 2i + 1 */
  float *leaves;   /* 2^depth a tree */
} fst_tree_ensemble;

static inline bool fst_fork_goes_right(fst_fork fork, const uint8_t *levels) {
  return (uint8_t)(levels[fork.column] - fork.shift) > fork.threshold;
}

/* Makes room for `trees`, but holds none yet. */
int fst_tree_ensemble_reserve(fst_tree_ensemble *ensemble, size_t trees,
                              size_t depth);
void fst_tree_ensemble_release(fst_tree_ensemble *ensemble);

/* The base, and all the trees' answers. */
double fst_tree_ensemble_sum(const fst_tree_ensemble *ensemble,
                             const uint8_t *levels);

/* Adds the newest tree's answer to the score of each of `rows` rows. */
void fst_tree_ensemble_add_last(const fst_tree_ensemble *ensemble,
                                const uint8_t *cells, size_t rows,
                                size_t columns, float *scores);

void fst_tree_ensemble_codec(fst_codec *codec, fst_tree_ensemble *ensemble,
                             size_t columns);
