/* Where the daemon's threads leave their values for the engine. They copy and
 * return. */
#pragma once

#include "core/config/config.h"
#include "core/ingest/batch.h"
#include "core/runtime/lane.h"
#include "core/runtime/thread.h"

typedef struct fst_intake fst_intake;

/* `engine` is rung when much is waiting. */
fst_intake *fst_intake_new(const fst_config *config, fst_bell *engine);
void fst_intake_free(fst_intake *intake);

/* One sample, by name: see fst_batch_series. */
typedef struct {
  const char *host;
  const char *series;
  fst_series_type type;
  fst_time time;
  fst_time interval;
  fst_value value;
  const fst_key *keys; /* the series', for the thread's lane; or NULL */
} fst_arrival;

/* Any thread. Past MaxQueue the sample is dropped and counted; only under
 * Synchronous does the caller wait instead. */
void fst_intake_add(fst_intake *intake, const fst_arrival *arrival);

/* The calling thread's lane, for samples whose names it knows; or NULL. If
 * fst_lane_add returns false, use fst_intake_add with the key. */
fst_lane *fst_intake_lane(fst_intake *intake);

/* An interval as a sample holds it. */
static inline uint32_t fst_intake_interval(fst_time interval) {
  return FST_MAX(FST_MIN(interval, UINT32_MAX), 1);
}

/* The engine's thread. Gives `take` all that waits. */
void fst_intake_collect(fst_intake *intake,
                        void (*take)(void *context, const fst_batch *batch),
                        void *context);

/* Samples dropped since the start. */
uint64_t fst_intake_dropped(const fst_intake *intake);
