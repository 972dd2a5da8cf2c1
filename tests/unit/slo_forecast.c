/* What an SLO says of a violation that it has never seen. */
#include "tests/unit/slo_rig.h"

static fst_outlook calm(rig *r, int steps, double level) {
  while (steps--)
    step_with(r, uniform(r), level + 10 * uniform(r));
  return r->outlooks[0];
}

TEST(a_climb_to_a_maximum_or_a_minimum_is_foreseen) {
  for (int sign = -1; sign <= 1; sign += 2) {
    rig r = start(sign > 0 ? "Max 200" : "Min -200");
    for (int i = 0; i < 300; i++)
      step_with(&r, uniform(&r), sign * (97 + 4 * uniform(&r)));
    assert_true(r.outlooks[0].probability < 0.01);
    fst_outlook outlook;
    for (int value = 100; value <= 180; value += 5)
      outlook = step_with(&r, uniform(&r), sign * (value + uniform(&r)));
    assert_true(outlook.probability > 0.8);
    assert_int_equal(outlook.basis, FST_BASIS_TREND);
    assert_near(outlook.eta.expected, 4 * 60, 30);
    assert_near(outlook.headroom, 19.5, 0.5);
    assert_near(outlook.rise * 60, sign * 5, 0.3);
    assert_near(outlook.worst.expected, sign * 210, 5);
    assert_true(outlook.worst.low < outlook.worst.high);
    stop(&r);
  }
}

TEST(the_band_holds_eight_peaks_of_ten) {
  rig r = start("Max 100\nHorizon \"1m\"");
  double level = 0;
  int inside = 0;
  for (int i = 0; i < 1500; i++) {
    fst_estimate band = r.outlooks[0].worst;
    level = 0.9 * level + fst_random_normal(&r.random);
    step_with(&r, uniform(&r), level);
    inside += i >= 500 && band.low < level && level < band.high;
  }
  assert_in_range(inside, 750, 860);
  stop(&r);
}

TEST(another_metric_foretells_before_any_violation) {
  rig r = start("Max 100\nHorizon \"1m\"");
  double load = 0;
  double misses = 0;
  for (int i = 0; i < 600; i++) {
    double value = load;
    misses += i < 400 ? 0 : fabs(r.outlooks[0].worst.expected - value) / 200;
    load = uniform(&r);
    step_with(&r, load, value);
  }
  /* The best constant misses by 0.25. */
  assert_true(misses < 0.12);
  stop(&r);
}

TEST(the_band_agrees_with_the_risk) {
  rig r = start("Max 50");
  size_t sure = 0;
  for (int i = 0, age = 0; i < 600; i++, age++) {
    age = age > 20 && uniform(&r) < 0.1 ? 0 : age;
    fst_outlook outlook =
        step_with(&r, age < 4, 100 * (age == 4) + uniform(&r));
    sure += outlook.probability > 0.7;
    if (fabs(outlook.probability - 0.5) > 0.01)
      assert_int_equal(outlook.worst.expected > 50, outlook.probability > 0.5);
  }
  assert_true(sure > 30);
  stop(&r);
}

TEST(a_metric_that_stays_past_its_limit_has_a_high_risk) {
  for (int before = 0; before <= 300; before += 300) {
    rig r = start("Max 100");
    calm(&r, before, 50);
    calm(&r, before ? 20 : 70, 150);
    for (int i = 0; i < 300; i++)
      assert_true(calm(&r, 1, 150).probability > 0.8);
    assert_near(r.outlooks[0].eta.expected, 0, 0);
    stop(&r);
  }
}

TEST(a_horizon_of_weeks_starts_with_a_guess) {
  rig r = start("Max 100\nHorizon \"3w\"");
  fst_outlook outlook = calm(&r, 70, 50);
  assert_int_equal(outlook.basis, FST_BASIS_GUESS);
  assert_true(outlook.probability < 0.01);
  stop(&r);
}

TEST(an_excused_violation_is_unlearned_and_can_be_put_back) {
  rig r = start("Max 100");
  calm(&r, 100, 50);
  fst_time from = r.now;
  calm(&r, 10, 150);
  fst_time to = r.now;
  assert_int_equal(calm(&r, 50, 50).basis, FST_BASIS_VIOLATIONS);
  double violating = described(&r, "violating_examples");
  require(!fst_slo_excuse(r.slo, NULL, from, to, true));
  restart(&r, "Max 100");
  assert_near(described(&r, "violating_examples"), 0, 0);
  assert_int_equal(calm(&r, 2, 50).basis, FST_BASIS_FORECAST);
  require(!fst_slo_excuse(r.slo, NULL, from, to, false));
  assert_near(described(&r, "violating_examples"), violating, 0);
  assert_int_equal(calm(&r, 2, 50).basis, FST_BASIS_VIOLATIONS);
  stop(&r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_climb_to_a_maximum_or_a_minimum_is_foreseen),
      cmocka_unit_test(the_band_holds_eight_peaks_of_ten),
      cmocka_unit_test(another_metric_foretells_before_any_violation),
      cmocka_unit_test(the_band_agrees_with_the_risk),
      cmocka_unit_test(a_metric_that_stays_past_its_limit_has_a_high_risk),
      cmocka_unit_test(a_horizon_of_weeks_starts_with_a_guess),
      cmocka_unit_test(an_excused_violation_is_unlearned_and_can_be_put_back),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
