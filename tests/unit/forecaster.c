/* One series: what is a trend toward the limit, and what only looks like it. */
#include "tests/unit/check.h"

#include "core/base/random.h"
#include "core/forecast/forecaster.h"

#include <stdlib.h>

#define STEP (5 * FST_MINUTE)
#define LIMIT 95

enum { HOUR = FST_HOUR / STEP, DAY = 24 * HOUR };

typedef double shape(int step);

typedef struct {
  int crossing;    /* the first step past the limit, or 0 */
  int first_alarm; /* of the run of them that lasted until then, or 0 */
  int alarms;      /* steps, from the fourth day until a day before the end */
} story;

static fst_forecaster *restart(fst_forecaster *forecaster) {
  fst_codec saver = fst_codec_saver();
  fst_forecaster_codec(forecaster, &saver);
  fst_forecaster_free(forecaster);
  forecaster = fst_forecaster_new(STEP, 6 * FST_HOUR);
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  fst_forecaster_codec(forecaster, &loader);
  assert_int_equal(loader.status, 0);
  free(saver.output);
  return forecaster;
}

static story follow(shape *value_at) {
  story told = {0};
  while (told.crossing < 14 * DAY && value_at(told.crossing) <= LIMIT)
    told.crossing++;
  fst_forecaster *forecaster = fst_forecaster_new(STEP, 6 * FST_HOUR);
  for (int i = 0; i < told.crossing; i++) {
    forecaster = i % 100 ? forecaster : restart(forecaster);
    require(!fst_forecaster_add(forecaster, i * STEP, value_at(i)));
    bool alarm = fst_forecaster_look(forecaster, LIMIT).probability > 0.6;
    told.first_alarm = !alarm ? 0 : told.first_alarm ? told.first_alarm : i;
    told.alarms += alarm && i > 3 * DAY && i < told.crossing - DAY - 6 * HOUR;
  }
  fst_forecaster_free(forecaster);
  return told;
}

static double after(int step, int start) { return fmax(step - start, 0); }

static double rotated(int step) { return 62 + 28.0 * (step % DAY) / DAY; }

static double collected(int step) { return 40 + 50.0 * (step % 101) / 101; }

static double backed_up(int step) {
  int age = (step + 50) % DAY;
  return 64 + (age < 4 * HOUR ? 25 * fmin(age / 18.0, 1) : 0);
}

static double copied_to(int step) {
  return 64 + 25 * fmin(after(step, 5 * DAY) / 9, 1);
}

static double levelling_off(int step) {
  return 90 - 40 * exp(-after(step, 5 * DAY) / 90);
}

static double filling(int step) { return 55 + 40.0 * step / (11 * DAY); }

static double running_away(int step) {
  return 60 + 35 * after(step, 8 * DAY) / (5 * HOUR);
}

static double no_longer_rotated(int step) {
  return step < 8 * DAY ? rotated(step) : 62 + 28 * after(step, 8 * DAY) / DAY;
}

static double creeping_under_backups(int step) {
  return backed_up(step) + 1.7 * after(step, 4 * DAY) / DAY;
}

static double leaking_under_collections(int step) {
  return 50 + 10.0 * (step % 7) / 7 + after(step, 4 * DAY) / 30;
}

TEST(rises_that_end_raise_no_alarm) {
  shape *harmless[] = {rotated, collected, backed_up, copied_to, levelling_off};
  for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++)
    assert_int_equal(100 * follow(harmless[i]).alarms + i, i);
}

TEST(a_first_violation_is_foreseen_by_two_hours) {
  shape *faults[] = {filling, running_away, no_longer_rotated,
                     creeping_under_backups, leaking_under_collections};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
    story told = follow(faults[i]);
    assert_in_range(told.crossing - told.first_alarm, 2 * HOUR, DAY);
    assert_int_equal(told.alarms, 0);
  }
}

/* From two horizons before the line crosses, until half of one. */
static void check_time_left(fst_time step, int horizon, double noise) {
  fst_random random = {horizon};
  fst_forecaster *forecaster = fst_forecaster_new(step, horizon * step);
  int crossing = 6 * horizon;
  int inside = 0;
  for (int i = 0; i < crossing - horizon / 2; i++) {
    double value =
        1e9 + 40.0 * i / crossing + noise * fst_random_normal(&random);
    require(!fst_forecaster_add(forecaster, i * step, value));
    if (i < crossing - 2 * horizon)
      continue;
    fst_forecast forecast = fst_forecaster_look(forecaster, 1e9 + 40);
    double left = fst_seconds((crossing - i) * step);
    assert_near(forecast.eta.expected / left, 1, 0.15);
    assert_near(forecast.rise * fst_seconds(crossing * step), 40, 4);
    inside += forecast.eta.low < left && left < forecast.eta.high;
  }
  assert_true(inside > 0.7 * 1.5 * horizon);
  fst_forecaster_free(forecaster);
}

TEST(the_time_left_on_a_noisy_ramp_is_within_15_percent) {
  check_time_left(10 * FST_SECOND, 6, 0.1);
  check_time_left(5 * FST_MINUTE, 48, 0.3);
  check_time_left(10 * FST_SECOND, FST_WEEK / (10 * FST_SECOND), 0.1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rises_that_end_raise_no_alarm),
      cmocka_unit_test(a_first_violation_is_foreseen_by_two_hours),
      cmocka_unit_test(the_time_left_on_a_noisy_ramp_is_within_15_percent),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
