#include "core/learn/ensemble/tree_ensemble.h"

#include "core/base/array.h"

#include <stdlib.h>

/* One descent waits for each load in turn; several at once keep the processor
 * busy. */
enum { LANES = 8 };

int fst_tree_ensemble_reserve(fst_tree_ensemble *ensemble, size_t trees,
                              size_t depth) {
  *ensemble = (fst_tree_ensemble){.depth = depth,
                                  .forks = FST_ARRAY(fst_fork, trees << depth),
                                  .leaves = FST_ARRAY(float, trees << depth)};
  return ensemble->forks && ensemble->leaves ? 0 : -ENOMEM;
}

void fst_tree_ensemble_release(fst_tree_ensemble *ensemble) {
  free(ensemble->forks);
  free(ensemble->leaves);
  *ensemble = (fst_tree_ensemble){0};
}

/* Lane i takes the tree `tree_stride` * i entries on, and the row `row_stride`
 * * i levels on. */
static inline void descend(const fst_tree_ensemble *ensemble, size_t tree,
                           size_t tree_stride, const uint8_t *levels,
                           size_t row_stride, size_t lanes, float *answers) {
  size_t size = (size_t)1 << ensemble->depth;
  const fst_fork *forks = ensemble->forks + tree * size;
  size_t nodes[LANES] = {1, 1, 1, 1, 1, 1, 1, 1};
  for (size_t depth = 0; depth < ensemble->depth; depth++)
#pragma GCC unroll 8
    for (size_t i = 0; i < lanes; i++)
      nodes[i] +=
          nodes[i] + fst_fork_goes_right(forks[i * tree_stride + nodes[i]],
                                         levels + i * row_stride);
  for (size_t i = 0; i < lanes; i++)
    answers[i] =
        ensemble->leaves[tree * size + i * tree_stride + nodes[i] - size];
}

double fst_tree_ensemble_sum(const fst_tree_ensemble *ensemble,
                             const uint8_t *levels) {
  double sum = ensemble->base;
  float answers[LANES];
  size_t tree = 0;
  for (; tree + LANES <= ensemble->trees; tree += LANES) {
    descend(ensemble, tree, (size_t)1 << ensemble->depth, levels, 0, LANES,
            answers);
    for (size_t i = 0; i < LANES; i++)
      sum += answers[i];
  }
  for (; tree < ensemble->trees; tree++) {
    descend(ensemble, tree, 0, levels, 0, 1, answers);
    sum += answers[0];
  }
  return sum;
}

void fst_tree_ensemble_add_last(const fst_tree_ensemble *ensemble,
                                const uint8_t *cells, size_t rows,
                                size_t columns, float *scores) {
  float answers[LANES];
  size_t tree = ensemble->trees - 1;
  size_t row = 0;
  for (; row + LANES <= rows; row += LANES) {
    descend(ensemble, tree, 0, cells + row * columns, columns, LANES, answers);
    for (size_t i = 0; i < LANES; i++)
      scores[row + i] += answers[i];
  }
  for (; row < rows; row++) {
    descend(ensemble, tree, 0, cells + row * columns, 0, 1, answers);
    scores[row] += answers[0];
  }
}

void fst_tree_ensemble_codec(fst_codec *codec, fst_tree_ensemble *ensemble,
                             size_t columns) {
  fst_codec_size(codec, &ensemble->trees, 1 << 16);
  fst_codec_size(codec, &ensemble->depth, FST_ENSEMBLE_DEPTH);
  FST_CODEC(codec, ensemble->base);
  size_t count = ensemble->trees << ensemble->depth;
  fst_codec_new_numbers(codec, &ensemble->forks, count * sizeof(fst_fork), 1);
  FST_CODEC_NEW_ARRAY(codec, ensemble->leaves, count);
  for (size_t i = 0; i < count && !codec->status; i++)
    fst_codec_require(codec, ensemble->forks[i].column < columns);
}
