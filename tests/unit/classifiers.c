/* What classifier.h promises of every kind, and what sets some kinds apart. */
#include "core/learn/bayes/bins.h"
#include "tests/unit/examples.h"

#include <float.h>
#include <string.h>

static const fst_classifier *const KINDS[] = {
    &fst_naive_bayes, &fst_tan, &fst_aode, &fst_fbn, &fst_c45, &fst_svm};

static void check_probabilities(const fst_classifier *kind, const void *model,
                                const fst_dataset *data) {
  for (size_t row = 0; row < data->rows; row++)
    assert_near(kind->predict(model, fst_dataset_row(data, row)), 0.5, 0.5);
}

static void check_same(const fst_classifier *kind, const void *one,
                       const void *other, const fst_dataset *data,
                       double tolerance) {
  for (size_t row = 0; row < data->rows; row++)
    assert_near(kind->predict(one, fst_dataset_row(data, row)),
                kind->predict(other, fst_dataset_row(data, row)), tolerance);
}

static fst_codec saved(const fst_classifier *kind, void *model,
                       size_t columns) {
  fst_codec saver = fst_codec_saver();
  kind->codec(&saver, &model, columns);
  require(!saver.status);
  return saver;
}

TEST(learns_despite_missing_values_and_scales) {
  examples past = examples_shifted(600, 4, 0.2, 1);
  examples future = examples_shifted(600, 4, 0.2, 2);
  for (size_t k = 0; k < FST_COUNT(KINDS); k++) {
    assert_near(accuracy_on(KINDS[k], &past.data, &future.data), 0.95, 0.06);
  }
  examples_free(&past);
  examples_free(&future);
}

TEST(copes_with_few_rows_and_odd_columns) {
  const float odd[] = {NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX,
                       0,   -0.0F,    FLT_MIN,   1,       2};
  for (uint64_t seed = 0; seed < 60; seed++) {
    fst_random random = {seed};
    examples set = examples_new(seed < 8 ? seed / 2 : seed, seed % 5, 2);
    for (size_t row = 0; row < set.data.rows; row++) {
      set.labels[row] = seed % 3 == 2 ? row % 2 : seed % 3;
      set.weights[row] = fst_random_below(&random, 3) / 2.0F;
    }
    for (size_t i = 0; i < set.data.rows * set.data.columns; i++)
      set.values[i] = odd[fst_random_below(&random, 1 + seed % 11 % 10)];
    set.data.weights = seed % 2 ? set.weights : NULL;
    for (size_t k = 0; k < FST_COUNT(KINDS); k++) {
      void *model = trained(KINDS[k], &set.data);
      check_probabilities(KINDS[k], model, &set.data);
      fst_codec saver = saved(KINDS[k], model, set.data.columns);
      fst_codec loader = fst_codec_loader(saver.output, saver.position);
      void *loaded = NULL;
      KINDS[k]->codec(&loader, &loaded, set.data.columns);
      require(!loader.status && loader.position == saver.position);
      check_same(KINDS[k], model, loaded, &set.data, 0);
      KINDS[k]->free(model);
      KINDS[k]->free(loaded);
      free(saver.output);
    }
    examples_free(&set);
  }
}

TEST(columns_that_say_nothing_leave_the_base_rate) {
  examples set = examples_new(300, 40, 2);
  for (size_t i = 0; i < set.data.rows * set.data.columns; i++)
    set.values[i] = i % 2 ? NAN : 7;
  memset(set.labels, 1, 30);
  for (size_t k = 0; k < FST_COUNT(KINDS); k++) {
    void *model = trained(KINDS[k], &set.data);
    assert_near(KINDS[k]->predict(model, set.values), 0.1, 0.01);
    KINDS[k]->free(model);
  }
  examples_free(&set);
}

TEST(rows_without_weight_teach_nothing) {
  examples set = examples_shifted(400, 3, 0.1, 3);
  fst_dataset half = set.data;
  half.rows /= 2;
  memset(set.weights + half.rows, 0, half.rows * sizeof *set.weights);
  set.data.weights = set.weights;
  for (size_t k = 0; k < FST_COUNT(KINDS); k++) {
    void *plain = trained(KINDS[k], &half);
    void *weighted = trained(KINDS[k], &set.data);
    check_same(KINDS[k], plain, weighted, &set.data, 1e-9);
    KINDS[k]->free(plain);
    KINDS[k]->free(weighted);
  }
  examples_free(&set);
}

