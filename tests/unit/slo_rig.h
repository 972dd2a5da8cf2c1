/* One SLO on frames that a test fills in: up to four hosts, a to d, with the
 * metrics "load", "slo" and "swap". */
#pragma once

#include "tests/unit/rig.h"

#include "core/base/random.h"
#include "core/slo/slo.h"

enum { LOAD, SLO, SWAP, METRICS, MOST_HOSTS = 4 };

typedef struct {
  fst_config *config;
  fst_slo *slo;
  fst_inputs *inputs;
  fst_random random;
  fst_time now;
  size_t hosts;
  double values[MOST_HOSTS][METRICS]; /* NaN: none */
  bool maintenance;
  bool untrained; /* the test takes the jobs */
  fst_outlook outlooks[MOST_HOSTS];
} rig;

static inline void configure(rig *r, const char *options) {
  char text[400] = "";
  fst_text_append(text, sizeof text, "<SLO s>\nMetric slo\n%s\n</SLO>",
                  options);
  r->config = config_of(text, FST_MINUTE);
  r->slo = fst_slo_new(r->config->fleets, r->config->fleets->slos);
  r->inputs = calloc(1, sizeof *r->inputs);
  require(r->slo && r->inputs);
  fst_slo_use_inputs(r->slo, r->inputs);
}

static inline rig start(const char *options) {
  rig r = {.random = {1}, .now = 20000 * FST_DAY, .hosts = 1};
  for (size_t host = 0; host < MOST_HOSTS; host++)
    r.values[host][LOAD] = r.values[host][SLO] = r.values[host][SWAP] = NAN;
  configure(&r, options);
  return r;
}

static inline void stop(rig *r) {
  fst_slo_free(r->slo);
  fst_inputs_release(r->inputs);
  free(r->inputs);
  fst_config_free(r->config);
}

/* Saves the SLO, and loads it under `options`. */
static inline void restart(rig *r, const char *options) {
  fst_codec saver = fst_codec_saver();
  fst_inputs_codec(r->inputs, &saver);
  fst_slo_codec(r->slo, &saver);
  assert_int_equal(saver.status, 0);
  stop(r);
  configure(r, options);
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  fst_inputs_codec(r->inputs, &loader);
  fst_slo_codec(r->slo, &loader);
  assert_int_equal(loader.status, 0);
  free(saver.output);
}

/* Returns the first outlook. */
static inline fst_outlook step(rig *r) {
  static const char *const names[] = {"a", "b", "c", "d"};
  fst_metric metrics[] = {{.name = "load"}, {.name = "slo"}, {.name = "swap"}};
  fst_host hosts[MOST_HOSTS];
  fst_cell cells[MOST_HOSTS][METRICS];
  for (size_t i = 0; i < r->hosts; i++)
    hosts[i] = (fst_host){names[i], true, cells[i], 0};
  for (size_t metric = 0; metric < METRICS; metric++) {
    double sum = 0;
    for (size_t i = 0; i < r->hosts; i++) {
      double value = r->values[i][metric];
      if (isnan(value))
        continue;
      cells[i][hosts[i].cell_count++] = (fst_cell){metric, 0, value};
      metrics[metric].hosts++;
      sum += value;
    }
    metrics[metric].mean = sum / metrics[metric].hosts;
  }
  fst_frame frame = {.start = r->now,
                     .step = FST_MINUTE,
                     .metrics = metrics,
                     .metric_count = METRICS,
                     .hosts = hosts,
                     .host_count = r->hosts,
                     .layout = r->hosts};
  r->now += FST_MINUTE;
  fst_outlooks outlooks;
  require(!fst_slo_step(r->slo, &frame, r->maintenance, &outlooks));
  memcpy(r->outlooks, outlooks.items, outlooks.count * sizeof(fst_outlook));
  if (!r->untrained)
    require(!fst_job_do(fst_slo_take_job(r->slo), NULL));
  return r->outlooks[0];
}

static inline fst_outlook step_with(rig *r, double load, double value) {
  r->values[0][LOAD] = load;
  r->values[0][SLO] = value;
  return step(r);
}

static inline double uniform(rig *r) { return fst_random_uniform(&r->random); }

/* A number of the SLO's description. */
static inline double described(const rig *r, const char *key) {
  fst_json *json = fst_json_new(false);
  fst_json_object(json, NULL);
  fst_slo_describe(r->slo, json);
  fst_json_end_object(json);
  yajl_val tree;
  fst_error error;
  require(!fst_json_parse(fst_json_finish(json), &tree, &error));
  double number = fst_json_get_number(tree, key);
  yajl_tree_free(tree);
  fst_json_free(json);
  return number;
}
