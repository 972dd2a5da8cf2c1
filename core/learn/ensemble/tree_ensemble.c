#include "core/learn/ensemble/tree_ensemble.h"

#include "core/base/array.h"

#include <stdlib.h>

/* One descent waits for each load in turn; several at once keep the processor
 * busy. */
enum { LANES = 8 };

int fst_tree_ensemble_reserve(fst_tree_ensemble *grove, size_t trees,
                              size_t depth) {
  *grove = (fst_tree_ensemble){.depth = depth,
                               .forks = FST_ARRAY(fst_fork, trees << depth),
                               .leaves = FST_ARRAY(float, trees << depth)};
  return grove->forks && grove->leaves ? 0 : -ENOMEM;
}

void fst_tree_ensemble_release(fst_tree_ensemble *grove) {
  free(grove->forks);
  free(grove->leaves);
  *grove = (fst_tree_ensemble){0};
}

/* Lane i takes the tree `tree_stride` * i entries on, and the row `row_stride`
 * * i levels on. */
static inline void descend(const fst_tree_ensemble *grove, size_t tree,
                           size_t tree_stride, const uint8_t *levels,
                           size_t row_stride, size_t lanes, float *answers) {
  size_t size = (size_t)1 << grove->depth;
  const fst_fork *forks = grove->forks + tree * size;
  size_t nodes[LANES] = {1, 1, 1, 1, 1, 1, 1, 1};
  for (size_t depth = 0; depth < grove->depth; depth++)
#pragma GCC unroll 8
    for (size_t i = 0; i < lanes; i++)
      nodes[i] +=
          nodes[i] + fst_fork_goes_right(forks[i * tree_stride + nodes[i]],
                                         levels + i * row_stride);
  for (size_t i = 0; i < lanes; i++)
    answers[i] = grove->leaves[tree * size + i * tree_stride + nodes[i] - size];
}

double fst_tree_ensemble_sum(const fst_tree_ensemble *grove,
                             const uint8_t *levels) {
  double sum = grove->base;
  float answers[LANES];
  size_t tree = 0;
  for (; tree + LANES <= grove->trees; tree += LANES) {
    descend(grove, tree, (size_t)1 << grove->depth, levels, 0, LANES, answers);
    for (size_t i = 0; i < LANES; i++)
      sum += answers[i];
  }
  for (; tree < grove->trees; tree++) {
    descend(grove, tree, 0, levels, 0, 1, answers);
    sum += answers[0];
  }
  return sum;
}

void fst_tree_ensemble_add_last(const fst_tree_ensemble *grove,
                                const uint8_t *cells, size_t rows,
                                size_t columns, float *scores) {
  float answers[LANES];
  size_t tree = grove->trees - 1;
  size_t row = 0;
  for (; row + LANES <= rows; row += LANES) {
    descend(grove, tree, 0, cells + row * columns, columns, LANES, answers);
    for (size_t i = 0; i < LANES; i++)
      scores[row + i] += answers[i];
  }
  for (; row < rows; row++) {
    descend(grove, tree, 0, cells + row * columns, 0, 1, answers);
    scores[row] += answers[0];
  }
}

void fst_tree_ensemble_codec(fst_codec *codec, fst_tree_ensemble *grove,
                             size_t columns) {
  fst_codec_size(codec, &grove->trees, 1 << 16);
  fst_codec_size(codec, &grove->depth, FST_GROVE_DEPTH);
  FST_CODEC(codec, grove->base);
  size_t count = grove->trees << grove->depth;
  fst_codec_new_numbers(codec, &grove->forks, count * sizeof(fst_fork), 1);
  FST_CODEC_NEW_ARRAY(codec, grove->leaves, count);
  for (size_t i = 0; i < count && !codec->status; i++)
    fst_codec_require(codec, grove->forks[i].column < columns);
}
