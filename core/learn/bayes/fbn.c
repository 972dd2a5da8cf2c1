/* The full Bayesian network classifier (Su and Zhang, ICML 2006). Each class
 * has a network in which a column depends on all those before it, in an order
 * by mutual information. A decision tree over those parents is the column's
 * table of probabilities, and it splits only on dependences that pay their
 * description length.
 *
 * Departures: a node's estimate leans toward its parent node's rather than
 * toward the uniform one; a row with a missing value stops at the node that
 * tests it; a tree's depth and its choice of parents are bounded. */
#include "core/base/array.h"
#include "core/learn/bayes/joint.h"
#include "core/learn/bayes/product.h"
#include "core/learn/sort.h"

#include <stdlib.h>

enum { MAX_DEPTH = 8, MAX_PARENTS = 32 };

#define LEAST_CHANCE 1e-30F

typedef struct {
  uint32_t parent;   /* the column tested */
  uint32_t children; /* the first of one for each of its levels; 0 in a leaf */
  float chances[FST_MAX_BINS];
} node;

typedef struct {
  size_t columns;
  fst_bins *bins;
  double classes[2];
  node *nodes; /* first the roots, at class x columns + column */
  size_t count, capacity;
} fbn;

/* Grows the trees of one class. */
typedef struct {
  fbn *model;
  fst_binned binned;
  const fst_cancel *cancel;
  size_t label;
  uint32_t *rows;     /* the class's */
  size_t count;       /* of those */
  fst_keyed *order;   /* the columns, parents first; then as many spare */
  fst_keyed *parents; /* of `child`, strongest first; then as many spare */
  size_t parent_count;
  size_t child;
} grower;

/* The mutual information of two columns over some rows (NULL: all), times their
 * weight, or 0 if it is under the paper's threshold. */
static double dependence(const grower *g, size_t a, size_t b,
                         const uint32_t *rows, size_t count) {
  fst_joint joint;
  fst_joint_count(&joint, &g->binned, a, b, rows, count);
  fst_dependence found = fst_joint_dependence(&joint, g->label);
  double cost =
      log(fmax(found.weight, 2)) / 2 * joint.levels[0] * joint.levels[1];
  return found.nats > cost ? found.nats : 0;
}

static void estimate(const grower *g, node *at, const node *above,
                     const uint32_t *rows, size_t count) {
  size_t levels = g->model->bins[g->child].levels;
  const uint8_t *column = fst_binned_column(&g->binned, g->child);
  double weights[FST_MAX_BINS + 1] = {0};
  for (size_t i = 0; i < count; i++)
    weights[column[rows[i]]] += fst_dataset_weight(g->binned.data, rows[i]);
  double total = levels;
  for (size_t level = 0; level < levels; level++)
    total += weights[level];
  for (size_t level = 0; level < levels; level++) {
    double prior = above ? above->chances[level] * levels : 1;
    at->chances[level] = fmin((weights[level] + prior) / total, 1);
  }
}

/* Moves the rows at one level of a column to the front, and counts them. */
static size_t gather(const uint8_t *column, size_t level, uint32_t *rows,
                     size_t count) {
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t row = rows[i];
    rows[i] = rows[found];
    rows[found] = row;
    found += column[row] == level;
  }
  return found;
}

/* Splits a node on the first parent from `next` on that matters among its
 * rows. Those passed over are not tried again below. */
static int split(grower *g, size_t at, size_t next, size_t depth,
                 uint32_t *rows, size_t count) {
  fbn *model = g->model;
  if (fst_cancelled(g->cancel))
    return -ECANCELED;
  while (next < g->parent_count &&
         dependence(g, g->parents[next].row, g->child, rows, count) <= 0)
    next++;
  if (next == g->parent_count)
    return 0;

  size_t parent = g->parents[next].row;
  size_t first = model->count;
  size_t levels = model->bins[parent].levels;
  if (FST_RESERVE(model->nodes, model->capacity, first + levels))
    return -ENOMEM;
  model->count += levels;
  model->nodes[at].parent = parent;
  model->nodes[at].children = first;
  int status = 0;
  for (size_t level = 0; !status && level < levels; level++) {
    size_t found =
        gather(fst_binned_column(&g->binned, parent), level, rows, count);
    estimate(g, &model->nodes[first + level], &model->nodes[at], rows, found);
    if (depth + 1 < MAX_DEPTH)
      status = split(g, first + level, next + 1, depth + 1, rows, found);
    rows += found;
    count -= found;
  }
  return status;
}

/* Columns that depend most on the others come first. */
static int order_columns(grower *g) {
  size_t columns = g->model->columns;
  for (size_t a = 0; a < columns; a++) {
    if (fst_cancelled(g->cancel))
      return -ECANCELED;
    g->order[a] = (fst_keyed){0, a};
    for (size_t b = 0; b < a; b++) {
      double nats = dependence(g, a, b, NULL, 0);
      g->order[a].value -= nats;
      g->order[b].value -= nats;
    }
  }
  fst_sort_keyed(g->order, g->order + columns, columns);
  return 0;
}

