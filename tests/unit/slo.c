/* What an SLO judges, spends and keeps across a restart. */
#include "tests/unit/slo_rig.h"

#include "core/base/array.h"
#include "core/slo/percentile.h"

/* The SLO metric follows the load, which is anywhere from 0 to 1. */
static void run(rig *r, size_t steps) {
  while (steps--) {
    for (size_t i = 0; i < r->hosts; i++) {
      r->values[i][LOAD] = uniform(r);
      r->values[i][SLO] = r->values[i][LOAD] + 0.1 * uniform(r);
    }
    step(r);
  }
}

TEST(the_limit_itself_is_met) {
  rig r = start("Max 0.2");
  assert_int_equal(step_with(&r, 0, 0.2).verdict, FST_MET);
  assert_int_equal(step_with(&r, 0, 0.2 + 1e-12).verdict, FST_VIOLATED);
  assert_int_equal(step_with(&r, 0, NAN).verdict, FST_UNJUDGED);
  stop(&r);
  r = start("Min 20");
  assert_int_equal(step_with(&r, 0, 20).verdict, FST_MET);
  assert_int_equal(step_with(&r, 0, 19).verdict, FST_VIOLATED);
  stop(&r);
}

TEST(silence_violates_only_once_the_metric_has_reported) {
  rig r = start("Max 1\nMissing violation");
  assert_int_equal(step_with(&r, 0, NAN).verdict, FST_UNJUDGED);
  assert_mentions(fst_slo_get_health(r.slo).waiting, "a first value of slo");
  assert_int_equal(step_with(&r, 0, 0.5).verdict, FST_MET);
  assert_int_equal(step_with(&r, 0, NAN).verdict, FST_VIOLATED);
  stop(&r);
}

TEST(the_statistic_is_taken_over_the_named_hosts) {
  static const struct {
    const char *options;
    double value;
  } cases[] = {{"Max 9", 4},
               {"Max 9\nStatistic min", 1},
               {"Max 9\nStatistic max", 10},
               {"Max 9\nStatistic p50", 2.5},
               {"Max 9\nHost \"/^[bc]/\"", 2.5},
               {"Max 9\nHost d\nStatistic min", 10}};
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    rig r = start(cases[i].options);
    r.hosts = 4;
    r.values[1][SLO] = 2;
    r.values[2][SLO] = 3;
    r.values[3][SLO] = 10;
    assert_near(step_with(&r, 0, 1).value, cases[i].value, 1e-12);
    stop(&r);
  }
}

TEST(a_percentile_is_close_in_the_far_tail) {
  static const double shares[] = {0.001, 0.5, 0.9, 0.99, 0.999};
  for (size_t i = 0; i < FST_COUNT(shares); i++) {
    fst_percentile percentile = {.share = shares[i]};
    /* Steps of the golden ratio fill [0, 1) evenly. */
    for (int n = 0; n < 50000; n++)
      fst_percentile_add(&percentile, -log1p(-fmod(n * 0.6180339887, 1)), 1);
    assert_near(-expm1(-fst_percentile_get(&percentile)), shares[i],
                0.1 * fmin(shares[i], 1 - shares[i]));
  }
}

TEST(a_percentile_waits_for_values_and_follows_a_relearn) {
  rig r = start("Percentile 90\nClassifier nb");
  assert_true(isnan(step_with(&r, 0, 0.5).limit));
  assert_mentions(fst_slo_get_health(r.slo).waiting, "place the percentile");
  run(&r, 500);
  assert_near(r.outlooks[0].limit, 0.95, 0.05);
  fst_time deploy = r.now;
  for (int i = 0; i < 100; i++)
    step_with(&r, 0, 0.1 * uniform(&r));
  fst_slo_relearn(r.slo, deploy);
  assert_near(step_with(&r, 0, 0).limit, 0.09, 0.01);
  stop(&r);
}

/* 1% of 3,000 steps may violate. */
#define BUDGETED "Max 1\nTarget 99\nBudgetPeriod \"50h\"\n"

TEST(the_budget_is_spent_and_comes_back_after_its_period) {
  rig r = start(BUDGETED);
  r.untrained = true;
  assert_near(step_with(&r, 0, 0).budget_left, 100, 0);
  for (int i = 0; i < 45; i++)
    assert_near(step_with(&r, 0, 2).budget_left, 100 - (i + 1) / 0.3, 1e-6);
  restart(&r, BUDGETED);
  for (int i = 0; i < 2900; i++)
    assert_near(step_with(&r, 0, 0).budget_left, -50, 1e-6);
  r.now += 200 * FST_MINUTE;
  assert_near(step_with(&r, 0, 0).budget_left, 100, 1e-6);
  stop(&r);
}

TEST(the_burn_rate_ignores_a_blip_and_falls_soon_after_an_outage) {
  rig r = start("Max 1\nTarget 99");
  r.untrained = true;
  assert_true(step_with(&r, 0, 2).burn_rate < 4);
  for (int i = 0; i < 120; i++)
    step_with(&r, 0, 2);
  assert_near(r.outlooks[0].burn_rate, 100, 3);
  for (int i = 0; i < 90; i++)
    step_with(&r, 0, 0);
  assert_true(r.outlooks[0].burn_rate < 1);
  double sum = 0;
  for (int i = 0; i < 3000; i++)
    sum += step_with(&r, 0, i % 10 ? 0 : 2).burn_rate;
  assert_near(sum / 3000, 10, 1.5);
  stop(&r);
}

