/* The warning algorithm, and the three conditions. */
#include "tests/unit/rig.h"

#include "core/alert/alarm.h"
#include "core/base/array.h"
#include "core/base/random.h"

typedef struct {
  fst_config *config;
  fst_alarm_rules rules;
  fst_alarm alarm;
  fst_presence presence;
  const char *host;
  bool maintenance;
  char changes[64]; /* O, W or F for each */
} watch;

static watch start(const char *slo_options, const char *tuning) {
  char text[400] = "";
  fst_text_append(
      text, sizeof text,
      "<SLO s>\nMetric m\nMax 1\n%s\n</SLO>\n<Tuning>\n%s\n</Tuning>",
      slo_options, tuning);
  fst_config *config = config_of(text, FST_MINUTE);
  const fst_slo_config *slo = config->fleets->slos;
  return (watch){.config = config,
                 .rules = fst_alarm_rules_for(config->fleets, slo)};
}

static void stop(watch *w) { fst_config_free(w->config); }

static void feed(watch *w, size_t steps, fst_verdict verdict,
                 double probability) {
  fst_outlook outlook = {.host = w->host,
                         .verdict = verdict,
                         .probability = probability,
                         .notes.presence = w->presence};
  while (steps--) {
    fst_condition before = w->alarm.condition;
    fst_alarm_step(&w->alarm, &w->rules, &outlook, w->maintenance);
    if (w->alarm.condition != before)
      fst_text_append(w->changes, sizeof w->changes, "%c",
                      "OWF"[w->alarm.condition]);
  }
}

/* The first two are from the exact distribution; for 4 values, even a perfect
 * order has the chance 1/24. */
TEST(the_trend_test_has_the_exact_tails) {
  static const struct {
    size_t length;
    double alpha, rising, falling;
  } cases[] = {{10, 0.01, 8, 37}, {10, 0.05, 11, 34}, {4, 0.01, -1, 7}};
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    fst_tuning tuning = {.warning_length = cases[i].length,
                         .warning_alpha = cases[i].alpha};
    fst_warning_rules rules = fst_warning_rules_for(&tuning, 6);
    assert_near(rules.rising, cases[i].rising, 0);
    assert_near(rules.falling, cases[i].falling, 0);
  }
}

TEST(the_newest_probability_weighs_most) {
  watch w = start("", "WarningLength 3\nWarningDecay 0.5");
  feed(&w, 5, FST_MET, 0.9);
  feed(&w, 1, FST_MET, 0.1);
  feed(&w, 1, FST_MET, 0.2);
  feed(&w, 1, FST_MET, 0.4);
  assert_near(w.alarm.smoothed, (0.4 + 0.2 / 2 + 0.1 / 4) / 1.75, 1e-4);
  stop(&w);
}

TEST(a_rise_warns_below_the_threshold_and_a_flat_line_does_not) {
  watch w = start("", "WarningUpper 0.9\nWarningTrend 0.4");
  feed(&w, 30, FST_MET, 0.45);
  assert_string_equal(w.changes, "");
  for (int i = 1; i <= 10; i++)
    feed(&w, 1, FST_MET, 0.45 + 0.01 * i);
  assert_string_equal(w.changes, "W");
  stop(&w);
}

TEST(a_fall_ends_the_warning_only_below_the_lower_threshold) {
  watch w = start("", "WarningDecay 0.9\nWarningLower 0.18");
  for (int percent = 90; percent >= 20; percent -= 5)
    feed(&w, 1, FST_MET, percent / 100.0);
  assert_string_equal(w.changes, "W");
  feed(&w, 1, FST_MET, 0.15);
  assert_true(w.alarm.smoothed > 0.3);
  assert_string_equal(w.changes, "WO");
  stop(&w);
}

TEST(a_probability_that_hovers_does_not_flap) {
  watch w = start("", "");
  fst_random random = {1};
  for (int i = 0; i < 2000; i++)
    feed(&w, 1, FST_MET, 0.2 + 0.6 * fst_random_uniform(&random));
  assert_string_equal(w.changes, "W");
  stop(&w);
}

TEST(under_a_long_horizon_the_calm_must_last) {
  watch w = start("Horizon \"1h\"", "WarningDecay 0");
  feed(&w, 1, FST_MET, 0.9);
  feed(&w, 9, FST_MET, 0);
  feed(&w, 1, FST_MET, 0.3);
  feed(&w, 9, FST_MET, 0);
  assert_string_equal(w.changes, "W");
  feed(&w, 1, FST_MET, 0);
  assert_string_equal(w.changes, "WO");
  stop(&w);
}

