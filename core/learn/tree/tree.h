/* Decision trees over numeric columns, for up to 256 classes. */
#pragma once

#include "core/learn/classifier.h"

#define FST_TREE_MAX_CLASSES 256
#define FST_TREE_MAX_DEPTH 128 /* tests on the way to a leaf */

/* Sums of fractional weights that are this close count as equal. */
#define FST_TREE_SLACK 1e-6

/* A row goes to `low` if its value is at most `threshold`, else to `high`.
 * Without a value it goes down both, in the shares of their weights. */
typedef struct {
  uint32_t column;
  uint32_t low, high; /* later nodes; both 0 in a leaf */
  double threshold;
} fst_tree_node;

/* Open to reading. Node 0 is the root. */
typedef struct {
  size_t columns;
  size_t classes;
  size_t count;
  fst_tree_node *nodes;
  double *weights; /* count x classes: the training weight that reached each */
} fst_tree;

/* `count` zeroed nodes, to be filled in and then checked by fst_tree_valid. */
fst_tree *fst_tree_new(size_t columns, size_t classes, size_t count);

/* Whether the nodes form one tree that the functions below can use. */
bool fst_tree_valid(const fst_tree *tree);

void fst_tree_free(fst_tree *tree);

/* Loading makes `*tree`, which the caller frees, also after a failure. */
void fst_tree_codec(fst_codec *codec, fst_tree **tree, size_t columns);

static inline bool fst_tree_is_leaf(const fst_tree *tree, size_t node) {
  return !tree->nodes[node].low;
}

static inline size_t fst_tree_leaves(const fst_tree *tree) {
  return (tree->count + 1) / 2;
}

/* The weight of each class at a node. */
static inline double *fst_tree_weights(const fst_tree *tree, size_t node) {
  return tree->weights + node * tree->classes;
}

/* Their sum. */
double fst_tree_weight(const fst_tree *tree, size_t node);

/* The heaviest class at a node; the first of equals. */
size_t fst_tree_majority(const fst_tree *tree, size_t node);

/* The weight at a node that is not of its heaviest class. */
double fst_tree_errors(const fst_tree *tree, size_t node);

/* Fills in one probability for each class, after adding `prior` to the weight
 * of every class in every leaf (0 as in C4.5; 1 is Laplace's rule). */
void fst_tree_probabilities(const fst_tree *tree, const float *row,
                            double prior, double *probabilities);

/* The most probable class. */
size_t fst_tree_classify(const fst_tree *tree, const float *row);

/* The row's leaf, taking the heavier branch where a value is missing. */
size_t fst_tree_leaf(const fst_tree *tree, const float *row);

/* The sum of the class weights, and that sum without the heaviest. */
double fst_tree_sum(const double *weights, size_t classes);
double fst_tree_minority(const double *weights, size_t classes);

/* A copy with only the nodes that the root leads to. NULL: out of memory. */
fst_tree *fst_tree_compact(const fst_tree *tree);
