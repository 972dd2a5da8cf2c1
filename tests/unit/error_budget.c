/* The budget's bounded list of spans, against sums over every step. */
#include "tests/unit/check.h"

#include "core/base/random.h"
#include "core/slo/error_budget.h"

#define START (20000 * FST_DAY)

typedef struct {
  fst_error_budget_rules rules;
  fst_error_budget budget;
  fst_time now;
} rig;

static rig start(double target, fst_time period, bool events) {
  return (rig){fst_error_budget_rules_for(target, period, FST_MINUTE, events),
               .now = START};
}

static fst_burn spend(rig *r, int steps, double bad, double total) {
  for (; steps--; r->now += FST_MINUTE) {
    fst_spending spent = {r->now, r->now + FST_MINUTE, bad,
                          total,  (float)bad,          false};
    fst_error_budget_advance(&r->budget, &r->rules, spent.from, spent.to);
    require(fst_error_budget_spend(&r->budget, &r->rules, spent) == 0);
  }
  return fst_error_budget_burn(&r->budget, &r->rules);
}

TEST(a_young_budget_expects_the_traffic_to_go_on) {
  rig r = start(99.9, 30 * FST_DAY, true);
  fst_burn burn = spend(&r, 60, 5, 1000);
  assert_near(burn.rate, 5, 1e-9);
  assert_near(burn.left, 100 - 100 * 5.0 / 720, 1e-9);
  assert_near(burn.lasts, 6 * FST_DAY - FST_HOUR, 2);
  fst_error_budget_release(&r.budget);
}

TEST(a_budget_does_not_run_out_if_old_spending_leaves_first) {
  rig r = start(99, 10 * FST_DAY, true);
  spend(&r, 100, 1000, 1000);
  fst_burn burn = spend(&r, 14000, 3, 1000);
  assert_true(burn.left > 0 && burn.left < 5);
  assert_int_equal(burn.lasts, 0);
  fst_error_budget_release(&r.budget);
}

TEST(a_long_noisy_past_keeps_its_sums_and_an_incident_can_be_excused) {
  enum { PERIOD = 4320, STEPS = 6000, FROM = 2500, TO = 2520 };
  rig r = start(99, PERIOD * FST_MINUTE, true);
  fst_random random = {1};
  double bad = 0, total = 0, incident = 0;
  fst_burn burn = {0};
  for (int i = 0; i < STEPS; i++) {
    double requests = 500 + 1000 * fst_random_uniform(&random);
    bool failing = i >= FROM && i < TO;
    double errors =
        requests * (failing ? 0.5 : 0.005 * fst_random_uniform(&random));
    bad += i >= STEPS - PERIOD ? errors : 0;
    total += i >= STEPS - PERIOD ? requests : 0;
    incident += failing ? errors : 0;
    burn = spend(&r, 1, errors, requests);
  }
  assert_true(r.budget.count <= 200);
  assert_near(burn.left, 100 - 1e4 * bad / total, 0.3);
  for (int excused = 1; excused >= 0; excused--) {
    require(!fst_error_budget_excuse(&r.budget, START + FROM * FST_MINUTE,
                                     START + TO * FST_MINUTE, excused));
    assert_near(fst_error_budget_burn(&r.budget, &r.rules).left,
                100 - 1e4 * (bad - excused * incident) / total, 0.3);
  }
  fst_error_budget_release(&r.budget);
}

TEST(a_clock_that_is_set_back_keeps_the_budget) {
  rig r = start(99, 10 * FST_DAY, false);
  double left = spend(&r, 72, 1, 0).left;
  assert_near(left, 50, 1e-9);
  r.now -= 365 * FST_DAY;
  assert_near(spend(&r, 10, 0, 0).left, left, 1e-9);
  fst_error_budget_release(&r.budget);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_young_budget_expects_the_traffic_to_go_on),
      cmocka_unit_test(a_budget_does_not_run_out_if_old_spending_leaves_first),
      cmocka_unit_test(
          a_long_noisy_past_keeps_its_sums_and_an_incident_can_be_excused),
      cmocka_unit_test(a_clock_that_is_set_back_keeps_the_budget)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
