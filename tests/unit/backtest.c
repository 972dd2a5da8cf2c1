/* The backtest must tell a good warning from a useless one. */
#include "tests/unit/rig.h"

#include "core/eval/backtest.h"

/* The horizon is 10 steps, and the limit 100. */
typedef struct {
  fst_config *config;
  fst_backtest *backtest;
  fst_frame frame;
} trial;

static trial start(void) {
  fst_config *config = config_of(
      "<SLO s>\nMetric m\nMax 100\nHorizon \"10m\"\n</SLO>", FST_MINUTE);
  return (trial){
      config, fst_backtest_new(config->fleets->slos), {.step = FST_MINUTE}};
}

static fst_backtest_score finish(trial *t) {
  fst_backtest_score score = fst_backtest_result(t->backtest);
  fst_backtest_free(t->backtest);
  fst_config_free(t->config);
  return score;
}

static void feed(trial *t, size_t steps, double value,
                 fst_condition condition) {
  fst_outlook outlook = {.limit = 100,
                         .headroom = 100 - value,
                         .verdict = value > 100 ? FST_VIOLATED : FST_MET};
  fst_alarm alarm = {.condition = condition};
  for (; steps--; t->frame.start += t->frame.step)
    require(!fst_backtest_step(t->backtest, &t->frame,
                               (fst_outlooks){&outlook, 1}, &alarm, false));
}

static void restart(trial *t) {
  fst_codec saver = fst_codec_saver();
  fst_backtest_codec(t->backtest, &saver);
  fst_backtest_free(t->backtest);
  t->backtest = fst_backtest_new(t->config->fleets->slos);
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  fst_backtest_codec(t->backtest, &loader);
  assert_int_equal(loader.status, 0);
  free(saver.output);
}

/* Five times: 480 calm steps, 10 that lead up to a violation, and 10 of it. */
static fst_pager_score score_of(fst_condition calm, fst_condition near) {
  trial t = start();
  for (int i = 0; i < 5; i++) {
    feed(&t, 480, 50, calm);
    feed(&t, 10, 50, near);
    restart(&t);
    feed(&t, 10, 150, near);
  }
  return finish(&t).warning;
}

TEST(a_perfect_warning_is_early_and_never_false) {
  fst_pager_score score = score_of(FST_OKAY, FST_WARNING);
  assert_int_equal(score.real, 5);
  assert_int_equal(score.caught_early, 5);
  assert_near(score.lead, 600, 0);
  assert_near(score.false_time, 0, 0);
}

TEST(a_warning_that_is_always_on_earns_nothing) {
  fst_pager_score score = score_of(FST_WARNING, FST_WARNING);
  assert_int_equal(score.real, 0);
  assert_int_equal(score.false_alarms, 1);
  assert_int_equal(score.caught_early, 0);
  assert_near(score.lead, 0, 0);
  assert_near(score.false_time, 0.9, 0.02);
}

TEST(one_that_is_never_on_catches_nothing) {
  fst_pager_score score = score_of(FST_OKAY, FST_OKAY);
  assert_int_equal(score.pages + score.caught, 0);
  assert_true(isnan(score.lead));
}

TEST(pages_are_early_late_missed_false_or_undecided) {
  trial t = start();
  /* Warned 4 minutes early; a good step does not make it two violations. */
  feed(&t, 4, 50, FST_WARNING);
  feed(&t, 5, 150, FST_WARNING);
  feed(&t, 1, 50, FST_WARNING);
  feed(&t, 5, 150, FST_WARNING);
  feed(&t, 100, 50, FST_OKAY);
  /* A false alarm. */
  feed(&t, 5, 50, FST_WARNING);
  feed(&t, 100, 50, FST_OKAY);
  /* A blip that nothing catches. */
  feed(&t, 1, 150, FST_OKAY);
  feed(&t, 100, 50, FST_OKAY);
  /* Unforeseen. */
  feed(&t, 2, 150, FST_OKAY);
  feed(&t, 3, 150, FST_FAILURE);
  feed(&t, 100, 50, FST_OKAY);
  /* Real, although it ended before the blip that it foresaw. */
  feed(&t, 1, 50, FST_WARNING);
  feed(&t, 2, 50, FST_OKAY);
  feed(&t, 1, 150, FST_OKAY);
  feed(&t, 49, 50, FST_OKAY);
  feed(&t, 1, 50, FST_WARNING);
  fst_backtest_score score = finish(&t);
  assert_int_equal(score.violations, 4);
  assert_int_equal(score.warning.pages, 5);
  assert_int_equal(score.warning.real, 3);
  assert_int_equal(score.warning.false_alarms, 1);
  assert_int_equal(score.warning.false_steps, 5);
  assert_int_equal(score.warning.caught, 2);
  assert_int_equal(score.warning.caught_early, 1);
  assert_near(score.warning.false_alarms_a_day, 3, 1e-9);
  assert_near(score.threshold.lead, -120, 0);
}

TEST(the_simple_rules_foresee_a_ramp_and_one_cries_wolf) {
  trial t = start();
  for (int value = 0; value < 110; value++)
    feed(&t, 1, value + 0.5, FST_OKAY);
  feed(&t, 100, 50, FST_OKAY);
  for (int value = 500; value < 950; value++)
    feed(&t, 1, value / 10.0, FST_OKAY);
  feed(&t, 200, 95, FST_OKAY);
  fst_backtest_score score = finish(&t);
  /* Each sees it 10 steps ahead, and takes 2 more for its hits. */
  assert_near(score.pagers[FST_PAGER_LOWER].lead, 8 * 60, 0);
  assert_near(score.pagers[FST_PAGER_LINE].lead, 8 * 60, 0);
  assert_int_equal(score.pagers[FST_PAGER_LOWER].false_alarms, 1);
  assert_int_equal(score.pagers[FST_PAGER_LINE].false_alarms, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_perfect_warning_is_early_and_never_false),
      cmocka_unit_test(a_warning_that_is_always_on_earns_nothing),
      cmocka_unit_test(one_that_is_never_on_catches_nothing),
      cmocka_unit_test(pages_are_early_late_missed_false_or_undecided),
      cmocka_unit_test(the_simple_rules_foresee_a_ramp_and_one_cries_wolf),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
