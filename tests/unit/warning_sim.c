/* Warnings at the default settings on the simulated fleet, whose harmless
 * surges begin like its faults. Usage: warning_sim [SEED] */
#include "tests/unit/rig.h"

#include "core/eval/backtest.h"
#include "core/frame/framer.h"
#include "tests/sim/fleet_sim.h"

/* The first week is only learned from. */
enum { WEEK = 7 * 24 * 12, SCORED_WEEKS = 5 };

static uint64_t seed = 1;

typedef struct {
  fst_slo *slo;
  fst_alarm_rules rules;
  fst_alarm alarm;
  fst_backtest *backtest;
  size_t steps;
} trial;

static void take_frame(trial *t, const fst_frame *frame) {
  fst_outlooks outlooks;
  require(!fst_slo_step(t->slo, frame, false, &outlooks));
  fst_alarm_step(&t->alarm, &t->rules, outlooks.items, false);
  if (t->steps++ >= WEEK)
    require(!fst_backtest_step(t->backtest, frame, outlooks, &t->alarm, false));
  require(!fst_job_do(fst_slo_take_job(t->slo), NULL));
}

TEST(nine_violations_in_ten_are_foreseen_with_under_a_false_alarm_a_week) {
  sim_settings settings = SIM_DEFAULTS;
  settings.seed = seed;
  fst_config *config =
      config_of("<SLO s>\nMetric latency_ms\nMax 200\n</SLO>", settings.step);
  const fst_fleet_config *fleet = config->fleets;
  sim_fleet *sim = sim_new(&settings);
  fst_framer *framer = fst_framer_new(fleet, (fst_logger){0});
  trial t = {.slo = fst_slo_new(fleet, fleet->slos),
             .rules = fst_alarm_rules_for(fleet, fleet->slos),
             .backtest = fst_backtest_new(fleet->slos)};
  fst_batch *batch = fst_batch_new();
  require(sim && framer && t.slo && t.backtest && batch);
  fst_inputs inputs = {0};
  fst_slo_use_inputs(t.slo, &inputs);

  size_t surges = 0;
  while (t.steps < (size_t)(1 + SCORED_WEEKS) * WEEK) {
    const sim_truth *truth = sim_step(sim);
    surges += t.steps >= WEEK && truth->episode == SIM_SURGE && !truth->age;
    fst_batch_clear(batch);
    require(!sim_fill(sim, batch));
    fst_framer_add(framer, batch);
    for (const fst_frame *frame; fst_framer_next(framer, &frame) > 0;)
      take_frame(&t, frame);
  }
  fst_backtest_score score = fst_backtest_result(t.backtest);
  print_message("seed %llu: %zu of %zu violations foreseen, %.0f s ahead; %zu "
                "false alarms in %zu surges\n",
                (unsigned long long)seed, score.warning.caught_early,
                score.violations, score.warning.lead,
                score.warning.false_alarms, surges);
  assert_true(score.violations >= 10 && surges >= 10);
  assert_true(score.warning.caught_early >= 0.9 * score.violations);
  assert_true(score.warning.false_alarms < SCORED_WEEKS);
  assert_int_equal(score.threshold.caught_early, 0);

  fst_batch_free(batch);
  fst_backtest_free(t.backtest);
  fst_slo_free(t.slo);
  fst_inputs_release(&inputs);
  fst_framer_free(framer);
  sim_free(sim);
  fst_config_free(config);
}

int main(int argc, char **argv) {
  if (argc > 1)
    seed = strtoull(argv[1], NULL, 10);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(
          nine_violations_in_ten_are_foreseen_with_under_a_false_alarm_a_week),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
