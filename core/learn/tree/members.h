/* What growing and pruning a tree work with. */
#pragma once

#include "core/learn/tree/tree.h"

#include <string.h>

/* A zero takes C4.5's default. */
typedef struct {
  double confidence; /* up to 0.5; less prunes more. Default: 0.25 */
  double min_leaf;   /* the least weight on each side of a test. Default: 2 */
  size_t max_leaves; /* see fst_tree_cap. Default: any number */
  const fst_cancel *cancel;
} fst_tree_options;

/* A row at a node. Each missing value on the way left it less weight. */
typedef struct {
  double weight;
  uint32_t row;
  uint8_t label;
} fst_member;

/* Sets the weight of each class among `members`. */
static inline void fst_tree_tally(const fst_member *members, size_t count,
                                  size_t classes, double *weights) {
  memset(weights, 0, classes * sizeof *weights);
  for (size_t i = 0; i < count; i++)
    weights[members[i].label] += members[i].weight;
}
