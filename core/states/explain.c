/* Section 4.2.2 of Montes and others. The tree is cut back as far as its
 * stratified ten-fold accuracy allows, and its thresholds are rounded to the
 * digits that matter, so that a rule is exactly what it says. */
#include "core/states/explain.h"

#include "core/base/array.h"
#include "core/base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FOLDS = 10, MOST_EXAMPLES = 4096 };

/* The accuracy that a simpler tree may give up. */
static const double tolerance = 0.003;
/* And one that tests only what operators know. */
static const double familiar_tolerance = 0.01;

typedef struct {
  fst_dataset data;
  float *values;
  uint8_t *labels;
} examples;

/* Numbers the clusters that are `wanted` by falling size. Returns how many. */
static size_t renumber(uint8_t *clusters, size_t rows,
                       const bool wanted[FST_SLOTS]) {
  size_t sizes[FST_SLOTS] = {0}, count = 0;
  uint8_t slots[FST_SLOTS] = {0};
  for (size_t row = 0; row < rows; row++)
    sizes[clusters[row]] += clusters[row] && wanted[clusters[row]];
  for (;;) {
    size_t largest = 0;
    for (size_t label = 1; label < FST_SLOTS; label++)
      if (sizes[label] > sizes[largest])
        largest = label;
    if (!largest)
      break;
    slots[largest] = ++count;
    sizes[largest] = 0;
  }
  for (size_t row = 0; row < rows; row++)
    clusters[row] = slots[clusters[row]];
  return count;
}

static void gather(examples *taught, const fst_matrix *raw,
                   const uint8_t *clusters, uint64_t seed) {
  size_t left = 0, columns = taught->data.columns;
  for (size_t row = 0; row < raw->rows; row++)
    left += clusters[row] > 0;
  fst_random random = {seed};
  size_t count = 0;
  for (size_t row = 0; row < raw->rows; row++)
    if (clusters[row] &&
        fst_random_below(&random, left--) < MOST_EXAMPLES - count) {
      memcpy(taught->values + count * columns, fst_matrix_row(raw, row),
             columns * sizeof(float));
      taught->labels[count++] = clusters[row];
    }
  taught->data.rows = count;
}

/* Marks the slots that some leaf stands for, and returns how many. */
static size_t find_explained(const fst_tree *tree, bool explained[FST_SLOTS]) {
  size_t count = 0;
  memset(explained, 0, FST_SLOTS * sizeof *explained);
  for (size_t node = 0; node < tree->count; node++)
    if (fst_tree_is_leaf(tree, node)) {
      count += !explained[fst_tree_majority(tree, node)];
      explained[fst_tree_majority(tree, node)] = true;
    }
  return count;
}

static int fit_tree(fst_state_model *model, const fst_dataset *data,
                    uint64_t seed, const fst_cancel *cancel) {
  fst_tree_options options = {.min_leaf = fmax(2, data->rows * 0.002),
                              .max_leaves = FST_MOST_LEAVES,
                              .cancel = cancel};
  double accuracy[FST_MOST_LEAVES], best = 0;
  int status = fst_tree_cross_validate(data, &options, FOLDS, seed, accuracy);
  if (status < 0)
    return status;
  for (size_t i = 0; i < FST_MOST_LEAVES; i++)
    best = fmax(best, accuracy[i]);
  options.max_leaves = model->state_count;
  while (options.max_leaves < FST_MOST_LEAVES &&
         accuracy[options.max_leaves - 1] < best - tolerance)
    options.max_leaves++;
  model->accuracy = accuracy[options.max_leaves - 1];
  return fst_tree_train(data, &options, &model->tree);
}

static int make_single_leaf(fst_state_model *model, size_t rows) {
  model->tree = fst_tree_new(0, 2, 1);
  if (!model->tree)
    return -ENOMEM;
  fst_tree_weights(model->tree, 0)[1] = rows;
  model->accuracy = 1;
  return 0;
}

static double round_digits(double value, int digits) {
  char text[40];
  snprintf(text, sizeof text, "%.*g", digits, value);
  return strtod(text, NULL);
}

