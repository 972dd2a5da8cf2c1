/* Saved state that got past its checksum. The input is a list of changes to a
 * true one, five bytes each: where, and the new byte. What loads must also be
 * safe to run on. */
#include "core/engine/fleet.h"
#include "core/frame/framer.h"
#include "tests/sim/fleet_sim.h"

#include <stdlib.h>
#include <string.h>

#define SLO(name, more) "<SLO " name ">\nMetric latency_ms\n" more "\n</SLO>\n"

static const char settings[] = SLO("a", "Percentile 80\nTarget 90")
    SLO("b", "Max 90\nScope host\nClassifier tan")
        SLO("c", "Max 90\nClassifier c45") SLO("d", "Max 90\nClassifier svm")
            SLO("e", "Max 90\nClassifier fbn")
                SLO("f", "Max 90\nClassifier aode");

enum { LEARNED_STEPS = 170, LATER_STEPS = 3 };

static fst_config *config;
static fst_codec original;
static fst_batch *later;

typedef struct {
  fst_framer *framer;
  fst_fleet *fleet;
} engine;

static engine start(void) {
  engine made = {fst_framer_new(config->fleets, (fst_logger){0}),
                 fst_fleet_new(config->fleets, (fst_logger){0})};
  if (!made.framer || !made.fleet)
    abort();
  return made;
}

static void stop(engine running) {
  fst_fleet_free(running.fleet);
  fst_framer_free(running.framer);
}

static void code(engine running, fst_codec *codec) {
  fst_framer_codec(running.framer, codec);
  fst_fleet_alerts_codec(running.fleet, codec, 0, &(fst_sink){0});
  fst_fleet_models_codec(running.fleet, codec);
}

static void run(engine running, const fst_batch *batch, int most_steps) {
  const fst_frame *frame;
  fst_framer_add(running.framer, batch);
  while (most_steps-- && fst_framer_next(running.framer, &frame) == 1)
    fst_fleet_step(running.fleet, frame, &(fst_sink){0});
}

static void prepare(void) {
  sim_settings small = SIM_DEFAULTS;
  small.hosts = 3;
  sim_fleet *sim = sim_new(&small);
  fst_batch *earlier = fst_batch_new();
  fst_error error;
  later = fst_batch_new();
  config = fst_config_new();
  if (!sim || !earlier || !later || !config ||
      fst_config_parse(config, settings, &error) < 0 ||
      fst_config_resolve(config, small.step, &error) < 0)
    abort();
  for (int step = 0; step < LEARNED_STEPS + LATER_STEPS; step++) {
    sim_step(sim);
    sim_fill(sim, step < LEARNED_STEPS ? earlier : later);
  }
  engine running = start();
  run(running, earlier, LEARNED_STEPS);
  original = fst_codec_saver();
  code(running, &original);
  stop(running);
  fst_batch_free(earlier);
  sim_free(sim);
}

static void use(engine running, bool train) {
  if (train)
    fst_fleet_relearn(running.fleet, 0);
  else
    fst_fleet_defer_training(running.fleet);
  run(running, later, LATER_STEPS);
  fst_json *json = fst_json_new(false);
  fst_json_object(json, NULL);
  fst_fleet_describe(running.fleet, json, true);
  fst_json_free(json);
  fst_codec saver = fst_codec_saver();
  code(running, &saver);
  free(saver.output);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (!config)
    prepare();
  uint8_t *changed = malloc(original.position);
  if (!changed)
    abort();
  memcpy(changed, original.output, original.position);
  for (size_t at = 0; at + 5 <= size; at += 5) {
    uint32_t place;
    memcpy(&place, bytes + at, sizeof place);
    changed[place % original.position] = bytes[at + 4];
  }
  engine running = start();
  fst_codec loader = fst_codec_loader(changed, original.position);
  loader.unchecked = true;
  code(running, &loader);
  if (loader.status == 0)
    use(running, size % 40 == 1);
  stop(running);
  free(changed);
  return 0;
}