TEST(an_incident_goes_through_each_condition_once) {
  watch w = start("", "");
  feed(&w, 20, FST_MET, 0.01);
  feed(&w, 4, FST_MET, 0.9);
  feed(&w, 10, FST_VIOLATED, 0.99);
  feed(&w, 5, FST_MET, 0.5);
  feed(&w, 20, FST_MET, 0.01);
  assert_string_equal(w.changes, "WFWO");
  stop(&w);
}

TEST(one_good_step_is_no_recovery_and_two_bad_ones_no_failure) {
  watch w = start("", "");
  feed(&w, 2, FST_VIOLATED, NAN);
  feed(&w, 1, FST_MET, NAN);
  assert_string_equal(w.changes, "");
  feed(&w, 20, FST_VIOLATED, NAN);
  feed(&w, 1, FST_MET, NAN);
  feed(&w, 20, FST_VIOLATED, NAN);
  assert_string_equal(w.changes, "F");
  feed(&w, 3, FST_MET, NAN);
  assert_string_equal(w.changes, "FO");
  stop(&w);
}

TEST(lack_of_data_closes_nothing) {
  watch w = start("", "");
  feed(&w, 3, FST_MET, 0.9);
  feed(&w, 100, FST_UNJUDGED, NAN);
  feed(&w, 100, FST_UNJUDGED, 0.01);
  feed(&w, 3, FST_VIOLATED, 0.01);
  feed(&w, 100, FST_UNJUDGED, NAN);
  assert_string_equal(w.changes, "WF");
  stop(&w);
}

TEST(a_host_without_traffic_can_recover) {
  watch w = start("Scope host", "");
  w.host = "web1";
  feed(&w, 3, FST_MET, 0.9);
  feed(&w, 5, FST_UNJUDGED, 0.01);
  assert_string_equal(w.changes, "WO");
  stop(&w);
}

TEST(a_warning_ends_after_its_model_was_forgotten) {
  watch w = start("", "");
  feed(&w, 3, FST_MET, 0.9);
  feed(&w, 100, FST_MET, NAN);
  assert_string_equal(w.changes, "WO");
  stop(&w);
}

TEST(a_violation_alerts_only_if_it_outlasts_maintenance) {
  watch w = start("", "");
  w.maintenance = true;
  feed(&w, 10, FST_VIOLATED, 0.99);
  feed(&w, 10, FST_MET, 0.01);
  feed(&w, 10, FST_VIOLATED, 0.99);
  assert_string_equal(w.changes, "");
  w.maintenance = false;
  feed(&w, 1, FST_VIOLATED, 0.99);
  assert_string_equal(w.changes, "F");
  stop(&w);
}

TEST(a_lone_bad_sample_pages_nobody_however_long_it_is_held) {
  watch w = start("", "");
  feed(&w, 20, FST_MET, 0.01);
  feed(&w, 1, FST_VIOLATED, 0.99);
  w.presence = FST_HELD;
  feed(&w, 10, FST_VIOLATED, 0.99);
  w.presence = FST_NO_VALUE;
  feed(&w, 30, FST_UNJUDGED, 0.9);
  w.presence = FST_SAMPLED;
  feed(&w, 2, FST_MET, 0.9);
  feed(&w, 20, FST_MET, 0.01);
  assert_string_equal(w.changes, "");
  feed(&w, 2, FST_VIOLATED, 0.99);
  assert_string_equal(w.changes, "W");
  stop(&w);
}

TEST(a_failure_that_leaves_no_risk_ends_at_once) {
  watch w = start("Horizon \"4h\"", "");
  feed(&w, 10, FST_VIOLATED, 0.99);
  feed(&w, 3, FST_MET, 0.001);
  assert_string_equal(w.changes, "WFO");
  stop(&w);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_trend_test_has_the_exact_tails),
      cmocka_unit_test(the_newest_probability_weighs_most),
      cmocka_unit_test(
          a_rise_warns_below_the_threshold_and_a_flat_line_does_not),
      cmocka_unit_test(a_fall_ends_the_warning_only_below_the_lower_threshold),
      cmocka_unit_test(a_probability_that_hovers_does_not_flap),
      cmocka_unit_test(under_a_long_horizon_the_calm_must_last),
      cmocka_unit_test(an_incident_goes_through_each_condition_once),
      cmocka_unit_test(
          one_good_step_is_no_recovery_and_two_bad_ones_no_failure),
      cmocka_unit_test(lack_of_data_closes_nothing),
      cmocka_unit_test(a_host_without_traffic_can_recover),
      cmocka_unit_test(a_warning_ends_after_its_model_was_forgotten),
      cmocka_unit_test(a_violation_alerts_only_if_it_outlasts_maintenance),
      cmocka_unit_test(a_lone_bad_sample_pages_nobody_however_long_it_is_held),
      cmocka_unit_test(a_failure_that_leaves_no_risk_ends_at_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