static int grow_tree(grower *g, size_t place) {
  g->child = g->order[place].row;
  for (size_t i = 0; i < place; i++) {
    fst_joint joint;
    fst_joint_count(&joint, &g->binned, g->order[i].row, g->child, NULL, 0);
    g->parents[i] = (fst_keyed){-fst_joint_dependence(&joint, g->label).nats,
                                g->order[i].row};
  }
  fst_sort_keyed(g->parents, g->parents + place, place);
  g->parent_count = FST_MIN(place, MAX_PARENTS);
  size_t root = g->label * g->model->columns + g->child;
  estimate(g, &g->model->nodes[root], NULL, g->rows, g->count);
  return split(g, root, 0, 0, g->rows, g->count);
}

static int grow_class(grower *g) {
  const fst_dataset *data = g->binned.data;
  g->count = 0;
  for (size_t row = 0; row < data->rows; row++)
    if (data->labels[row] == g->label) {
      g->rows[g->count++] = row;
      g->model->classes[g->label] += fst_dataset_weight(data, row);
    }
  int status = order_columns(g);
  for (size_t place = 0; !status && place < data->columns; place++)
    status = grow_tree(g, place);
  return status;
}

static int fit(fbn *model, const fst_dataset *data,
               const fst_training *training) {
  model->columns = data->columns;
  model->count = model->capacity = 2 * data->columns;
  model->nodes = FST_ARRAY(node, model->count);
  model->bins = fst_bins_fit(data, training->bins);
  if (!model->nodes || !model->bins)
    return -ENOMEM;

  grower g = {.model = model,
              .cancel = training->cancel,
              .rows = FST_ARRAY(uint32_t, data->rows),
              .order = FST_ARRAY(fst_keyed, 2 * data->columns),
              .parents = FST_ARRAY(fst_keyed, 2 * data->columns)};
  int status = fst_binned_init(&g.binned, data, model->bins);
  if (!g.rows || !g.order || !g.parents)
    status = -ENOMEM;
  for (; !status && g.label < 2; g.label++)
    status = grow_class(&g);
  fst_binned_release(&g.binned);
  free(g.rows);
  free(g.order);
  free(g.parents);
  return status;
}

static void fbn_free(void *opaque) {
  fbn *model = opaque;
  if (!model)
    return;
  free(model->bins);
  free(model->nodes);
  free(model);
}

static int fbn_train(const fst_dataset *data, const fst_training *training,
                     void **result) {
  fbn *model = FST_ARRAY(fbn, 1);
  int status = model ? fit(model, data, training) : -ENOMEM;
  if (status)
    fbn_free(model);
  else
    *result = model;
  return status;
}

static const node *descend(const fbn *model, size_t root, const float *row) {
  const node *at = &model->nodes[root];
  while (at->children && !isnan(row[at->parent]))
    at = &model->nodes[at->children + fst_bins_level(&model->bins[at->parent],
                                                     row[at->parent])];
  return at;
}

static double fbn_predict(const void *opaque, const float *row) {
  const fbn *model = opaque;
  fst_product classes[2] = {{model->classes[0] + 1, 0},
                            {model->classes[1] + 1, 0}};
  for (size_t column = 0; column < model->columns; column++) {
    if (isnan(row[column]))
      continue;
    size_t level = fst_bins_level(&model->bins[column], row[column]);
    for (size_t label = 0; label < 2; label++) {
      const node *at = descend(model, label * model->columns + column, row);
      fst_product_times(&classes[label],
                        fmaxf(at->chances[level], LEAST_CHANCE));
    }
  }
  return fst_product_posterior(classes);
}

static void node_codec(fst_codec *codec, const fbn *model, size_t index,
                       size_t levels) {
  node *at = &model->nodes[index];
  FST_CODEC(codec, at->parent);
  FST_CODEC(codec, at->children);
  FST_CODEC_ARRAY(codec, at->chances, levels);
  for (size_t level = 0; level < levels; level++)
    fst_codec_require(codec, at->chances[level] <= 1);
  if (at->children)
    fst_codec_require(codec, at->children > index &&
                                 at->children < model->count &&
                                 at->parent < model->columns &&
                                 model->bins[at->parent].levels <=
                                     model->count - at->children);
}

static void fbn_codec(fst_codec *codec, void **opaque, size_t columns) {
  if (codec->loading)
    *opaque = FST_ARRAY(fbn, 1);
  fbn *model = *opaque;
  if (!fst_codec_allocated(codec, model))
    return;
  fst_bins_codec(codec, &model->bins, columns);
  for (size_t label = 0; label < 2; label++) {
    FST_CODEC(codec, model->classes[label]);
    fst_codec_require(codec, model->classes[label] >= 0 &&
                                 model->classes[label] < 1e50);
  }
  fst_codec_count(codec, &model->count);
  if (!fst_codec_require(codec, model->count >= 2 * columns))
    return;
  if (codec->loading) {
    model->columns = columns;
    model->nodes = FST_ARRAY(node, model->count);
  }
  size_t levels = fst_bins_most_levels(model->bins, columns);
  for (size_t i = 0;
       fst_codec_allocated(codec, model->nodes) && i < model->count; i++)
    node_codec(codec, model, i, levels);
}

const fst_classifier fst_fbn = {
    .name = "fbn",
    .train = fbn_train,
    .predict = fbn_predict,
    .codec = fbn_codec,
    .free = fbn_free,
};
