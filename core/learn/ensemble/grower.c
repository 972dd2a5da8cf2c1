/* Histogram trees as in LightGBM (Ke and others, 2017): only the smaller child
 * is counted, and the larger one is what remains of the parent. Unlike there,
 * trees grow by depth, and a node's answer is smoothed toward its parent's. */
#include "core/learn/ensemble/grower.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const fst_fork always_left = {.threshold = UINT8_MAX};

static void scan_levels(fst_cut *best, const fst_sums *histogram, fst_fork fork,
                        const fst_cut_rules *rules) {
  double centre = rules->centre;
  double smoothing = rules->smoothing;
  double residual = rules->total[0] - centre * rules->total[1];
  double uncut = residual * residual / (rules->total[1] + smoothing);
  double most = rules->total[1] - rules->least_weight;
  double bar = best->gain + uncut;
  fst_sums left = {0, 0};
  for (size_t level = fork.shift; level < rules->levels; level++) {
    left += histogram[level];
    if (left[1] < rules->least_weight)
      continue;
    if (left[1] > most)
      break;
    double low = left[0] - centre * left[1];
    double high = residual - low;
    double low_weight = left[1] + smoothing;
    double high_weight = rules->total[1] - left[1] + smoothing;
    /* Multiplied out, as a division would cost as much as all the rest. */
    double merit = low * low * high_weight + high * high * low_weight;
    if (merit > bar * low_weight * high_weight) {
      bar = merit / (low_weight * high_weight) * (1 + 1e-9);
      fork.threshold = level - fork.shift;
      *best = (fst_cut){.gain = bar - uncut, .fork = fork, .left = left};
    }
  }
}

void fst_cut_improve(fst_cut *best, const fst_sums *histogram, size_t column,
                     const fst_cut_rules *rules) {
  double before = best->gain;
  scan_levels(best, histogram, (fst_fork){.column = column}, rules);
  if (histogram[0][1] > 1e-9) {
    scan_levels(best, histogram, (fst_fork){.column = column, .shift = 1},
                rules);
  } else if (best->gain > before && best->fork.threshold &&
             2 * best->left[1] < rules->total[1]) {
    /* No value was missing here. One that is, later, follows the majority. */
    best->fork.shift = 1;
    best->fork.threshold--;
  }
}

int fst_grower_start(fst_grower *grower, const fst_grid_rows *table,
                     const fst_tree_ensemble_plan *plan, uint64_t seed,
                     fst_tree_ensemble *ensemble) {
  size_t count = ceil(plan->column_share * table->columns);
  count = FST_MIN(table->columns, FST_MAX(count, 3));
  *grower = (fst_grower){
      .table = table,
      .plan = plan,
      .random = {seed},
      .rows = FST_ARRAY(uint32_t, table->rows),
      .sums = FST_ARRAY(fst_sums, table->rows),
      .spare_rows = FST_ARRAY(uint32_t, table->rows),
      .histograms = FST_ARRAY(fst_sums, plan->depth * count * table->levels),
      .column_count = count};
  for (size_t i = 0; i < table->columns; i++)
    grower->columns[i] = i;
  if (!grower->rows || !grower->sums || !grower->spare_rows ||
      !grower->histograms)
    return -ENOMEM;
  return fst_tree_ensemble_reserve(ensemble, plan->trees, plan->depth);
}

void fst_grower_release(fst_grower *grower) {
  free(grower->rows);
  free(grower->sums);
  free(grower->spare_rows);
  free(grower->histograms);
}

typedef struct {
  size_t index, depth;
  uint32_t *rows;
  size_t row_count;
  fst_sums total;
  double answer;
  fst_sums *histograms; /* its own to change */
} tree_node;

typedef struct {
  fst_grower *grower;
  fst_fork *forks;
  float *leaves;
  double scale;
} growing_tree;

static void count_rows(const fst_grower *grower, const tree_node *node) {
  const fst_grid_rows *table = grower->table;
  size_t levels = table->levels;
  size_t count = grower->column_count;
  memset(node->histograms, 0, count * levels * sizeof(fst_sums));
  for (size_t i = 0; i < node->row_count; i++) {
    const uint8_t *cells = table->cells + node->rows[i] * table->columns;
    fst_sums sums = grower->sums[node->rows[i]];
    fst_sums *histogram = node->histograms;
#pragma GCC unroll 4
    for (size_t j = 0; j < count; j++, histogram += levels)
      histogram[cells[grower->columns[j]]] += sums;
  }
}

