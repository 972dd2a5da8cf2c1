/* C4.5's leaf cap, cross-validation and limits. Growing and pruning are checked
 * against J48 in classifier_references.c. */
#include "core/learn/folds.h"
#include "core/learn/tree/c45.h"
#include "tests/unit/examples.h"

/* Four classes, one for each quadrant, with a share of the labels random. */
static examples quadrants(size_t rows, double noise, uint64_t seed) {
  examples set = examples_new(rows, 3, 4);
  fst_random random = {seed};
  for (size_t row = 0; row < rows; row++) {
    float *values = set.values + 3 * row;
    for (size_t column = 0; column < 3; column++)
      values[column] = fst_random_normal(&random);
    set.labels[row] = fst_random_uniform(&random) < noise
                          ? fst_random_below(&random, 4)
                          : (size_t)2 * (values[0] > 0) + (values[2] > 0);
  }
  return set;
}

static fst_tree *grown(const examples *set, fst_tree_options options) {
  fst_tree *tree = NULL;
  require(!fst_tree_train(&set->data, &options, &tree));
  assert_true(fst_tree_valid(tree));
  return tree;
}

static double errors_on(const fst_tree *tree, const fst_dataset *data) {
  double errors = 0;
  for (size_t row = 0; row < data->rows; row++)
    errors += fst_tree_classify(tree, fst_dataset_row(data, row)) !=
              data->labels[row];
  return errors;
}

/* By trying every way to share the leaves. */
static double fewest_errors(const fst_tree *tree, size_t at, size_t leaves) {
  double fewest = fst_tree_errors(tree, at);
  for (size_t low = 1; low < leaves && !fst_tree_is_leaf(tree, at); low++)
    fewest = fmin(fewest,
                  fewest_errors(tree, tree->nodes[at].low, low) +
                      fewest_errors(tree, tree->nodes[at].high, leaves - low));
  return fewest;
}

TEST(a_cap_keeps_the_most_accurate_subtree) {
  for (uint64_t seed = 0; seed < 10; seed++) {
    examples set = quadrants(300, 0.6, seed);
    fst_tree *tree = grown(&set, (fst_tree_options){.confidence = 0.5});
    for (size_t leaves = 1; leaves <= 9; leaves++) {
      fst_tree *capped = fst_tree_cap(tree, leaves);
      require(capped && fst_tree_valid(capped));
      size_t used = fst_tree_leaves(capped);
      double errors = errors_on(capped, &set.data);
      assert_in_range(used, 1, leaves);
      assert_near(errors, fewest_errors(tree, 0, leaves), 0);
      assert_true(used == 1 || errors < fewest_errors(tree, 0, used - 1));
      fst_tree_free(capped);
    }
    fst_tree_free(tree);
    examples_free(&set);
  }
}

TEST(cross_validation_scores_every_cap_on_unseen_rows) {
  examples set = quadrants(800, 0, 1);
  fst_tree_options options = {.max_leaves = 6};
  double accuracy[6];
  require(!fst_tree_cross_validate(&set.data, &options, 10, 1, accuracy));
  for (size_t leaves = 1; leaves <= 6; leaves++)
    assert_near(accuracy[leaves - 1], FST_MIN(leaves, 4) / 4.0, 0.04);
  examples_free(&set);

  set = quadrants(800, 1, 2);
  require(!fst_tree_cross_validate(&set.data, &options, 10, 1, accuracy));
  assert_near(accuracy[5], 0.25, 0.04);
  options.cancel = &(fst_cancel){true};
  assert_int_equal(
      fst_tree_cross_validate(&set.data, &options, 10, 1, accuracy),
      -ECANCELED);
  examples_free(&set);
}

TEST(folds_spread_each_class_evenly) {
  examples set = quadrants(203, 0, 3);
  uint8_t *fold_of = fst_folds_deal(&set.data, 10, 1);
  require(fold_of);
  double counts[4][10] = {{0}};
  double totals[4] = {0};
  for (size_t row = 0; row < set.data.rows; row++) {
    counts[set.labels[row]][fold_of[row]]++;
    totals[set.labels[row]]++;
  }
  for (size_t label = 0; label < 4; label++)
    for (size_t fold = 0; fold < 10; fold++)
      assert_near(counts[label][fold], totals[label] / 10, 0.95);
  free(fold_of);
  examples_free(&set);
}

TEST(stripes_stop_at_the_greatest_depth) {
  examples set = examples_new(6000, 1, 2);
  for (size_t row = 0; row < set.data.rows; row++) {
    set.values[row] = row;
    set.labels[row] = row / 30 % 2;
  }
  fst_tree *tree = grown(&set, (fst_tree_options){0});
  assert_in_range(fst_tree_leaves(tree), FST_TREE_MAX_DEPTH,
                  FST_TREE_MAX_DEPTH + 1);
  fst_tree_free(tree);
  examples_free(&set);
}

TEST(a_tree_is_built_from_parts_and_checked) {
  fst_tree *tree = fst_tree_new(2, 2, 3);
  require(tree);
  tree->nodes[0] = (fst_tree_node){1, 1, 2, 0.5};
  fst_tree_weights(tree, 1)[0] = 1;
  fst_tree_weights(tree, 2)[1] = 3;
  assert_true(fst_tree_valid(tree));
  assert_int_equal(fst_tree_classify(tree, (float[]){9, 0.5F}), 0);
  const float unknown[] = {0, NAN};
  double chances[2];
  fst_tree_probabilities(tree, unknown, 0, chances);
  assert_near(chances[1], 0.75, 1e-12);
  assert_int_equal(fst_tree_leaf(tree, unknown), 2);

  const fst_tree_node wrong[] = {{2, 1, 2, 0}, {1, 1, 1, 0},   {1, 1, 3, 0},
                                 {1, 1, 0, 0}, {1, 1, 2, NAN}, {0}};
  for (size_t i = 0; i < FST_COUNT(wrong); i++) {
    tree->nodes[0] = wrong[i];
    assert_false(fst_tree_valid(tree));
  }
  fst_tree_free(tree);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_cap_keeps_the_most_accurate_subtree),
      cmocka_unit_test(cross_validation_scores_every_cap_on_unseen_rows),
      cmocka_unit_test(folds_spread_each_class_evenly),
      cmocka_unit_test(stripes_stop_at_the_greatest_depth),
      cmocka_unit_test(a_tree_is_built_from_parts_and_checked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
