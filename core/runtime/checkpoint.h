/* Decides what of the daemon's fleets goes into DataDir, and when. Only the
 * engine's thread uses it. */
#pragma once

#include "core/runtime/journal_writer.h"
#include "core/runtime/live_fleet.h"
#include "core/runtime/store.h"

/* Start it with the first six members, and the rest at zero. */
typedef struct {
  const fst_config *config;
  fst_logger logger;
  fst_store *store;
  fst_outbox *outbox;
  fst_sinks *sinks;
  fst_live_fleet
      *fleets; /* one for each fleet, at zero until they are restored */

  fst_journal_writer *journal; /* set once the fleets are restored */
  fst_time started;            /* by the wall */
  /* What has changed since its file was written. */
  bool models_stale, status_stale, report_stale;
  bool models_urgent;
  size_t steps_since_report;
  fst_error longer_step; /* what a raised Step does to RRD files, or "" */
  /* Steady: no sooner than this, so that writing stays a small cost. */
  fst_time next_models, next_urgent_models, next_alerts, next_status,
      next_report;
} fst_checkpoint;

/* Makes the fleets, from what was saved as far as that can be used. */
int fst_checkpoint_restore(fst_checkpoint *checkpoint);

/* Notes that a step has closed. Call it before the step's values are posted, or
 * a crash could make them come twice. */
void fst_checkpoint_note_step(fst_checkpoint *checkpoint);

/* Writes what is due, and releases the notices that it has saved. */
void fst_checkpoint_update(fst_checkpoint *checkpoint);

/* Writes everything, at the daemon's end. */
void fst_checkpoint_finish(fst_checkpoint *checkpoint);
