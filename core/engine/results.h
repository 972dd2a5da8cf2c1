/* What the engine gives for each step. Valid during the call that passes it. */
#pragma once

#include "core/alert/notice.h"
#include "core/findings/findings.h"
#include "core/states/states.h"

typedef struct {
  const fst_slo_config *config;
  bool maintenance; /* the fleet's, or a silence of its own */
  fst_outlooks outlooks;
  const fst_alarm *alarms; /* one for each outlook */
  fst_slo_health health;
  double training_seconds; /* of the last training, or NaN */
} fst_slo_results;

typedef struct {
  const fst_fleet_config *config;
  const fst_frame *frame;
  bool maintenance;
  const fst_role_list *roles;
  const fst_findings *findings;
  /* The configuration's SLOs in its order, without the templates, and then
   * those that the templates have made, which come and go. */
  const fst_slo_results *slos;
  size_t slo_count;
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
