/* Decides what of the daemon's fleets goes into DataDir, and when. Only the
 * engine's thread uses it. */
#pragma once

#include "core/runtime/store.h"
#include "core/runtime/watch.h"

/* Start it with the first five members, and the rest at zero. */
typedef struct {
  const fst_config *config;
  fst_logger logger;
  fst_store *store;
  fst_outbox *outbox;
  fst_watch *watches; /* one for each fleet, at zero until they are restored */

  fst_time started; /* by the wall */
  /* What has changed since its file was written. */
  bool models_stale, status_stale, report_stale;
  bool models_urgent;
  /* Steady: no sooner than this, so that writing stays a small cost. */
  fst_time next_models, next_urgent_models, next_alerts, next_status,
      next_report;
} fst_keeper;

/* Makes the watches, from what was saved as far as that can be used. */
int fst_keeper_restore(fst_keeper *keeper);

/* Notes that a step has closed. Call it before the step's values are posted, or
 * a crash could make them come twice. */
void fst_keeper_note_step(fst_keeper *keeper);

/* Writes what is due, and releases the notices that it has saved. */
void fst_keeper_update(fst_keeper *keeper);

/* Writes everything, at the daemon's end. */
void fst_keeper_finish(fst_keeper *keeper);