TEST(thousands_of_columns_do_not_underflow) {
  examples set = examples_shifted(60, 1500, 0, 4);
  assert_near(accuracy_on(&fst_naive_bayes, &set.data, &set.data), 1, 0);
  set.data.rows = 20;
  assert_near(accuracy_on(&fst_aode, &set.data, &set.data), 1, 0);
  examples_free(&set);
}

TEST(cancels) {
  examples set = examples_shifted(100, 3, 0, 5);
  fst_cancel cancel = {true};
  for (size_t k = 0; k < FST_COUNT(KINDS); k++) {
    void *model = NULL;
    fst_training training = {.bins = 5, .cancel = &cancel};
    assert_int_equal(KINDS[k]->train(&set.data, &training, &model), -ECANCELED);
    assert_null(model);
  }
  examples_free(&set);
}

/* Returns whether it loaded, and then it has to work. */
static bool try_loading(const fst_classifier *kind, const uint8_t *bytes,
                        size_t size, const fst_dataset *data) {
  fst_codec loader = fst_codec_loader(bytes, size);
  void *model = NULL;
  kind->codec(&loader, &model, data->columns);
  if (loader.status) {
    assert_int_equal(loader.status, -EBADMSG);
  } else {
    if (kind->update)
      kind->update(model, data->values, 1);
    check_probabilities(kind, model, data);
  }
  kind->free(model);
  return !loader.status;
}

TEST(damaged_models_are_refused_or_harmless) {
  examples set = examples_shifted(200, 3, 0.1, 6);
  for (size_t row = 0; row < set.data.rows; row++)
    set.values[3 * row + 2] = set.values[3 * row + 1];
  fst_dataset few = set.data;
  few.rows = 8;
  for (size_t k = 0; k < FST_COUNT(KINDS); k++) {
    void *model = trained(KINDS[k], &set.data);
    fst_codec saver = saved(KINDS[k], model, few.columns);
    assert_true(try_loading(KINDS[k], saver.output, saver.position, &few));
    for (size_t at = 0; at < saver.position; at++) {
      assert_false(try_loading(KINDS[k], saver.output, at, &few));
      uint8_t kept = saver.output[at];
      const uint8_t wrong[] = {0, kept + 1, 0x7f, 0xff};
      for (size_t i = 0; i < FST_COUNT(wrong); i++) {
        saver.output[at] = wrong[i];
        try_loading(KINDS[k], saver.output, saver.position, &few);
      }
      saver.output[at] = kept;
    }
    free(saver.output);
    KINDS[k]->free(model);
  }
  examples_free(&set);
}

/* The second half repeats the first, so the bins and the links stay. */
TEST(updates_equal_training) {
  examples set = examples_shifted(400, 4, 0.1, 7);
  fst_dataset half = set.data;
  half.rows /= 2;
  for (size_t i = 0; i < half.rows * half.columns; i++) {
    float value = set.values[i];
    set.values[i] = set.values[half.rows * half.columns + i] =
        isnan(value) ? NAN : value > 0;
  }
  memcpy(set.labels + half.rows, set.labels, half.rows);
  const fst_classifier *kinds[] = {&fst_naive_bayes, &fst_tan, &fst_aode};
  for (size_t i = 0; i < FST_COUNT(kinds); i++) {
    void *whole = trained(kinds[i], &set.data);
    void *updated = trained(kinds[i], &half);
    for (size_t row = 0; row < half.rows; row++)
      kinds[i]->update(updated, fst_dataset_row(&half, row), half.labels[row]);
    check_same(kinds[i], whole, updated, &half, 1e-12);
    kinds[i]->free(whole);
    kinds[i]->free(updated);
  }
  examples_free(&set);
}

/* Three signs. Every pair is distributed alike in both classes; only their
 * product tells the class, 82% of the time at best. */
