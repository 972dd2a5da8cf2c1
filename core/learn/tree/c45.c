/* C4.5 from end to end, and as a classifier of two classes. */
#include "core/learn/tree/c45.h"

#include "core/base/array.h"
#include "core/learn/folds.h"
#include "core/learn/tree/grow.h"
#include "core/learn/tree/prune.h"

#include <math.h>
#include <stdlib.h>

static size_t list_members(const fst_dataset *data, fst_member *members) {
  size_t count = 0;
  for (size_t row = 0; row < data->rows; row++) {
    double weight = fst_dataset_weight(data, row);
    if (weight > 0)
      members[count++] = (fst_member){weight, row, data->labels[row]};
  }
  return count;
}

static int grow_and_prune(fst_tree *tree, const fst_dataset *data,
                          fst_tree_options options) {
  if (options.confidence <= 0)
    options.confidence = 0.25;
  if (options.min_leaf <= 0)
    options.min_leaf = 2;
  fst_member *members = FST_ARRAY(fst_member, data->rows);
  if (!members)
    return -ENOMEM;
  size_t count = list_members(data, members);
  int status = fst_tree_grow(tree, data, &options, members, count);
  if (!status)
    status = fst_tree_prune(tree, data, &options, members, count);
  free(members);
  return status;
}

int fst_tree_train(const fst_dataset *data, const fst_tree_options *options,
                   fst_tree **tree) {
  fst_tree grown = {.columns = data->columns, .classes = data->classes};
  int status = grow_and_prune(&grown, data, *options);
  fst_tree *result = NULL;
  if (!status)
    result = options->max_leaves ? fst_tree_cap(&grown, options->max_leaves)
                                 : fst_tree_compact(&grown);
  free(grown.nodes);
  free(grown.weights);
  if (!result)
    return status ? status : -ENOMEM;
  *tree = result;
  return 0;
}

static int c45_train(const fst_dataset *data, const fst_training *training,
                     void **model) {
  fst_tree *tree = NULL;
  int status = fst_tree_train(
      data, &(fst_tree_options){.cancel = training->cancel}, &tree);
  if (!status)
    *model = tree;
  return status;
}

/* Laplace's rule keeps a small pure leaf from claiming certainty. */
static double c45_predict(const void *model, const float *row) {
  double probabilities[2];
  fst_tree_probabilities(model, row, 1, probabilities);
  return FST_MIN(probabilities[1], 1);
}

static void c45_codec(fst_codec *codec, void **model, size_t columns) {
  fst_tree *tree = codec->loading ? NULL : *model;
  fst_tree_codec(codec, &tree, columns);
  fst_codec_require(codec, tree && tree->classes == 2);
  *model = tree;
}

static void c45_free(void *model) { fst_tree_free(model); }

const fst_classifier fst_c45 = {
    .name = "c45",
    .train = c45_train,
    .predict = c45_predict,
    .codec = c45_codec,
    .free = c45_free,
};

/* The weight of the rows in `fold` that `tree` classifies rightly. */
static double weight_right(const fst_tree *tree, const fst_dataset *data,
                           const uint8_t *fold_of, size_t fold) {
  double right = 0;
  for (size_t row = 0; row < data->rows; row++)
    if (fold_of[row] == fold &&
        fst_tree_classify(tree, fst_dataset_row(data, row)) ==
            data->labels[row])
      right += fst_dataset_weight(data, row);
  return right;
}

/* Adds to `right` for each cap. `weights` has room for one a row. */
static int test_fold(const fst_dataset *data, const fst_tree_options *options,
                     const uint8_t *fold_of, size_t fold, float *weights,
                     double *right) {
  for (size_t row = 0; row < data->rows; row++)
    weights[row] = fold_of[row] == fold ? 0 : fst_dataset_weight(data, row);
  fst_dataset others = *data;
  others.weights = weights;
  fst_tree_options uncapped = *options;
  uncapped.max_leaves = 0;
  fst_tree *tree = NULL;
  int status = fst_tree_train(&others, &uncapped, &tree);
  if (status)
    return status;

  double weight = 0;
  for (size_t leaves = 1; !status && leaves <= options->max_leaves; leaves++) {
    fst_tree *capped = fst_tree_cap(tree, leaves);
    if (capped && fst_tree_leaves(capped) == leaves)
      weight = weight_right(capped, data, fold_of, fold);
    right[leaves - 1] += weight;
    status = !capped                          ? -ENOMEM
             : fst_cancelled(options->cancel) ? -ECANCELED
                                              : 0;
    fst_tree_free(capped);
  }
  fst_tree_free(tree);
  return status;
}

int fst_tree_cross_validate(const fst_dataset *data,
                            const fst_tree_options *options, size_t folds,
                            uint64_t seed, double *accuracy) {
  uint8_t *fold_of = fst_folds_deal(data, folds, seed);
  float *weights = FST_ARRAY(float, data->rows);
  double *right = FST_ARRAY(double, options->max_leaves);
  int status = fold_of && weights && right ? 0 : -ENOMEM;
  for (size_t fold = 0; !status && fold < folds; fold++)
    status = test_fold(data, options, fold_of, fold, weights, right);

  double total = 0;
  for (size_t row = 0; row < data->rows; row++)
    total += fst_dataset_weight(data, row);
  for (size_t i = 0; !status && i < options->max_leaves; i++)
    accuracy[i] = total > 0 ? right[i] / total : NAN;
  free(fold_of);
  free(weights);
  free(right);
  return status;
}
