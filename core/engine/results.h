/* What the engine gives for each step. Valid during the call that passes it. */
#pragma once

#include "core/alert/notice.h"
#include "core/states/states.h"

typedef struct {
  const fst_slo_config *config;
  fst_outlooks outlooks;
  const fst_alarm *alarms; /* one for each outlook */
  fst_slo_health health;
  double training_seconds; /* of the last training, or NaN */
} fst_slo_results;

typedef struct {
  const fst_fleet_config *config;
  const fst_frame *frame;
  bool maintenance;
  const fst_slo_results *slos; /* as many as the configuration has */
  const fst_state_reading
      *state; /* NULL unless one of the states' steps ended */
  fst_states_health states_health;
  double rebuild_seconds; /* of the last rebuild, or NaN */
} fst_results;

/* Either function may be NULL. A negative return stops the engine's run. A
 * step's notices follow its results. */
typedef struct {
  int (*results)(void *context, const fst_results *results);
  int (*notice)(void *context, const fst_notice *notice);
  void *context;
} fst_sink;

/* 1 if an SLO was missed in the step, 0 if all were met, NaN if none was
 * judged. */
double fst_results_violated(const fst_results *results);
