/* Our answers against those of Weka and of libsvm's tools, which
 * tests/reference/classifiers/regenerate recorded. */
#include "core/base/stats.h"
#include "core/learn/tree/c45.h"
#include "tests/unit/examples.h"

#include <stdio.h>

enum { ANSWERS = 40 };

#define PRINTED 1e-6 /* the precision of the recorded answers */

static FILE *open_reference(const char *name, const char *ending) {
  const char *source = getenv("srcdir"); /* set by make check */
  char path[4096];
  snprintf(path, sizeof path, "%s/tests/reference/classifiers/%s.%s",
           source ? source : ".", name, ending);
  FILE *file = fopen(path, "r");
  require(file);
  return file;
}

static double next_number(FILE *file) {
  double number;
  require(fscanf(file, "%lf", &number) == 1);
  return number;
}

static examples read_examples(const char *name) {
  FILE *file = open_reference(name, "examples");
  size_t rows = next_number(file);
  size_t columns = next_number(file);
  examples set = examples_new(rows, columns, next_number(file));
  set.data.weights = set.weights;
  for (size_t row = 0; row < rows; row++) {
    set.weights[row] = next_number(file);
    set.labels[row] = next_number(file);
    for (size_t column = 0; column < columns; column++)
      set.values[row * columns + column] = next_number(file);
  }
  fclose(file);
  return set;
}

static void answer(const fst_classifier *kind, const char *input, double *ours,
                   double *theirs) {
  examples set = read_examples(input);
  void *model = trained(kind, &set.data);
  FILE *file = open_reference(kind->name, "answers");
  for (size_t row = 0; row < ANSWERS; row++) {
    ours[row] = kind->predict(model, fst_dataset_row(&set.data, row));
    theirs[row] = next_number(file);
  }
  fclose(file);
  kind->free(model);
  examples_free(&set);
}

static void check_answers(const fst_classifier *kind, const char *input,
                          double tolerance) {
  double ours[ANSWERS];
  double theirs[ANSWERS];
  answer(kind, input, ours, theirs);
  for (size_t row = 0; row < ANSWERS; row++)
    assert_near(ours[row], theirs[row], tolerance);
}

static void check_tree(const char *input, const char *answers,
                       fst_tree_options options) {
  examples set = read_examples(input);
  fst_tree *tree = NULL;
  require(!fst_tree_train(&set.data, &options, &tree));
  FILE *file = open_reference(answers, "answers");
  assert_int_equal(fst_tree_leaves(tree), next_number(file));
  for (size_t row = 0; row < ANSWERS; row++) {
    double chances[FST_TREE_MAX_CLASSES];
    fst_tree_probabilities(tree, fst_dataset_row(&set.data, row), 0, chances);
    for (size_t label = 1; label < tree->classes; label++)
      assert_near(chances[label], next_number(file), PRINTED);
  }
  fclose(file);
  fst_tree_free(tree);
  examples_free(&set);
}

TEST(naive_bayes_is_wekas) {
  check_answers(&fst_naive_bayes, "levels", PRINTED);
}

TEST(tan_is_wekas) { check_answers(&fst_tan, "heavy", 1e-4); }

TEST(aode_is_wekas) { check_answers(&fst_aode, "levels", PRINTED); }

TEST(c45_is_j48) {
  check_tree("levels", "c45-levels", (fst_tree_options){0});
  check_tree("values", "c45-values", (fst_tree_options){0});
  check_tree("classes", "c45-classes", (fst_tree_options){0});
  check_tree("classes", "c45-pruned",
             (fst_tree_options){.confidence = 0.02, .min_leaf = 5});
}

/* The two sigmoids come from different folds. The machines under them are the
 * same if one side's log odds are a linear function of the other's. */
TEST(svm_is_libsvms) {
  double ours[ANSWERS];
  double theirs[ANSWERS];
  answer(&fst_svm, "values", ours, theirs);
  fst_moments moments[2] = {{0}};
  for (size_t row = 0; row < ANSWERS; row++) {
    assert_near(ours[row], theirs[row], 0.05);
    ours[row] = log(ours[row] / (1 - ours[row]));
    theirs[row] = log(theirs[row] / (1 - theirs[row]));
    fst_moments_add(&moments[0], ours[row]);
    fst_moments_add(&moments[1], theirs[row]);
  }
  for (size_t row = 0; row < ANSWERS; row++)
    assert_near(
        (ours[row] - moments[0].mean) / fst_moments_deviation(&moments[0]),
        (theirs[row] - moments[1].mean) / fst_moments_deviation(&moments[1]),
        0.005);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(naive_bayes_is_wekas), cmocka_unit_test(tan_is_wekas),
      cmocka_unit_test(aode_is_wekas),        cmocka_unit_test(c45_is_j48),
      cmocka_unit_test(svm_is_libsvms),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
