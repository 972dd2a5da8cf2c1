#include "core/config/config.h"

#include "core/base/array.h"
#include "core/config/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_HORIZON_STEPS = 6, MOST_HORIZON_STEPS = 1000000 };

/* Appends a block with default settings to `blocks`, whose structs begin with
 * their name. Returns the array, which has moved; `*count` grows on success. */
static void *append_block(void *blocks, size_t *count, size_t size,
                          fst_block block, const char *name) {
  char *grown = realloc(blocks, (*count + 1) * size);
  if (!grown)
    return blocks;
  void *added = memset(grown + *count * size, 0, size);
  char *copy = strdup(name);
  if (!copy || fst_settings_init(block, added) < 0) {
    fst_settings_release(block, added);
    free(copy);
    return grown;
  }
  fst_text_clean(copy);
  *(char **)added = copy;
  ++*count;
  return grown;
}

fst_slo_config *fst_config_add_slo(fst_fleet_config *fleet, const char *name) {
  size_t index = fleet->slo_count;
  fleet->slos = append_block(fleet->slos, &fleet->slo_count,
                             sizeof *fleet->slos, FST_BLOCK_SLO, name);
  return index < fleet->slo_count ? &fleet->slos[index] : NULL;
}

fst_fold_config *fst_config_add_fold(fst_fleet_config *fleet,
                                     const char *name) {
  size_t index = fleet->fold_count;
  fleet->folds = append_block(fleet->folds, &fleet->fold_count,
                              sizeof *fleet->folds, FST_BLOCK_FOLD, name);
  return index < fleet->fold_count ? &fleet->folds[index] : NULL;
}

fst_prometheus_config *fst_config_add_prometheus(fst_fleet_config *fleet,
                                                 const char *url) {
  size_t index = fleet->prometheus_count;
  fleet->prometheus =
      append_block(fleet->prometheus, &fleet->prometheus_count,
                   sizeof *fleet->prometheus, FST_BLOCK_PROMETHEUS, url);
  return index < fleet->prometheus_count ? &fleet->prometheus[index] : NULL;
}

static void release_blocks(void *blocks, size_t count, size_t size,
                           fst_block block) {
  for (size_t i = 0; i < count; i++) {
    void *settings = (char *)blocks + i * size;
    fst_settings_release(block, settings);
    free(*(char **)settings);
  }
  free(blocks);
}

static void release_fleet(fst_fleet_config *fleet) {
  for (size_t i = 0; i < fleet->slo_count; i++)
    fst_patterns_release(&fleet->slos[i].metrics);
  release_blocks(fleet->slos, fleet->slo_count, sizeof *fleet->slos,
                 FST_BLOCK_SLO);
  release_blocks(fleet->folds, fleet->fold_count, sizeof *fleet->folds,
                 FST_BLOCK_FOLD);
  release_blocks(fleet->prometheus, fleet->prometheus_count,
                 sizeof *fleet->prometheus, FST_BLOCK_PROMETHEUS);
  fst_settings_release(FST_BLOCK_FINDINGS, &fleet->findings);
  fst_settings_release(FST_BLOCK_STATES, &fleet->states);
  fst_settings_release(FST_BLOCK_FLEET, fleet);
  free(fleet->name);
}

static fst_fleet_config *append_fleet(fst_config *config, const char *name) {
  size_t index = config->fleet_count;
  config->fleets = append_block(config->fleets, &config->fleet_count,
                                sizeof *config->fleets, FST_BLOCK_FLEET, name);
  if (index == config->fleet_count)
    return NULL;
  fst_fleet_config *fleet = &config->fleets[index];
  bool ready = fst_settings_init(FST_BLOCK_FINDINGS, &fleet->findings) == 0 &&
               fst_settings_init(FST_BLOCK_STATES, &fleet->states) == 0 &&
               fst_settings_init(FST_BLOCK_TUNING, &fleet->tuning) == 0;
  return ready ? fleet : NULL;
}

