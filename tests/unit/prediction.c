/* What `auto` learns from planted rules, always judged forward in time. */
#include "tests/unit/slo_rig.h"

#include "core/alert/alarm.h"
#include "core/base/array.h"
#include "core/learn/ensemble/blend.h"
#include "core/slo/model.h"

/* Steps of a random load; the SLO metric is that, or 1 less that. Returns
 * their Brier score. */
static double follow_load(rig *r, size_t steps, bool inverted) {
  double sum = 0;
  for (size_t i = 0; i < steps; i++) {
    double load = uniform(r);
    fst_outlook outlook = step_with(r, load, inverted ? 1 - load : load);
    sum += pow(outlook.probability - (outlook.verdict == FST_VIOLATED), 2);
  }
  return sum / steps;
}

TEST(it_is_useful_after_sixty_samples) {
  rig r = start("Max 0.7\nHorizon 0");
  follow_load(&r, 60, false);
  r.untrained = true;
  assert_true(follow_load(&r, 300, false) < 0.3 * 0.7 / 2);
  stop(&r);
}

TEST(an_estimate_does_not_see_its_own_metric) {
  rig r = start("Max 0.5\nHorizon 0");
  double sum = 0;
  for (int i = 0; i < 400; i++) {
    double value = uniform(&r);
    double probability = step_with(&r, uniform(&r), value).probability;
    sum += i < 200 ? 0 : pow(probability - (value > 0.5), 2) / 200;
  }
  assert_near(sum, 0.26, 0.025);
  stop(&r);
}

TEST(probabilities_mean_what_they_say) {
  rig r = start("Max 0.5\nHorizon 0");
  double distance = 0;
  for (int i = 0; i < 1500; i++) {
    double chance = uniform(&r);
    double said = step_with(&r, chance, uniform(&r) < chance).probability;
    distance += i < 1000 ? 0 : fabs(said - chance) / 500;
  }
  assert_true(distance < 0.06);
  stop(&r);
}

TEST(it_copes_with_one_violation_in_a_hundred) {
  rig r = start("Max 0.5\nHorizon 0");
  r.untrained = true;
  double said[2] = {0};
  for (int i = 0; i < 10000; i++) {
    if (i == 8000)
      require(!fst_job_do(fst_slo_take_job(r.slo), NULL));
    bool bad = i % 100 == 0;
    double load = uniform(&r) + bad;
    double probability = step_with(&r, load, bad).probability;
    said[bad] += i < 8000 ? 0 : probability / (bad ? 20 : 1980);
  }
  assert_true(said[0] < 0.01 && said[1] > 0.25);
  stop(&r);
}

TEST(an_old_regime_is_forgotten) {
  rig r = start("Max 0.7\nHorizon 0");
  follow_load(&r, 400, false);
  assert_true(follow_load(&r, 20, true) > 0.25);
  follow_load(&r, 600, true);
  assert_true(follow_load(&r, 100, true) < 0.1);
  stop(&r);
}

TEST(a_forecast_covers_exactly_its_horizon) {
  /* A pulse of load comes 3 steps before each violation. */
  for (int horizon = 2; horizon <= 3; horizon++) {
    rig r = start(horizon == 2 ? "Max 0.5\nHorizon \"2m\""
                               : "Max 0.5\nHorizon \"3m\"");
    double at_pulse = NAN;
    double at_violation = NAN;
    for (int i = 0, age = 0; i < 500; i++, age++) {
      age = age > 5 && uniform(&r) < 0.2 ? 0 : age;
      double probability = step_with(&r, age == 0, age == 3).probability;
      at_pulse = age == 0 ? probability : at_pulse;
      at_violation = age == 3 ? probability : at_violation;
    }
    assert_near(at_pulse, horizon == 3, 0.2);
    assert_near(at_violation, 0, 0.2);
    stop(&r);
  }
}

TEST(a_metric_that_appears_late_is_used) {
  rig r = start("Max 0.5\nHorizon 0");
  double error = 0;
  for (int i = 0; i < 400; i++) {
    double value = uniform(&r);
    r.values[0][SWAP] = i < 100 ? NAN : value;
    double probability = step_with(&r, uniform(&r), value).probability;
    assert_true(i < 60 || !isnan(probability));
    error += i < 300 ? 0 : pow(probability - (value > 0.5), 2) / 100;
  }
  assert_true(error < 0.06);
  stop(&r);
}

TEST(a_new_or_idle_host_has_a_probability_at_once) {
  rig r = start("Max 0.7\nScope host\nHorizon 0");
  follow_load(&r, 200, false);
  r.hosts = 3;
  r.values[1][LOAD] = 0.95;
  r.values[2][LOAD] = 0.1;
  step(&r);
  assert_int_equal(r.outlooks[1].verdict, FST_UNJUDGED);
  assert_true(r.outlooks[1].probability > 0.7);
  assert_true(r.outlooks[2].probability < 0.2);
  r.values[2][LOAD] = NAN;
  step(&r);
  assert_true(isnan(r.outlooks[2].probability));
  stop(&r);
}

