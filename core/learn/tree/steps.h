/* The steps of training a tree. Private to this folder. */
#pragma once

#include "core/learn/tree/c45.h"

/* Sums of fractional weights that are this close count as equal. */
#define FST_TREE_SLACK 1e-6

/* A row at a node. Each missing value on the way left it less weight. */
typedef struct {
  double weight;
  uint32_t row;
  uint8_t label;
} fst_member;

/* Sets the weight of each class among `members`. */
void fst_tree_tally(const fst_member *members, size_t count, size_t classes,
                    double *weights);

/* The sum of the class weights, and that sum without the heaviest. */
double fst_tree_sum(const double *weights, size_t classes);
double fst_tree_minority(const double *weights, size_t classes);

/* Grows `tree`, which has no nodes yet. The options have no zeros left. */
int fst_tree_grow(fst_tree *tree, const fst_dataset *data,
                  const fst_tree_options *options, const fst_member *members,
                  size_t count);

/* Reorders the members, and leaves nodes that nothing leads to. */
int fst_tree_prune(fst_tree *tree, const fst_dataset *data,
                   const fst_tree_options *options, fst_member *members,
                   size_t count);

/* A copy with only the nodes that the root leads to. NULL: out of memory. */
fst_tree *fst_tree_compact(const fst_tree *tree);
