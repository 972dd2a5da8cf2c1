/* A tree as data: reading, checking, copying and saving it. */
#include "core/learn/tree/tree.h"
#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

fst_tree *fst_tree_new(size_t columns, size_t classes, size_t count) {
  fst_tree *tree = FST_ARRAY(fst_tree, 1);
  if (!tree)
    return NULL;
  *tree = (fst_tree){.columns = columns, .classes = classes, .count = count};
  tree->nodes = FST_ARRAY(fst_tree_node, count);
  tree->weights = FST_ARRAY(double, tree->count *classes);
  if (tree->nodes && tree->weights)
    return tree;
  fst_tree_free(tree);
  return NULL;
}

void fst_tree_free(fst_tree *tree) {
  if (!tree)
    return;
  free(tree->nodes);
  free(tree->weights);
  free(tree);
}

/* Spends one of `*visits` on each node, so that branches that join again
 * cannot make the walk long. */
static bool valid_below(const fst_tree *tree, size_t at, size_t depth,
                        size_t *visits) {
  if (at >= tree->count || depth > FST_TREE_MAX_DEPTH || !*visits)
    return false;
  --*visits;
  const fst_tree_node *node = &tree->nodes[at];
  if (fst_tree_is_leaf(tree, at))
    return !node->high;
  return node->column < tree->columns && !isnan(node->threshold) &&
         node->low > at && node->high > at && node->low != node->high &&
         valid_below(tree, node->low, depth + 1, visits) &&
         valid_below(tree, node->high, depth + 1, visits);
}

bool fst_tree_valid(const fst_tree *tree) {
  if (!tree->classes || tree->classes > FST_TREE_MAX_CLASSES)
    return false;
  for (size_t i = 0; i < tree->count * tree->classes; i++)
    if (!(tree->weights[i] >= 0 && tree->weights[i] < 1e100))
      return false;
  size_t tests = 0;
  for (size_t at = 0; at < tree->count; at++)
    tests += !fst_tree_is_leaf(tree, at);
  size_t visits = tree->count;
  return tree->count == 2 * tests + 1 && valid_below(tree, 0, 0, &visits) &&
         !visits;
}

void fst_tree_codec(fst_codec *codec, fst_tree **tree, size_t columns) {
  size_t classes = codec->loading ? 0 : (*tree)->classes;
  size_t cells = codec->loading ? 0 : (*tree)->count * classes;
  fst_codec_size(codec, &classes, FST_TREE_MAX_CLASSES);
  fst_codec_count(codec, &cells);
  if (codec->loading)
    *tree = fst_codec_require(codec, classes > 0 && cells % classes == 0)
                ? fst_tree_new(columns, classes, cells / classes)
                : NULL;
  if (!fst_codec_allocated(codec, *tree))
    return;
  for (size_t at = 0; at < (*tree)->count; at++) {
    fst_tree_node *node = &(*tree)->nodes[at];
    FST_CODEC(codec, node->column);
    FST_CODEC(codec, node->low);
    FST_CODEC(codec, node->high);
    FST_CODEC(codec, node->threshold);
  }
  FST_CODEC_ARRAY(codec, (*tree)->weights, cells);
  if (codec->loading)
    fst_codec_require(codec, fst_tree_valid(*tree));
}

static size_t count_below(const fst_tree *tree, size_t at) {
  if (fst_tree_is_leaf(tree, at))
    return 1;
  return 1 + count_below(tree, tree->nodes[at].low) +
         count_below(tree, tree->nodes[at].high);
}

static size_t append_branch(fst_tree *copy, const fst_tree *tree, size_t at) {
  size_t place = copy->count++;
  memcpy(fst_tree_weights(copy, place), fst_tree_weights(tree, at),
         tree->classes * sizeof *tree->weights);
  if (!fst_tree_is_leaf(tree, at)) {
    fst_tree_node node = tree->nodes[at];
    node.low = append_branch(copy, tree, node.low);
    node.high = append_branch(copy, tree, node.high);
    copy->nodes[place] = node;
  }
  return place;
}

