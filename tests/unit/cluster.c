#include "tests/unit/check.h"

#include "core/base/random.h"
#include "core/learn/cluster/agreement.h"
#include "core/learn/cluster/embedding.h"
#include "core/learn/cluster/kmeans.h"

enum { ROWS = 300, COLUMNS = 8 };

/* Rows in a space of that many dimensions, which lies askew in the columns. */
static fst_matrix flat_cloud(float *values, size_t dimensions) {
  fst_random random = {dimensions};
  double axes[COLUMNS][COLUMNS];
  for (size_t d = 0; d < dimensions; d++)
    for (size_t c = 0; c < COLUMNS; c++)
      axes[d][c] = fst_random_normal(&random);
  fst_matrix data = {ROWS, COLUMNS, NULL};
  data.values = values;
  for (size_t row = 0; row < ROWS; row++)
    for (size_t d = 0; d < dimensions; d++) {
      double along = fst_random_normal(&random);
      for (size_t c = 0; c < COLUMNS; c++)
        fst_matrix_row(&data, row)[c] += along * axes[d][c];
    }
  return data;
}

/* Fits on the first `fitted` rows, and judges the places of all. */
static void map_errors(const fst_matrix *data, size_t fitted,
                       fst_map_error minimised, double *errors) {
  fst_embedding *map = fst_embedding_new(
      &(fst_matrix){fitted, COLUMNS, data->values}, minimised, 1);
  require(map);
  fst_point points[ROWS];
  for (size_t row = 0; row < ROWS; row++)
    points[row] = fst_embedding_place(map, fst_matrix_row(data, row));
  fst_embedding_errors(data, points, errors);
  fst_embedding_free(map);
}

TEST(three_dimensions_map_with_little_loss_also_for_new_rows) {
  float values[ROWS * COLUMNS] = {0};
  fst_matrix data = flat_cloud(values, 3);
  for (fst_map_error kind = 0; kind < FST_MAP_ERROR_COUNT; kind++) {
    double errors[FST_MAP_ERROR_COUNT];
    map_errors(&data, ROWS / 2, kind, errors);
    assert_near(errors[FST_SAMMON_ERROR], 0, 0.002);
    assert_near(errors[FST_S_STRESS], 0, 0.06);
  }
}

TEST(each_error_is_least_when_it_is_the_one_minimised) {
  float values[ROWS * COLUMNS] = {0};
  fst_matrix data = flat_cloud(values, COLUMNS);
  double errors[FST_MAP_ERROR_COUNT][FST_MAP_ERROR_COUNT];
  for (fst_map_error kind = 0; kind < FST_MAP_ERROR_COUNT; kind++)
    map_errors(&data, ROWS, kind, errors[kind]);
  for (size_t kind = 0; kind < FST_MAP_ERROR_COUNT; kind++)
    for (size_t other = 0; other < FST_MAP_ERROR_COUNT; other++)
      assert_true(errors[kind][kind] <= errors[other][kind]);
}

TEST(missing_values_bend_the_map_little) {
  float values[ROWS * COLUMNS] = {0};
  fst_matrix data = flat_cloud(values, 2);
  for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i += 7)
    values[i] = NAN;
  for (size_t c = 0; c < COLUMNS; c++)
    values[c] = NAN;
  double errors[FST_MAP_ERROR_COUNT];
  map_errors(&data, ROWS, FST_SAMMON_ERROR, errors);
  assert_near(errors[FST_SAMMON_ERROR], 0, 0.06);
}

TEST(errors_follow_the_papers_formulas) {
  /* The distances 1, 2 and 3 become 2, 2 and 4. */
  fst_matrix data = {3, 1, (float[]){0, 1, 3}};
  fst_point points[] = {{{0}}, {{2}}, {{4}}};
  double errors[FST_MAP_ERROR_COUNT];
  fst_embedding_errors(&data, points, errors);
  assert_near(errors[FST_SAMMON_ERROR], (1 + 1.0 / 3) / 6, 1e-12);
  assert_near(errors[FST_S_STRESS], sqrt((9.0 + 49) / (1 + 16 + 81)), 1e-12);
  assert_near(errors[FST_QUADRATIC_LOSS], 2.0 / 14, 1e-12);
}

TEST(kmeans_recovers_planted_centres) {
  fst_random random = {1};
  float values[ROWS], found[3];
  for (size_t row = 0; row < ROWS; row++)
    values[row] = 10.0 * (double)(row % 3) + fst_random_normal(&random);
  fst_matrix centres = {3, 1, found};
  assert_int_equal(fst_kmeans_fit(&(fst_matrix){ROWS, 1, values}, 1, &centres),
                   0);
  for (size_t i = 0; i < 3; i++) {
    fst_membership in = fst_kmeans_assign(&centres, &(float){10.0F * i});
    assert_near(found[in.centre], 10.0 * i, 0.4);
    assert_near(in.margin, 5, 0.4);
  }
}

TEST(agreement_equals_a_count_of_all_pairs) {
  fst_random random = {1};
  uint8_t predicted[ROWS], observed[ROWS];
  for (size_t i = 0; i < ROWS; i++) {
    observed[i] = fst_random_below(&random, 4);
    predicted[i] = i % 3 ? 5U - observed[i] : fst_random_below(&random, 6);
  }
  double pairs[2][2] = {{0}};
  for (size_t i = 0; i < ROWS; i++)
    for (size_t j = 0; j < i; j++)
      pairs[predicted[i] == predicted[j]][observed[i] == observed[j]] +=
          observed[i] && observed[j];
  fst_confusion confusion = fst_confusion_of(predicted, observed, ROWS);
  fst_agreement got = fst_agreement_of(&confusion);
  double agreed = pairs[0][0] + pairs[1][1], both = pairs[1][1];
  assert_near(got.rand, agreed / (agreed + pairs[0][1] + pairs[1][0]), 1e-12);
  assert_near(got.fowlkes_mallows,
              both / sqrt((both + pairs[0][1]) * (both + pairs[1][0])), 1e-12);
  confusion = (fst_confusion){{{0, 5, 1}, {0, 2, 0}, {0, 0, 2}}};
  assert_near(fst_agreement_of(&confusion).s, (5 + 2 + 2 + 5 + 2) / 20.0,
              1e-12);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(three_dimensions_map_with_little_loss_also_for_new_rows),
      cmocka_unit_test(each_error_is_least_when_it_is_the_one_minimised),
      cmocka_unit_test(missing_values_bend_the_map_little),
      cmocka_unit_test(errors_follow_the_papers_formulas),
      cmocka_unit_test(kmeans_recovers_planted_centres),
      cmocka_unit_test(agreement_equals_a_count_of_all_pairs)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
