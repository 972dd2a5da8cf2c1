/* Times an SLO of Scope "host" on 10,000 hosts. Usage: hosts METRICS */
#include "bench/driver.h"
#include "core/alert/alarm.h"
#include "core/base/array.h"
#include "core/base/random.h"

enum { HOSTS = 10000, MOST_METRICS = 100, WARM_STEPS = 60, TIMED_STEPS = 30 };

typedef struct {
  char host_names[HOSTS][8], metric_names[MOST_METRICS][8];
  fst_metric metrics[MOST_METRICS];
  fst_host hosts[HOSTS];
  fst_cell cells[HOSTS * MOST_METRICS];
  double loads[HOSTS];
  fst_alarm alarms[HOSTS];
  fst_frame frame;
  fst_random random;
} fleet;

static void lay_out(fleet *f, size_t metrics) {
  for (size_t i = 0; i < metrics; i++) {
    snprintf(f->metric_names[i], sizeof f->metric_names[i], "m%03u",
             (uint8_t)i);
    f->metrics[i].name = f->metric_names[i];
  }
  for (int i = 0; i < HOSTS; i++) {
    snprintf(f->host_names[i], sizeof f->host_names[i], "h%05d", i);
    f->hosts[i] =
        (fst_host){f->host_names[i], true, f->cells + i * metrics, metrics};
  }
  f->frame = (fst_frame){.step = FST_MINUTE,
                         .metrics = f->metrics,
                         .metric_count = metrics,
                         .hosts = f->hosts,
                         .host_count = HOSTS,
                         .layout = 1};
}

/* Each host's load wanders, and every metric is a noisy reading of it. */
static void simulate(fleet *f) {
  size_t metrics = f->frame.metric_count;
  f->frame.start += f->frame.step;
  for (size_t host = 0; host < HOSTS; host++) {
    f->loads[host] =
        0.95 * f->loads[host] + 0.3 * fst_random_normal(&f->random);
    for (size_t i = 0; i < metrics; i++)
      f->cells[host * metrics + i] = (fst_cell){
          i, 0, f->loads[host] + 2 * fst_random_uniform(&f->random) - 1};
  }
}

/* Returns the CPU time of all the hosts' probabilities and warnings. */
static double predict(fleet *f, fst_slo *slo, const fst_alarm_rules *rules,
                      size_t *answers) {
  fst_outlooks outlooks;
  double start = bench_cpu_seconds();
  bench_require(!fst_slo_step(slo, &f->frame, false, &outlooks),
                "out of memory");
  for (size_t i = 0; i < outlooks.count; i++) {
    fst_alarm_step(&f->alarms[i], rules, &outlooks.items[i], false);
    *answers += outlooks.items[i].probability >= 0;
  }
  return bench_cpu_seconds() - start;
}

static void measure(fleet *f, const fst_fleet_config *config) {
  double before = bench_heap_bytes();
  fst_slo *slo = fst_slo_new(config, config->slos);
  bench_require(slo, "out of memory");
  fst_inputs inputs = {0};
  fst_slo_use_inputs(slo, &inputs);
  fst_alarm_rules rules = fst_alarm_rules_for(config, config->slos);
  double seconds = 0;
  double training = 0;
  size_t answers = 0;
  for (size_t step = 0; step < WARM_STEPS + TIMED_STEPS; step++) {
    if (step == WARM_STEPS)
      seconds = answers = 0;
    simulate(f);
    seconds += predict(f, slo, &rules, &answers);
    double start = bench_cpu_seconds();
    bench_require(!fst_job_do(fst_slo_take_job(slo), NULL), "out of memory");
    double took = bench_cpu_seconds() - start;
    training = FST_MAX(training, took);
  }
  bench_require(answers == (size_t)HOSTS * TIMED_STEPS,
                "a host had no probability");
  printf("step %g\ntraining %g\nmemory %g\n", seconds / TIMED_STEPS, training,
         (bench_heap_bytes() - before) / HOSTS);
  fst_slo_free(slo);
  fst_inputs_release(&inputs);
}

int main(int argc, char **argv) {
  static fleet f;
  size_t metrics = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
  bench_require(metrics && metrics <= MOST_METRICS, "usage: hosts METRICS");
  lay_out(&f, metrics);
  fst_config *config =
      bench_config("<SLO \"s\">\nMetric m000\nMax 2.5\nScope host\n</SLO>");
  measure(&f, config->fleets);
  fst_config_free(config);
  return 0;
}
