/* The fleet's list of SLOs, and one SLO's way through a step. */
#include "core/engine/parts.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void free_objective(fst_objective *objective) {
  if (!objective)
    return;
  fst_slo_free(objective->slo);
  fst_alerts_free(objective->alerts);
  fst_review_free(objective->review);
  fst_slo_config_free_instance(objective->instance);
  free(objective);
}

int fst_objective_renew(fst_fleet *fleet, fst_objective *objective) {
  const fst_fleet_config *config = fleet->config;
  fst_slo *slo = fst_slo_new(config, objective->config);
  fst_review *review =
      fst_review_new(objective->config, config->step, config->whole_input);
  bool made = slo && review;
  fst_slo_free(made ? objective->slo : slo);
  fst_review_free(made ? objective->review : review);
  if (!made)
    return -ENOMEM;
  fst_slo_use_roles(slo, fst_roles_list(fleet->roles));
  fst_slo_use_inputs(slo, &fleet->inputs);
  objective->slo = slo;
  objective->review = review;
  return 0;
}

static int make_objective(fst_fleet *fleet, fst_objective *objective,
                          const fst_slo_config *config, const char *group) {
  *objective = (fst_objective){.config = config, .training_seconds = NAN};
  int status =
      group ? fst_slo_config_instantiate(config, group, &objective->instance,
                                         &(fst_error){""})
            : 0;
  if (status < 0)
    return status;
  if (group)
    objective->config = objective->instance;
  if (fst_objective_find(fleet, objective->config->name))
    return -EEXIST;
  objective->alerts = fst_alerts_new(fleet->config, objective->config);
  return objective->alerts ? fst_objective_renew(fleet, objective) : -ENOMEM;
}

int fst_objective_add(fst_fleet *fleet, const fst_slo_config *config,
                      const char *group, fst_objective **added) {
  size_t count = fleet->objective_count + 1;
  if (FST_RESERVE(fleet->objectives, fleet->objective_capacity, count) < 0 ||
      FST_RESERVE(fleet->slo_results, fleet->result_capacity, count) < 0)
    return -ENOMEM;
  fst_objective *objective = malloc(sizeof *objective);
  int status =
      objective ? make_objective(fleet, objective, config, group) : -ENOMEM;
  if (status < 0)
    free_objective(objective);
  else
    *added = fleet->objectives[fleet->objective_count++] = objective;
  return status;
}

void fst_objective_remove(fst_fleet *fleet, size_t index) {
  free_objective(fleet->objectives[index]);
  for (fleet->objective_count--; index < fleet->objective_count; index++)
    fleet->objectives[index] = fleet->objectives[index + 1];
}

fst_objective *fst_objective_find(const fst_fleet *fleet, const char *name) {
  for (size_t i = 0; i < fleet->objective_count; i++)
    if (strcmp(fleet->objectives[i]->config->name, name) == 0)
      return fleet->objectives[i];
  return NULL;
}

/* Exports often hold counters as they are, and a ratio of those hides all. */
static void check_total(const fst_fleet *fleet, fst_objective *objective,
                        fst_outlooks outlooks) {
  enum { TELLING_RISES = 30 };
  double total = outlooks.count ? outlooks.items[0].notes.total : NAN;
  if (!fst_slo_config_is_ratio(objective->config) || isnan(total) ||
      objective->total_rises >= TELLING_RISES)
    return;
  objective->total_rises += total > objective->last_total;
  if (objective->total_rises == TELLING_RISES)
    fst_log(&fleet->logger, FST_LOG_WARNING,
            "SLO %s: its Total has only ever risen, like a running count; a "
            "ratio needs rates, or each step's count",
            objective->config->name);
  if (total < objective->last_total)
    objective->total_rises = TELLING_RISES;
  objective->last_total = total;
}

int fst_objective_step(fst_fleet *fleet, fst_objective *objective,
                       const fst_frame *frame, fst_slo_results *results) {
  const fst_slo_config *config = objective->config;
  bool maintenance = fleet->maintenance ||
                     fst_silences_cover(&fleet->silences, config, frame->start);
  fst_frame own = *frame;
  if (config->scope == FST_SCOPE_HOST)
    own.muted = fst_silences_hosts(&fleet->silences, config, frame);
  *results = (fst_slo_results){.config = config,
                               .maintenance = maintenance,
                               .training_seconds = objective->training_seconds};
  int status =
      fst_slo_step(objective->slo, &own, maintenance, &results->outlooks);
  if (status >= 0)
    status = fst_alerts_step(objective->alerts, &own, results->outlooks,
                             maintenance, &results->alarms);
  if (status >= 0)
    check_total(fleet, objective, results->outlooks);
  results->health = fst_slo_get_health(objective->slo);
  return status < 0
             ? status
             : fst_review_step(objective->review, &own, results, maintenance);
}
