/* C4.5 from end to end, and as a classifier of two classes. */
#include "core/base/array.h"
#include "core/learn/tree/steps.h"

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
