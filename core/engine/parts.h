/* The inside of a fleet, for the files of this folder. */
#pragma once

#include "core/alert/alerts.h"
#include "core/alert/record.h"
#include "core/engine/fleet.h"
#include "core/engine/slo_timeline.h"

/* One SLO, with all that belongs to it. */
typedef struct {
  const fst_slo_config *config;
  fst_slo *slo;
  fst_causes *causes;
  fst_alerts *alerts;
  fst_slo_timeline timeline;
  bool *compliant; /* scratch, by host */
  size_t compliant_capacity;
  double training_seconds;
  bool warmed;         /* History has been read for it */
  bool metric_seen;    /* since the start */
  char unmatched[400]; /* if not: a hint */
} fst_objective;

enum { FST_HISTORY_NOTE_SIZE = 600 };

struct fst_fleet {
  const fst_fleet_config *config;
  fst_logger logger;
  bool deferred;
  fst_objective *objectives;
  fst_slo_results *slo_results;

  fst_states *states; /* NULL if they are not enabled */
  double rebuild_seconds;
  bool states_warmed;
  int state;              /* or -1 */
  bool in_unknown_state;  /* as of the last notice */
  fst_time radical_model; /* when the model was built that was noticed, or 0 */
  bool told_unknown, told_radical; /* receivers know of that alert */

  fst_time relearned_since; /* History is of no use before it */
  fst_time silent_until;
  fst_records journal;
  char history_note[FST_HISTORY_NOTE_SIZE];

  /* Of the last frame. */
  fst_time now;
  size_t steps;
  size_t reporting, silent, metric_count;
  bool maintenance;
};

/* Where a fleet's notices go: its journal, and the sink. */
typedef struct {
  fst_fleet *fleet;
  const fst_sink *sink;
  fst_time time;
} fst_delivery;

int fst_deliver(void *delivery, const fst_notice *notice);

/* Ends the alerts about states, for a fleet that learns none any more. */
int fst_close_state_alerts(fst_delivery *to);

int fst_objective_step(fst_objective *objective, const fst_frame *frame,
                       bool maintenance, fst_slo_results *results);

/* Does every training that is due, here and now. */
int fst_fleet_train(fst_fleet *fleet, const fst_cancel *cancel);
