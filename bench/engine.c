/* usage: engine HOSTS STEPS SERVICES NEW_NAMES SETTINGS
 *
 * Runs simulated hosts through the engine as a daemon does, with its status and
 * its saves, at steps of five minutes. Each host has ten stock metrics, and a
 * response time for each service. One host sends NEW_NAMES metrics that are
 * named anew at each step. */
#include "bench/driver.h"

#include "core/base/random.h"
#include "core/codec/section.h"
#include "core/engine/fleet.h"
#include "core/frame/framer.h"
#include "tests/sim/fleet_sim.h"

#include <fcntl.h>
#include <math.h>
#include <sys/resource.h>

enum { STEPS_BETWEEN_SAVES = 60 };

static void add(fst_batch *batch, const char *host, const char *name,
                double value) {
  int host_number = fst_batch_host(batch, host),
      series = fst_batch_series(batch, name, &FST_PLAIN_GAUGE);
  fst_sample sample = batch->samples[0];
  sample.host = host_number;
  sample.series = series;
  sample.value.gauge = value;
  bench_require(host_number >= 0 && series >= 0 &&
                    fst_batch_add(batch, sample) == 0,
                "out of memory");
}

/* The hosts share out the services, and each is now and then too slow. */
static void add_services(fst_batch *batch, size_t services, size_t step,
                         fst_random *random) {
  size_t hosts = fst_names_count(batch->hosts);
  for (size_t host = 0; services && host < hosts; host++) {
    char name[64];
    size_t service = host % services;
    snprintf(name, sizeof name, "curl-s%zu/response_time", service);
    double swell = fmax(0, sin((double)step / 40 + (double)service) - 0.9);
    add(batch, fst_names_get(batch->hosts, host), name,
        0.1 + 2 * swell + 0.01 * fst_random_normal(random));
  }
}

static void save(fst_framer *framer, fst_fleet *fleet) {
  static int nowhere;
  nowhere = nowhere ? nowhere : open("/dev/null", O_WRONLY);
  fst_codec codec = fst_codec_file_saver(nowhere);
  FST_SECTION(&codec, "series", 2, fst_framer_codec(framer, &codec));
  fst_fleet_models_codec(fleet, &codec);
  fst_codec_flush(&codec);
  bench_require(!codec.status, "cannot save");
  free(codec.output);
}

static void describe(const fst_fleet *fleet, bool timeline) {
  fst_json *json = fst_json_new(false);
  bench_require(json, "out of memory");
  fst_json_object(json, NULL);
  fst_fleet_describe(fleet, json, timeline);
  fst_json_free(json);
}

static int count_risks(void *risks, const fst_results *results) {
  *(size_t *)risks = 0;
  for (size_t i = 0; i < results->slo_count; i++)
    *(size_t *)risks += results->slos[i].health.ready;
  return 0;
}

int main(int argc, char **argv) {
  bench_require(argc == 6,
                "usage: engine HOSTS STEPS SERVICES NEW_NAMES SETTINGS");
  sim_settings settings = SIM_DEFAULTS;
  settings.hosts = strtoul(argv[1], NULL, 10);
  size_t steps = strtoul(argv[2], NULL, 10), ready = 0;
  size_t services = strtoul(argv[3], NULL, 10),
         new_names = strtoul(argv[4], NULL, 10);
  sim_fleet *sim = sim_new(&settings);
  fst_batch *batch = fst_batch_new();
  fst_config *config = bench_config(argv[5]);
  double heap = bench_heap_bytes(), spent = 0;
  fst_framer *framer = fst_framer_new(config->fleets, (fst_logger){0});
  fst_fleet *fleet = fst_fleet_new(config->fleets, (fst_logger){0});
  bench_require(sim && batch && framer && fleet, "out of memory");
  fst_random random = {1};
  for (size_t step = 1; step <= steps; step++) {
    fst_batch_clear(batch);
    sim_step(sim);
    bench_require(sim_fill(sim, batch) == 0, "out of memory");
    add_services(batch, services, step, &random);
    for (size_t i = 0; i < new_names; i++) {
      char name[64];
      snprintf(name, sizeof name, "job-%zu-%zu/gauge", step, i);
      add(batch, fst_names_get(batch->hosts, 0), name,
          fst_random_normal(&random));
    }
    double began = bench_cpu_seconds();
    fst_framer_add(framer, batch);
    for (const fst_frame *frame; fst_framer_next(framer, &frame) == 1;)
      bench_require(!fst_fleet_step(
                        fleet, frame,
                        &(fst_sink){.results = count_risks, .context = &ready}),
                    "a step failed");
    describe(fleet, step % STEPS_BETWEEN_SAVES == 0);
    if (step % STEPS_BETWEEN_SAVES == 0)
      save(framer, fleet);
    spent += bench_cpu_seconds() - began;
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("seconds %g\nheap %g\npeak %ld\nready %zu\n", spent,
         bench_heap_bytes() - heap, usage.ru_maxrss * 1024, ready);
  return 0;
}