TEST(a_healthy_service_has_a_small_risk_after_an_hour) {
  rig r = start("Max 2");
  for (int i = 0; i < 24 * 60; i++) {
    fst_outlook outlook = step_with(&r, uniform(&r), uniform(&r));
    assert_int_equal(fst_slo_get_health(r.slo).ready, i >= 59);
    assert_true(i < 60 ? isnan(outlook.probability)
                       : outlook.probability < 0.01);
  }
  assert_int_equal(r.outlooks[0].basis, FST_BASIS_FORECAST);
  assert_true(isnan(r.outlooks[0].eta.expected));
  stop(&r);
}

TEST(an_estimate_needs_no_violation) {
  rig r = start("Max 1.1\nHorizon 0");
  follow_load(&r, 300, false);
  double high = step_with(&r, 1.2, 0.99).probability;
  double low = step_with(&r, 0.2, 0.2).probability;
  assert_true(low > 0 && low < 0.02 && low < high / 5);
  for (int i = 0; i < 30; i++)
    step_with(&r, 1.5, 1.5);
  assert_true(r.outlooks[0].probability > 0.5);
  stop(&r);
}

TEST(a_load_held_at_the_limit_pages_once) {
  static const char *const cases[] = {"Max 0.5", "Max 0.5\nHorizon 0"};
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    rig r = start(cases[i]);
    const fst_fleet_config *fleet = r.config->fleets;
    fst_alarm_rules rules = fst_alarm_rules_for(fleet, fleet->slos);
    fst_alarm alarm = {0};
    size_t pages = 0;
    /* The paper's bursts: 40 steps at each of 20, 50, 20 and 80 percent. */
    for (int n = 0; n < 640 + 200; n++) {
      static const double loads[] = {0.2, 0.5, 0.2, 0.8};
      double load = n < 640 ? loads[n / 40 % 4] : n < 680 ? 0.2 : 0.5;
      fst_outlook outlook = step_with(&r, load + 0.02 * uniform(&r),
                                      load + 0.04 * (uniform(&r) - 0.5));
      bool calm = alarm.condition == FST_OKAY;
      fst_alarm_step(&alarm, &rules, &outlook, false);
      pages += n >= 660 && calm && alarm.condition != FST_OKAY;
    }
    assert_int_equal(pages, 1);
    assert_int_not_equal(alarm.condition, FST_OKAY);
    stop(&r);
  }
}

TEST(the_blend_follows_whoever_is_right_lately) {
  fst_blend blend = fst_blend_start(true);
  for (size_t right = 0; right < FST_CANDIDATES; right++) {
    fst_votes votes = {{0}};
    votes.log_odds[right] = 3;
    for (int i = 0; i < 200; i++)
      fst_blend_learn(&blend, &votes, true, 1);
    assert_true(blend.weights[right] > 0.89);
    assert_near(fst_blend_probability(&blend, &votes), 0.94, 0.02);
  }
}

/* Two of 400 columns decide, and one of them is often missing. */
static bool draw_row(fst_random *random, float *row, size_t columns) {
  for (size_t i = 0; i < columns; i++)
    row[i] = fst_random_uniform(random);
  bool label = row[123] > 0.8 || row[399] < 0.2;
  row[399] = row[399] < 0.1 ? NAN : row[399];
  return label;
}

TEST(the_telling_inputs_are_found_among_hundreds) {
  enum { ROWS = 1000, COLUMNS = 400 };
  static float values[ROWS][COLUMNS];
  uint8_t labels[ROWS];
  fst_random random = {1};
  for (size_t i = 0; i < ROWS; i++)
    labels[i] = draw_row(&random, values[i], COLUMNS);
  static const fst_classifier_choice choices[] = {FST_CLASSIFIER_AUTO,
                                                  FST_CLASSIFIER_BOOST};
  for (size_t i = 0; i < FST_COUNT(choices); i++) {
    fst_model *model = NULL;
    require(!fst_model_train(
        choices[i], &(fst_dataset){ROWS, COLUMNS, values[0], labels, 2, NULL},
        &(fst_hints){0}, &(fst_training){.seed = 1}, &model));
    size_t right = 0;
    for (int n = 0; n < 500; n++) {
      float row[COLUMNS];
      bool label = draw_row(&random, row, COLUMNS);
      right += (fst_model_predict(model, row) > 0.5) == label;
    }
    assert_in_range(right, 460, 500);
    fst_model_free(model);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_is_useful_after_sixty_samples),
      cmocka_unit_test(an_estimate_does_not_see_its_own_metric),
      cmocka_unit_test(probabilities_mean_what_they_say),
      cmocka_unit_test(it_copes_with_one_violation_in_a_hundred),
      cmocka_unit_test(an_old_regime_is_forgotten),
      cmocka_unit_test(a_forecast_covers_exactly_its_horizon),
      cmocka_unit_test(a_metric_that_appears_late_is_used),
      cmocka_unit_test(a_new_or_idle_host_has_a_probability_at_once),
      cmocka_unit_test(a_healthy_service_has_a_small_risk_after_an_hour),
      cmocka_unit_test(an_estimate_needs_no_violation),
      cmocka_unit_test(a_load_held_at_the_limit_pages_once),
      cmocka_unit_test(the_blend_follows_whoever_is_right_lately),
      cmocka_unit_test(the_telling_inputs_are_found_among_hundreds),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