static bool crosses_few(const fst_dataset *data, size_t column, double from,
                        double to) {
  size_t crossed = 0;
  for (size_t row = 0; row < data->rows; row++) {
    float value = data->values[row * data->columns + column];
    crossed += (value <= from) != (value <= to);
  }
  return crossed <= data->rows / 1000;
}

static void round_thresholds(fst_state_model *model, const fst_dataset *data) {
  for (size_t node = 0; node < model->tree->count; node++) {
    fst_tree_node *test = &model->tree->nodes[node];
    if (fst_tree_is_leaf(model->tree, node))
      continue;
    /* A float has no more than 7 digits, and 0 is the roundest of all. */
    for (int digits = 1; digits <= 7; digits++) {
      double rounded = digits > 1 ? round_digits(test->threshold, digits) : 0;
      if (digits == 7 ||
          (fabs(rounded - test->threshold) <=
               model->features[test->column].jitter / 2 &&
           crosses_few(data, test->column, test->threshold, rounded))) {
        test->threshold = rounded;
        break;
      }
    }
  }
}

/* Replaces the tree by one on the first `columns`, if that does as well and is
 * hardly longer. */
static int prefer_familiar(fst_state_model *model, const examples *taught,
                           size_t columns, uint64_t seed,
                           const fst_cancel *cancel) {
  bool strange = false, explained[FST_SLOTS];
  for (size_t f = columns; f < taught->data.columns; f++)
    strange |= fst_state_model_tests(model, f);
  if (!strange || !columns)
    return 0;
  fst_dataset data = taught->data;
  float *values = FST_ARRAY(float, data.rows *columns);
  if (!values)
    return -ENOMEM;
  for (size_t row = 0; row < data.rows; row++)
    memcpy(values + row * columns, data.values + row * data.columns,
           columns * sizeof *values);
  data.values = values;
  data.columns = columns;
  fst_tree *other = model->tree;
  double accuracy = model->accuracy;
  model->tree = NULL;
  int status = fit_tree(model, &data, seed, cancel);
  if (status < 0 || model->accuracy < accuracy - familiar_tolerance ||
      fst_tree_leaves(model->tree) > fst_tree_leaves(other) + 1 ||
      find_explained(model->tree, explained) < model->state_count) {
    FST_SWAP(model->tree, other);
    model->accuracy = accuracy;
  }
  fst_tree_free(other);
  free(values);
  return status;
}

static int teach(fst_state_model *model, examples *taught,
                 const fst_features *features, uint8_t *clusters, uint64_t seed,
                 const fst_cancel *cancel) {
  const fst_matrix *raw = &features->raw;
  bool explained[FST_SLOTS];
  memset(explained, true, sizeof explained);
  for (;;) {
    model->state_count = renumber(clusters, raw->rows, explained);
    if (model->state_count == 1)
      return make_single_leaf(model, raw->rows);
    gather(taught, raw, clusters, seed);
    taught->data.classes = model->state_count + 1;
    int status = fit_tree(model, &taught->data, seed, cancel);
    if (status < 0)
      return status;
    if (find_explained(model->tree, explained) == model->state_count) {
      status = prefer_familiar(model, taught, features->familiar, seed, cancel);
      round_thresholds(model, &taught->data);
      return status;
    }
    fst_tree_free(model->tree);
    model->tree = NULL;
  }
}

int fst_explain_clusters(fst_state_model *model, const fst_features *features,
                         uint8_t *clusters, uint64_t seed,
                         const fst_cancel *cancel) {
  size_t columns = features->usable.columns;
  examples taught = {.values = FST_ARRAY(float, MOST_EXAMPLES *columns),
                     .labels = FST_ARRAY(uint8_t, MOST_EXAMPLES)};
  taught.data = (fst_dataset){
      .columns = columns, .values = taught.values, .labels = taught.labels};
  int status = taught.values && taught.labels
                   ? teach(model, &taught, features, clusters, seed, cancel)
                   : -ENOMEM;
  free(taught.values);
  free(taught.labels);
  return status;
}