fst_fleet_config *fst_config_add_fleet(fst_config *config, const char *name) {
  if (config->layout != FST_FLEET_BLOCKS)
    release_fleet(&config->fleets[--config->fleet_count]);
  config->layout = FST_FLEET_BLOCKS;
  return append_fleet(config, name);
}

fst_fleet_config *fst_config_find_fleet(const fst_config *config,
                                        const char *name) {
  for (size_t i = 0; i < config->fleet_count; i++)
    if (strcmp(config->fleets[i].name, name) == 0)
      return &config->fleets[i];
  return NULL;
}

fst_config *fst_config_new(void) {
  fst_config *config = calloc(1, sizeof *config);
  if (!config)
    return NULL;
  config->interval = -1;
  if (fst_settings_init(FST_BLOCK_PLUGIN, config) < 0 ||
      !append_fleet(config, "all")) {
    fst_config_free(config);
    return NULL;
  }
  return config;
}

void fst_config_free(fst_config *config) {
  if (!config)
    return;
  for (size_t i = 0; i < config->fleet_count; i++)
    release_fleet(&config->fleets[i]);
  fst_settings_release(FST_BLOCK_PLUGIN, config);
  free(config->fleets);
  free(config);
}

int fst_config_set(fst_block block, void *settings, const char *option,
                   const char *value, fst_error *error) {
  const fst_option *row = fst_option_find(block, option);
  if (!row)
    return fst_fail(error, -EINVAL, "unknown option %s", option);
  return fst_option_set(row, settings, &value, 1, error);
}

fst_time fst_fleet_config_poll_interval(const fst_fleet_config *fleet) {
  return fleet->ganglia_interval < 0 ? FST_MIN(fleet->step, FST_GMETAD_INTERVAL)
                                     : fleet->ganglia_interval;
}

bool fst_fleet_config_has_history(const fst_fleet_config *fleet) {
  bool found = fleet->history;
  for (size_t i = 0; i < fleet->prometheus_count; i++)
    found |= fleet->prometheus[i].backfill;
  return found;
}

static fst_time whole_steps(fst_time duration, fst_time step) {
  return (duration + step - 1) / step * step;
}

static int resolve_slo(fst_slo_config *slo, fst_time step, fst_error *error) {
  slo->horizon = slo->horizon < 0 ? DEFAULT_HORIZON_STEPS * step
                                  : whole_steps(slo->horizon, step);
  if (slo->horizon > MOST_HORIZON_STEPS * step)
    return fst_fail(error, -EINVAL,
                    "SLO \"%s\": Horizon is over %d steps; shorten it, or "
                    "lengthen Step",
                    slo->name, MOST_HORIZON_STEPS);
  if (slo->metric && !slo->metrics.count &&
      fst_patterns_add(&slo->metrics, slo->metric, error) < 0)
    return -EINVAL;
  return fst_slo_config_check(slo, error);
}

static int resolve_fleet(fst_fleet_config *fleet, fst_time interval,
                         fst_error *error) {
  if (fleet->step < 0)
    fleet->step = interval;
  if (fleet->ganglia.count)
    fleet->ganglia_interval = fst_fleet_config_poll_interval(fleet);
  if (fleet->forget < 0)
    fleet->forget = FST_MAX(FST_HOUR, 12 * fleet->step);
  fst_states_config *states = &fleet->states;
  states->step = whole_steps(states->step < 0 ? 5 * FST_MINUTE : states->step,
                             fleet->step);
  if (fleet->tuning.warning_lower >= fleet->tuning.warning_upper)
    return fst_fail(error, -EINVAL,
                    "<Tuning>: WarningLower must be below WarningUpper");
  int status = 0;
  for (size_t i = 0; i < fleet->slo_count && status == 0; i++)
    status = resolve_slo(&fleet->slos[i], fleet->step, error);
  return status;
}

int fst_config_resolve(fst_config *config, fst_time interval,
                       fst_error *error) {
  int status = 0;
  for (size_t i = 0; i < config->fleet_count && status == 0; i++) {
    config->fleets[i].whole = config;
    status = resolve_fleet(&config->fleets[i], FST_MAX(interval, 1), error);
  }
  return status;
}