TEST(maintenance_gives_no_label_and_spends_no_budget) {
  rig r = start(BUDGETED);
  for (int i = 0; i < 90; i++) {
    r.maintenance = i >= 40 && i < 50;
    assert_int_equal(step_with(&r, uniform(&r), 2 * r.maintenance).verdict,
                     r.maintenance ? FST_VIOLATED : FST_MET);
  }
  assert_near(r.outlooks[0].budget_left, 100, 0);
  assert_near(described(&r, "violating_examples"), 0, 0);
  /* Less the window, the horizon before it, and the one that is still open. */
  assert_near(described(&r, "examples"), 90 - 10 - 6 - 6, 0);
  stop(&r);
}

TEST(a_restart_at_any_step_changes_no_answer) {
  static const char *const cases[] = {
      "Max 1.02\nTarget 90", "Max 1.15", "Percentile 10\nHorizon 0",
      "Max 1\nScope host\nClassifier aode", "Max 0.7\nClassifier boost"};
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    rig whole = start(cases[i]);
    rig cut = start(cases[i]);
    whole.hosts = cut.hosts = i == 3 ? 3 : 1;
    for (int n = 0; n < 150; n++) {
      run(&whole, 1);
      run(&cut, 1);
      restart(&cut, cases[i]);
      for (size_t j = 0; j < whole.hosts; j++) {
        const fst_outlook *a = &whole.outlooks[j];
        const fst_outlook *b = &cut.outlooks[j];
        double wanted[] = {a->probability, a->limit, a->burn_rate};
        double got[] = {b->probability, b->limit, b->burn_rate};
        assert_memory_equal(got, wanted, sizeof got);
      }
    }
    assert_false(isnan(cut.outlooks[0].probability));
    stop(&whole);
    stop(&cut);
  }
}

TEST(changed_settings_keep_the_examples_that_still_apply) {
  static const struct {
    const char *options;
    bool model, examples;
  } cases[] = {{"Max 0.9\nHits 5\nTarget 99", true, true},
               {"Max 0.8", false, true},
               {"Max 0.9\nClassifier tan", false, true},
               {"Max 0.9\nExclude load", false, true},
               {"Max 0.9\nHorizon 0", false, false},
               {"Max 0.9\nScope host", false, false},
               {"Min 0.1", false, false}};
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    rig r = start("Max 0.9");
    run(&r, 50);
    restart(&r, cases[i].options);
    assert_int_equal(fst_slo_get_health(r.slo).trained > 0, cases[i].model);
    assert_near(described(&r, "examples"), cases[i].examples ? 44 : 0, 0);
    run(&r, 2);
    assert_int_equal(fst_slo_get_health(r.slo).ready, cases[i].examples);
    stop(&r);
  }
}

TEST(the_old_model_answers_while_one_job_is_out) {
  rig r = start("Max 0.9");
  run(&r, 50);
  r.untrained = true;
  fst_slo_request_training(r.slo);
  fst_job *job = fst_slo_take_job(r.slo);
  require(job);
  run(&r, 100);
  assert_false(isnan(r.outlooks[0].probability));
  assert_null(fst_slo_take_job(r.slo));
  fst_cancel cancel = {true};
  assert_int_equal(fst_job_do(job, &cancel), -ECANCELED);

  /* What it trains on is forgotten meanwhile, so its model is of no use. */
  job = fst_slo_take_job(r.slo);
  require(job);
  fst_slo_relearn(r.slo, r.now);
  assert_int_equal(fst_job_do(job, NULL), 0);
  assert_false(fst_slo_get_health(r.slo).ready);
  stop(&r);
}

TEST(examples_are_bounded_and_the_rare_ones_stay) {
  rig r = start("Max 1\nHorizon 0");
  r.untrained = true;
  for (int i = 0; i < 30000; i++)
    step_with(&r, uniform(&r), i % 300 ? 0 : 2);
  assert_true(described(&r, "examples") <= 4096);
  assert_near(described(&r, "violating_examples"), 100, 0);
  stop(&r);
}

TEST(extreme_values_and_a_clock_set_back_leave_a_probability) {
  static const double odd[] = {1e30, -1e30, 0, 1e-40, NAN};
  rig r = start("Max 0.9");
  run(&r, 50);
  for (int i = 0; i < 100; i++) {
    r.now -= i % 40 ? 0 : FST_DAY;
    r.values[0][SWAP] = 7;
    double probability = step_with(&r, odd[fst_random_below(&r.random, 5)],
                                   odd[fst_random_below(&r.random, 5)])
                             .probability;
    assert_true(probability > 0 && probability < 1);
  }
  stop(&r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_limit_itself_is_met),
      cmocka_unit_test(silence_violates_only_once_the_metric_has_reported),
      cmocka_unit_test(the_statistic_is_taken_over_the_named_hosts),
      cmocka_unit_test(a_percentile_is_close_in_the_far_tail),
      cmocka_unit_test(a_percentile_waits_for_values_and_follows_a_relearn),
      cmocka_unit_test(the_budget_is_spent_and_comes_back_after_its_period),
      cmocka_unit_test(
          the_burn_rate_ignores_a_blip_and_falls_soon_after_an_outage),
      cmocka_unit_test(maintenance_gives_no_label_and_spends_no_budget),
      cmocka_unit_test(a_restart_at_any_step_changes_no_answer),
      cmocka_unit_test(changed_settings_keep_the_examples_that_still_apply),
      cmocka_unit_test(the_old_model_answers_while_one_job_is_out),
      cmocka_unit_test(examples_are_bounded_and_the_rare_ones_stay),
      cmocka_unit_test(extreme_values_and_a_clock_set_back_leave_a_probability),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
