/* Times the live diagnosis of 10,000 hosts with 100 noisy series each. */
#include "bench/driver.h"
#include "core/base/array.h"
#include "core/base/random.h"
#include "core/causes/causes.h"

#include <string.h>

enum { HOSTS = 10000, METRICS = 100, SERIES = HOSTS * METRICS };
enum { WARM_STEPS = 64, TIMED_STEPS = 32, FAULT_STEPS = 4, CULPRIT = 4321 };

typedef struct {
  char host_names[HOSTS][8], metric_names[METRICS][8];
  fst_metric metrics[METRICS];
  fst_host hosts[HOSTS];
  fst_cell cells[HOSTS][METRICS];
  fst_frame frame;
  fst_random random;
} fleet;

static void lay_out(fleet *f) {
  static const char *const instances[] = {""};
  for (int i = 0; i < METRICS; i++) {
    snprintf(f->metric_names[i], sizeof f->metric_names[i], "m%03d", i);
    f->metrics[i].name = f->metric_names[i];
  }
  for (int i = 0; i < HOSTS; i++) {
    snprintf(f->host_names[i], sizeof f->host_names[i], "h%05d", i);
    f->hosts[i] = (fst_host){f->host_names[i], true, f->cells[i], METRICS};
  }
  f->frame = (fst_frame){.step = FST_MINUTE,
                         .metrics = f->metrics,
                         .metric_count = METRICS,
                         .hosts = f->hosts,
                         .host_count = HOSTS,
                         .layout = 1,
                         .instances = instances};
}

/* Returns the CPU time that the diagnosis took of these steps. */
static double run(fleet *f, const fst_causes *causes, size_t steps,
                  bool faulty) {
  double seconds = 0;
  while (steps--) {
    for (size_t host = 0; host < HOSTS; host++)
      for (size_t metric = 0; metric < METRICS; metric++)
        f->cells[host][metric] =
            (fst_cell){metric, 0, 100 + 10 * fst_random_normal(&f->random)};
    f->cells[CULPRIT][0].value *= faulty ? 3 : 1;
    f->frame.start += f->frame.step;
    double start = bench_cpu_seconds();
    bench_require((!faulty || !fst_baseline_mark_trouble(causes->baseline,
                                                         &f->frame, NULL)) &&
                      !fst_baseline_step(causes->baseline, &f->frame),
                  "out of memory");
    seconds += bench_cpu_seconds() - start;
  }
  return seconds;
}

static double rank(const fleet *f, const fst_causes *causes, const char *host) {
  fst_diagnosis found;
  double start = bench_cpu_seconds();
  int status = fst_causes_diagnose(causes, &f->frame, host, &found);
  double seconds = bench_cpu_seconds() - start;
  bench_require(!status &&
                    !strcmp(found.causes[0].host, f->host_names[CULPRIT]),
                "the culprit was not found");
  return seconds;
}

int main(void) {
  static fleet f;
  lay_out(&f);
  fst_config *config =
      bench_config("<SLO \"s\">\nMetric latency\nMax 1\n</SLO>");
  double before = bench_heap_bytes();
  const fst_causes *causes =
      &(fst_causes){.baseline = fst_baseline_new(config->fleets),
                    .slo = config->fleets->slos};
  bench_require(causes->baseline, "out of memory");
  run(&f, causes, WARM_STEPS, false);
  printf("step %g\n",
         run(&f, causes, TIMED_STEPS, false) / TIMED_STEPS / SERIES * 1e9);
  printf("memory %g\n", (bench_heap_bytes() - before) / SERIES);
  run(&f, causes, FAULT_STEPS, true);
  printf("fleet %g\n", rank(&f, causes, NULL));
  printf("host %g\n", rank(&f, causes, f.host_names[CULPRIT]));
  fst_baseline_free(causes->baseline);
  fst_config_free(config);
  return 0;
}
