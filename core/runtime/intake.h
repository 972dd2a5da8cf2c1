/* Where the daemon's threads leave their values for the engine. They copy and
 * return. */
#pragma once

#include "core/config/config.h"
#include "core/ingest/batch.h"
#include "core/runtime/memo.h"
#include "core/runtime/thread.h"

typedef struct fst_intake fst_intake;

/* `engine` is rung when much is waiting. */
fst_intake *fst_intake_new(const fst_config *config, fst_bell *engine);
void fst_intake_free(fst_intake *intake);

/* Stand for a sample's names, and are quicker to make. */
typedef struct {
  fst_key host, series;
} fst_keys;

/* One sample, by name: see fst_batch_series. */
typedef struct {
  const char *host;
  const char *series;
  fst_series_type type;
  fst_time time;
  fst_time interval;
  fst_value value;
  const fst_keys *keys; /* to know the names by for a while, or NULL */
} fst_arrival;

/* Any thread. Past MaxQueue the sample is dropped and counted; only under
 * Synchronous does the caller wait instead. */
void fst_intake_add(fst_intake *intake, const fst_arrival *arrival);

/* The same by keys alone. If it returns false, use fst_intake_add. */
bool fst_intake_add_known(fst_intake *intake, const fst_keys *keys,
                          fst_time time, fst_time interval, fst_value value);

/* The engine's thread. Gives `take` all that waits. */
void fst_intake_collect(fst_intake *intake,
                        void (*take)(void *context, const fst_batch *batch),
                        void *context);

/* Samples dropped since the start. */
uint64_t fst_intake_dropped(const fst_intake *intake);
