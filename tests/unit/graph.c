#include "cli/graph/canvas.h"
#include "core/base/array.h"
#include "core/base/random.h"
#include "tests/unit/check.h"

#include <rrd.h>
#include <stdio.h>
#include <unistd.h>

enum { START = 1700000000, STEP = 10, STEPS = 3000, FINE_ROWS = 500 };

/* 500 steps as they came, and everything in rows of 100 steps. */
static void record(char *path, double values[STEPS]) {
  close(mkstemp(path));
  const char *layout[] = {"DS:value:GAUGE:20:U:U", "RRA:AVERAGE:0.1:100:50",
                          "RRA:MIN:0.1:100:50",    "RRA:MAX:0.1:100:50",
                          "RRA:LAST:0.1:1:5000",   "RRA:AVERAGE:0.1:1:500"};
  assert_int_equal(rrd_create_r(path, STEP, START, FST_COUNT(layout), layout),
                   0);
  fst_random random = {1};
  static char texts[STEPS][32];
  const char *updates[STEPS];
  for (int i = 0; i < STEPS; i++) {
    values[i] = fst_random_below(&random, 10000);
    snprintf(texts[i], sizeof *texts, "%d:%.0f", START + (i + 1) * STEP,
             values[i]);
    updates[i] = texts[i];
  }
  assert_int_equal(rrd_update_r(path, NULL, STEPS, updates), 0);
}

/* The mean that the file still knows for the second that begins at `time`. */
static double kept_mean(const double values[STEPS], int64_t time) {
  int64_t step = (time - START) / STEP;
  if (step >= STEPS - FINE_ROWS)
    return values[step];
  double sum = 0;
  for (int64_t i = 0; i < 100; i++)
    sum += values[step - step % 100 + i];
  return sum / 100;
}

static void check_column(const graph_series *series, const graph_span *span,
                         const double values[STEPS], size_t i) {
  int64_t start = span->start + (int64_t)i * span->column;
  int64_t from = FST_MAX(FST_MAX(start, span->from), START);
  int64_t to =
      FST_MIN(FST_MIN(start + span->column, span->to), START + STEPS * STEP);
  assert_near(series->seconds.at[i], FST_MAX(to - from, 0), 0);
  if (from >= to) {
    assert_true(isnan(series->mean.at[i]) && isnan(series->most.at[i]));
    return;
  }
  double sum = 0;
  for (int64_t time = from; time < to; time++) {
    double value = values[(time - START) / STEP];
    assert_true(series->least.at[i] <= value && value <= series->most.at[i]);
    sum += kept_mean(values, time);
  }
  assert_near(series->mean.at[i], sum / (double)(to - from), 1e-6);
}

TEST(columns_hold_the_finest_rows_and_every_extreme) {
  char path[] = "/tmp/fleetstate-graph-XXXXXX";
  static double values[STEPS];
  record(path, values);
  fst_random random = {2};
  for (int trial = 0; trial < 40; trial++) {
    int64_t to = START + 33000 - (int64_t)fst_random_below(&random, 20000);
    int64_t length = llround(pow(50000, fst_random_uniform(&random)));
    size_t pixels = 1 + fst_random_below(&random, GRAPH_MOST_PIXELS);
    graph_span span = graph_span_make(to - length, to, pixels);
    assert_true(span.column * (int64_t)pixels >= length);
    assert_in_range(span.count, 1, pixels);
    static graph_series series;
    fst_error error;
    assert_int_equal(graph_series_read(&series, &span, path, "value", &error),
                     0);
    for (size_t i = 0; i < span.count; i++)
      check_column(&series, &span, values, i);
  }
  unlink(path);
}

TEST(a_long_range_has_the_latest_value_and_says_where_it_is_coarse) {
  char path[] = "/tmp/fleetstate-graph-XXXXXX";
  static double values[STEPS];
  record(path, values);
  graph_span span = graph_span_make(START - 9000, START + 40000, 900);
  static graph_series series;
  fst_error error;
  assert_int_equal(graph_series_read(&series, &span, path, NULL, &error), 0);
  assert_near(series.last, values[STEPS - 1], 0);
  assert_int_equal(series.first_time, START);
  assert_int_equal(series.last_time, START + STEPS * STEP);
  assert_int_equal(series.grain.coarsest, 100 * STEP);
  assert_true(graph_series_read(&series, &span, path, "mean", &error) < 0);
  assert_string_equal(error.message, "it has no data source \"mean\"");
  unlink(path);
}

TEST(an_axis_holds_its_range_without_much_to_spare) {
  fst_random random = {3};
  for (int trial = 0; trial < 2000; trial++) {
    double size = pow(10, 30 * fst_random_uniform(&random) - 12);
    double low = trial % 2 ? 0 : -size * fst_random_uniform(&random);
    double high = size * fst_random_uniform(&random);
    graph_axis axis = graph_axis_around(low, high, 0);
    assert_true(axis.low <= low && high <= graph_axis_top(axis) + 1e-8 * size);
    assert_true(axis.step * axis.steps <= 2.5 * (high - low));
  }
  const double odd[][2] = {{0, 0}, {NAN, NAN}, {-1e308, 1e308}, {0, 5e-324}};
  for (size_t i = 0; i < FST_COUNT(odd); i++)
    assert_near(graph_axis_top(graph_axis_around(odd[i][0], odd[i][1], 0)), 1,
                0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(columns_hold_the_finest_rows_and_every_extreme),
      cmocka_unit_test(
          a_long_range_has_the_latest_value_and_says_where_it_is_coarse),
      cmocka_unit_test(an_axis_holds_its_range_without_much_to_spare)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
