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

/* How often the tree's answer changes from one step to the next. */
static size_t count_changes(const fst_tree *tree, const fst_matrix *raw) {
  size_t changes = 0, last = 0;
  for (size_t row = 0; row < raw->rows; row++) {
    size_t slot = fst_tree_classify(tree, fst_matrix_row(raw, row));
    changes += row && slot != last;
    last = slot;
  }
  return changes;
}

/* Replaces the tree by one without the `barred` columns, if that does as well
 * and is hardly longer. With `history`, it must also be steadier over that. */
static int prefer_without(fst_state_model *model, const examples *taught,
                          const bool *barred, const fst_matrix *history,
                          uint64_t seed, const fst_cancel *cancel) {
  fst_dataset data = taught->data;
  bool tested = false, left = false, explained[FST_SLOTS];
  for (size_t f = 0; f < data.columns; f++) {
    tested |= barred[f] && fst_state_model_tests(model, f);
    left |= !barred[f];
  }
  if (!tested || !left)
    return 0;
  float *values = FST_ARRAY(float, data.rows *data.columns);
  if (!values)
    return -ENOMEM;
  for (size_t i = 0; i < data.rows * data.columns; i++)
    values[i] = barred[i % data.columns] ? 0 : data.values[i];
  data.values = values;
  fst_tree *other = model->tree;
  double accuracy = model->accuracy;
  model->tree = NULL;
  int status = fit_tree(model, &data, seed, cancel);
  if (status < 0 || model->accuracy < accuracy - familiar_tolerance ||
      fst_tree_leaves(model->tree) > fst_tree_leaves(other) + 1 ||
      find_explained(model->tree, explained) < model->state_count ||
      (history &&
       count_changes(model->tree, history) >= count_changes(other, history))) {
    FST_SWAP(model->tree, other);
    model->accuracy = accuracy;
  }
  fst_tree_free(other);
  free(values);
  return status;
}

/* A role has few hosts, so its mean is noisy, and a rule on it may flicker in
 * the border steps that the tree was not taught. */
static int prefer_plain(fst_state_model *model, const examples *taught,
                        const fst_features *features, uint64_t seed,
                        const fst_cancel *cancel) {
  bool barred[FST_MOST_FEATURES] = {0};
  for (size_t f = 0; f < taught->data.columns; f++)
    barred[f] = f >= features->familiar;
  int status = prefer_without(model, taught, barred, NULL, seed, cancel);
  bool strange = false;
  for (size_t f = features->familiar; f < taught->data.columns; f++)
    strange |= fst_state_model_tests(model, f);
  for (size_t f = 0; f < taught->data.columns; f++)
    barred[f] = (barred[f] && !strange) ||
                strchr(model->features[f].metric, FST_ROLE_MARK);
  return status < 0 ? status
                    : prefer_without(model, taught, barred, &features->raw,
                                     seed, cancel);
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
      status = prefer_plain(model, taught, features, seed, cancel);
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
