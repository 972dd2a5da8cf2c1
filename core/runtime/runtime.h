/* The engine inside a daemon: its threads, its queues and its DataDir. */
#pragma once

#include "core/engine/warm_start.h"
#include "core/runtime/intake.h"
#include "core/runtime/outbox.h"
#include "core/runtime/pollers.h"
#include "core/runtime/sinks.h"

typedef struct fst_runtime fst_runtime;

/* What the core cannot do by itself. */
typedef struct {
  fst_logger logger;
  fst_history_reader read_history;
  fst_poller poller; /* needed if a fleet has Ganglia lines */
  fst_sinks *sinks;  /* borrowed; the runtime starts and stops them */
  /* For a daemon with no thread to spare: the runtime then drains the outbox
   * into this, on a thread of its own. Borrowed; may be NULL. */
  const fst_receiver *receiver;
} fst_services;

/* Loads what was saved and starts the threads, so call it after the daemon has
 * forked. `config` is resolved, and outlives the runtime. */
int fst_runtime_start(const fst_config *config, const fst_services *services,
                      fst_runtime **runtime, fst_error *error);

/* Cancels training, saves, and frees. Nobody may use the intake or the outbox
 * any more. */
void fst_runtime_stop(fst_runtime *runtime);

fst_intake *fst_runtime_intake(fst_runtime *runtime);
fst_outbox *fst_runtime_outbox(fst_runtime *runtime);

/* How often the engine looks for work, and the outbox should be drained. */
fst_time fst_runtime_tick(const fst_runtime *runtime);