static examples three_way(uint64_t seed) {
  examples set = examples_new(3000, 3, 2);
  fst_random random = {seed};
  for (size_t row = 0; row < set.data.rows; row++) {
    float *signs = set.values + 3 * row;
    set.labels[row] = fst_random_below(&random, 2);
    signs[0] = fst_random_below(&random, 2) ? 1 : -1;
    signs[1] = fst_random_below(&random, 2) ? 1 : -1;
    double chance = 0.5 + 0.09 * (signs[0] + signs[1]) +
                    (set.labels[row] ? 0.32 : -0.32) * signs[0] * signs[1];
    signs[2] = fst_random_uniform(&random) < chance ? 1 : -1;
  }
  return set;
}

TEST(fbn_finds_what_tan_cannot_express) {
  examples past = three_way(8);
  examples future = three_way(9);
  assert_near(accuracy_on(&fst_fbn, &past.data, &future.data), 0.82, 0.03);
  assert_near(accuracy_on(&fst_tan, &past.data, &future.data), 0.5, 0.1);
  examples_free(&past);
  examples_free(&future);
}

TEST(svm_repeats_and_leaves_rand_alone) {
  examples set = examples_shifted(200, 3, 0, 10);
  srand(1);
  int expected = rand();
  srand(1);
  void *first = trained(&fst_svm, &set.data);
  assert_int_equal(rand(), expected);
  void *second = trained(&fst_svm, &set.data);
  check_same(&fst_svm, first, second, &set.data, 0);
  fst_svm.free(first);
  fst_svm.free(second);
  examples_free(&set);
}

TEST(svm_stays_calibrated_on_a_sample_of_many_rows) {
  examples set = examples_shifted(20000, 2, 0, 11);
  void *model = trained(&fst_svm, &set.data);
  double excess = 0;
  for (size_t row = 0; row < 2000; row++)
    excess += fst_svm.predict(model, fst_dataset_row(&set.data, row)) -
              set.labels[row];
  assert_near(excess / 2000, 0, 0.015);
  fst_svm.free(model);
  examples_free(&set);
}

TEST(bins_share_rows_evenly_around_repeated_values) {
  enum { ROWS = 10000, COLUMNS = 4 };
  examples set = examples_new(ROWS, COLUMNS, 2);
  for (size_t row = 0; row < ROWS; row++) {
    float *values = set.values + row * COLUMNS;
    values[0] = row % 500;
    values[1] = row < 8000 ? 0 : row;
    values[2] = row < 9000 ? 1e6 : row;
    values[3] = row % 1000 ? NAN : row;
  }
  const double shares[COLUMNS][6] = {{0.2, 0.2, 0.2, 0.2, 0.2, 0},
                                     {0.8, 0.05, 0.05, 0.05, 0.05, 0},
                                     {0.1, 0.9},
                                     {2e-4, 2e-4, 2e-4, 2e-4, 2e-4, 0.999}};
  fst_bins *bins = fst_bins_fit(&set.data, 5);
  require(bins);
  uint8_t *levels = fst_bins_apply(bins, &set.data);
  require(levels);
  for (size_t column = 0; column < COLUMNS; column++) {
    double counts[6] = {0};
    for (size_t row = 0; row < ROWS; row++) {
      size_t level = levels[column * ROWS + row];
      require(level == fst_bins_level(&bins[column],
                                      set.values[row * COLUMNS + column]));
      counts[level]++;
    }
    for (size_t level = 0; level < 6; level++)
      assert_near(counts[level] / ROWS, shares[column][level],
                  shares[column][level] / 20);
  }
  free(levels);
  free(bins);
  examples_free(&set);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(learns_despite_missing_values_and_scales),
      cmocka_unit_test(copes_with_few_rows_and_odd_columns),
      cmocka_unit_test(columns_that_say_nothing_leave_the_base_rate),
      cmocka_unit_test(rows_without_weight_teach_nothing),
      cmocka_unit_test(thousands_of_columns_do_not_underflow),
      cmocka_unit_test(cancels),
      cmocka_unit_test(damaged_models_are_refused_or_harmless),
      cmocka_unit_test(updates_equal_training),
      cmocka_unit_test(fbn_finds_what_tan_cannot_express),
      cmocka_unit_test(svm_repeats_and_leaves_rand_alone),
      cmocka_unit_test(svm_stays_calibrated_on_a_sample_of_many_rows),
      cmocka_unit_test(bins_share_rows_evenly_around_repeated_values),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