fst_tree *fst_tree_compact(const fst_tree *tree) {
  fst_tree *copy =
      fst_tree_new(tree->columns, tree->classes, count_below(tree, 0));
  if (!copy)
    return NULL;
  copy->count = 0;
  append_branch(copy, tree, 0);
  return copy;
}

double fst_tree_sum(const double *weights, size_t classes) {
  double sum = 0;
  for (size_t label = 0; label < classes; label++)
    sum += weights[label];
  return sum;
}

static size_t heaviest(const double *weights, size_t classes) {
  size_t best = 0;
  for (size_t label = 1; label < classes; label++)
    if (weights[label] > weights[best])
      best = label;
  return best;
}

double fst_tree_minority(const double *weights, size_t classes) {
  return fst_tree_sum(weights, classes) - weights[heaviest(weights, classes)];
}

double fst_tree_weight(const fst_tree *tree, size_t node) {
  return fst_tree_sum(fst_tree_weights(tree, node), tree->classes);
}

size_t fst_tree_majority(const fst_tree *tree, size_t node) {
  return heaviest(fst_tree_weights(tree, node), tree->classes);
}

double fst_tree_errors(const fst_tree *tree, size_t node) {
  return fst_tree_minority(fst_tree_weights(tree, node), tree->classes);
}

/* Goes down from `at` to a leaf, or to a test whose value is missing. */
static size_t descend(const fst_tree *tree, size_t at, const float *row) {
  while (!fst_tree_is_leaf(tree, at) && !isnan(row[tree->nodes[at].column])) {
    const fst_tree_node *node = &tree->nodes[at];
    at = row[node->column] <= node->threshold ? node->low : node->high;
  }
  return at;
}

static double low_share(const fst_tree *tree, size_t at) {
  double low = fst_tree_weight(tree, tree->nodes[at].low);
  double both = low + fst_tree_weight(tree, tree->nodes[at].high);
  return both > 0 ? low / both : 0.5;
}

static void add_leaves(const fst_tree *tree, size_t at, const float *row,
                       double prior, double share, double *probabilities) {
  at = descend(tree, at, row);
  if (!fst_tree_is_leaf(tree, at)) {
    double low = share * low_share(tree, at);
    add_leaves(tree, tree->nodes[at].low, row, prior, low, probabilities);
    add_leaves(tree, tree->nodes[at].high, row, prior, share - low,
               probabilities);
    return;
  }
  double weight = fst_tree_weight(tree, at);
  if (weight <= 0)
    prior = 1;
  for (size_t label = 0; label < tree->classes; label++)
    probabilities[label] +=
        share * ((fst_tree_weights(tree, at)[label] + prior) /
                 (weight + prior * tree->classes));
}

void fst_tree_probabilities(const fst_tree *tree, const float *row,
                            double prior, double *probabilities) {
  memset(probabilities, 0, tree->classes * sizeof *probabilities);
  add_leaves(tree, 0, row, prior, 1, probabilities);
}

size_t fst_tree_classify(const fst_tree *tree, const float *row) {
  size_t at = descend(tree, 0, row);
  if (fst_tree_is_leaf(tree, at))
    return fst_tree_majority(tree, at);
  double probabilities[FST_TREE_MAX_CLASSES];
  fst_tree_probabilities(tree, row, 0, probabilities);
  return heaviest(probabilities, tree->classes);
}

size_t fst_tree_leaf(const fst_tree *tree, const float *row) {
  size_t at = descend(tree, 0, row);
  while (!fst_tree_is_leaf(tree, at)) {
    const fst_tree_node *node = &tree->nodes[at];
    at =
        descend(tree, low_share(tree, at) >= 0.5 ? node->low : node->high, row);
  }
  return at;
}