/* Keeps the rows' order, and returns how many go left. */
static size_t partition(const fst_grower *grower, const tree_node *node,
                        fst_fork fork) {
  const fst_grid_rows *table = grower->table;
  size_t left = 0;
  size_t right = 0;
  for (size_t i = 0; i < node->row_count; i++) {
    uint32_t row = node->rows[i];
    bool goes = fst_fork_goes_right(fork, table->cells + row * table->columns);
    node->rows[left] = grower->spare_rows[right] = row;
    left += !goes;
    right += goes;
  }
  memcpy(node->rows + left, grower->spare_rows, right * sizeof *node->rows);
  return left;
}

static void make_leaf(const growing_tree *tree, const tree_node *node) {
  size_t index = node->index;
  size_t size = (size_t)1 << tree->grower->plan->depth;
  for (; index < size; index *= 2)
    tree->forks[index] = always_left;
  tree->leaves[index - size] = tree->scale * node->answer;
}

static double smoothed_answer(fst_sums sums, double parent, double smoothing) {
  return (sums[0] + smoothing * parent) / (sums[1] + smoothing);
}

/* A node tries about three columns at least. */
static bool skips_column(fst_grower *grower) {
  double share = grower->plan->skip_share;
  return share > 0 && fst_random_uniform(&grower->random) <
                          share * (1 - 3.0 / grower->column_count);
}

static fst_cut best_cut(fst_grower *grower, const tree_node *node) {
  fst_cut_rules rules = {.levels = grower->table->levels,
                         .total = node->total,
                         .centre = node->answer,
                         .smoothing = grower->plan->smoothing,
                         .least_weight = grower->plan->least_weight};
  fst_cut cut = {.gain = 1e-4};
  if (node->total[1] >= 2 * rules.least_weight)
    for (size_t i = 0; i < grower->column_count; i++)
      if (!skips_column(grower))
        fst_cut_improve(&cut, node->histograms + i * rules.levels,
                        grower->columns[i], &rules);
  return cut;
}

/* Shares out the rows and histograms; `first` is the smaller child. */
static void divide(const fst_grower *grower, const tree_node *node,
                   fst_fork fork, tree_node *children, size_t *first) {
  size_t size = grower->column_count * grower->table->levels;
  size_t left = partition(grower, node, fork);
  children[0].rows = node->rows;
  children[0].row_count = left;
  children[1].rows = node->rows + left;
  children[1].row_count = node->row_count - left;
  *first = 2 * left > node->row_count;
  children[!*first].histograms = node->histograms;
  children[*first].histograms = node->histograms + size;
  count_rows(grower, &children[*first]);
  for (size_t i = 0; i < size; i++)
    node->histograms[i] -= node->histograms[size + i];
}

static void grow(const growing_tree *tree, const tree_node *node) {
  const fst_tree_ensemble_plan *plan = tree->grower->plan;
  fst_cut cut = {0};
  if (node->depth < plan->depth)
    cut = best_cut(tree->grower, node);
  if (cut.left[1] <= 0) {
    make_leaf(tree, node);
    return;
  }
  tree->forks[node->index] = cut.fork;
  tree_node children[2];
  for (size_t side = 0; side < 2; side++) {
    fst_sums total = side ? node->total - cut.left : cut.left;
    children[side] = (tree_node){
        .index = 2 * node->index + side,
        .depth = node->depth + 1,
        .total = total,
        .histograms = node->histograms,
        .answer = smoothed_answer(total, node->answer, plan->smoothing)};
  }
  size_t first = 0;
  if (node->depth + 1 < plan->depth)
    divide(tree->grower, node, cut.fork, children, &first);
  /* The smaller child is done with its histograms before the larger one's
   * children need their place. */
  grow(tree, &children[first]);
  grow(tree, &children[!first]);
}

void fst_grower_add_tree(fst_grower *grower, double scale,
                         fst_tree_ensemble *ensemble) {
  if (grower->column_count < grower->table->columns)
    fst_random_shuffle(&grower->random, grower->columns,
                       grower->table->columns);
  tree_node root = {.index = 1,
                    .rows = grower->rows,
                    .row_count = grower->row_count,
                    .histograms = grower->histograms};
  count_rows(grower, &root);
  for (size_t level = 0; level < grower->table->levels; level++)
    root.total += root.histograms[level];
  root.answer = smoothed_answer(root.total, 0, grower->plan->smoothing);
  size_t offset = ensemble->trees++ << ensemble->depth;
  grow(&(growing_tree){grower, ensemble->forks + offset,
                       ensemble->leaves + offset, scale},
       &root);
}
