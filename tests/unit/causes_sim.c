/* Diagnosis on the simulated fleet, through the real framer. */
#include "core/causes/causes.h"
#include "core/frame/framer.h"
#include "tests/sim/fleet_sim.h"
#include "tests/unit/check.h"

#include <string.h>

/* A warning is taken to come when latency is this near its limit. */
#define WARNING_LATENCY (0.8 * SIM_LATENCY_LIMIT)

typedef struct {
  size_t faults;
  size_t right_cause; /* host and metric come first */
  size_t right_host;
} tally;

static void judge(const fst_causes *causes, const fst_frame *frame,
                  const sim_fleet *sim, const sim_truth *truth, tally *count) {
  fst_diagnosis found;
  require(fst_causes_diagnose(causes, frame, NULL, &found) == 0);
  const fst_cause *first = &found.causes[0];
  bool right = sim_afflicts(sim, first->host) &&
               !strcmp(first->metric, sim_metric_name(truth->metric));
  count->faults++;
  count->right_cause += right;
  count->right_host += sim_afflicts(sim, found.hosts[0].host);
  if (!right)
    print_message(
        "%s: %s on %s, but blamed %s on %s\n", fst_time_text(truth->time).text,
        sim_metric_name(truth->metric), sim_host_name(sim, truth->first_host),
        first->metric, first->host);
}

/* Diagnoses each fault in the step at which latency first passes `latency`. */
static void run_fleet(uint64_t seed, size_t hosts, double latency,
                      tally *count) {
  sim_settings settings = SIM_DEFAULTS;
  settings.seed = seed;
  settings.hosts = hosts;
  fst_error error;
  fst_config *config = fst_config_new();
  require(config);
  require(fst_config_parse(
              config, "<SLO \"s\">\nMetric \"latency_ms\"\nMax 200\n</SLO>",
              &error) == 0);
  require(fst_config_resolve(config, settings.step, &error) == 0);
  sim_fleet *sim = sim_new(&settings);
  fst_batch *batch = fst_batch_new();
  fst_framer *framer = fst_framer_new(config->fleets, (fst_logger){0});
  fst_baseline *baseline = fst_baseline_new(config->fleets);
  fst_roles *roles = fst_roles_new(config->fleets);
  const fst_causes causes = {
      .baseline = baseline, .slo = config->fleets->slos, .roles = roles};
  require(sim && batch && framer && baseline && roles);

  bool warned = false;
  for (fst_time time = 0; time < 3 * FST_WEEK; time += settings.step) {
    const sim_truth *truth = sim_step(sim);
    const fst_frame *frame;
    batch->count = 0;
    require(sim_fill(sim, batch) == 0);
    fst_framer_add(framer, batch);
    require(fst_framer_next(framer, &frame) == 1);
    bool before = warned;
    warned =
        truth->episode == SIM_FAULT && (warned || truth->latency > latency);
    require(!warned || fst_baseline_mark_trouble(baseline, frame, NULL) == 0);
    require(!fst_roles_step(roles, frame) &&
            !fst_baseline_step(baseline, frame));
    if (warned && !before)
      judge(&causes, frame, sim, truth, count);
  }
  fst_baseline_free(baseline);
  fst_roles_free(roles);
  fst_framer_free(framer);
  fst_batch_free(batch);
  sim_free(sim);
  fst_config_free(config);
}

static void check_fleets(size_t hosts, double latency) {
  tally count = {0};
  for (uint64_t seed = 1; seed <= 5; seed++)
    run_fleet(seed, hosts, latency, &count);
  print_message("%zu faults: cause first in %zu, host first in %zu\n",
                count.faults, count.right_cause, count.right_host);
  assert_true(count.faults >= 50);
  assert_true(count.right_cause >= 0.93 * count.faults);
  assert_true(count.right_host >= 0.95 * count.faults);
}

TEST(the_fault_ranks_first_at_the_warning) {
  check_fleets(30, WARNING_LATENCY);
}

TEST(the_fault_ranks_first_at_the_violation) {
  check_fleets(30, SIM_LATENCY_LIMIT);
}

TEST(a_small_fleet_has_few_peers_to_go_by) { check_fleets(5, WARNING_LATENCY); }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_fault_ranks_first_at_the_warning),
      cmocka_unit_test(the_fault_ranks_first_at_the_violation),
      cmocka_unit_test(a_small_fleet_has_few_peers_to_go_by)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
