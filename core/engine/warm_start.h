/* A warm start: learns from recorded values beside the live fleet, and then
 * hands the models over. */
#pragma once

#include "core/engine/fleet.h"
#include "core/ingest/batch.h"

/* One pass over the fleet's History. */
typedef struct {
  const fst_fleet_config *config;
  fst_time span;        /* how much of its end is wanted */
  fst_time coarsest;    /* rows that average more are of no use; 0: any */
  fst_time fine_enough; /* finer rows need not be read */
  const fst_cancel *cancel;
  fst_logger logger;
  /* A negative return ends the pass, and is passed on. */
  int (*take)(void *context, const fst_batch *batch);
  void *context;
} fst_history_pass;

/* The core reads no files of values, so its user brings the reader. */
typedef int (*fst_history_reader)(const fst_history_pass *pass,
                                  fst_error *error);

/* The job that reads History for the models that have not learned yet; NULL if
 * there is nothing to do, or memory runs out. Take no other job from the fleet
 * until this one is finished. */
fst_job *fst_warm_start_job(fst_fleet *fleet, fst_history_reader read);
