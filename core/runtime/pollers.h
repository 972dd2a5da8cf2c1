/* The threads that fetch values for the fleets with Ganglia lines. Each such
 * fleet has an intake of its own, so that its values reach no other. */
#pragma once

#include "core/base/log.h"
#include "core/runtime/intake.h"
#include "core/runtime/worker.h"

typedef struct {
  const fst_fleet_config *config;
  fst_intake *intake;
} fst_subscriber;

/* One thread's task: fleets with the same addresses and interval share it. */
typedef struct {
  fst_subscriber *fleets;
  size_t count;
  fst_logger logger;
  fst_worker worker;
} fst_polling;

/* The core speaks no protocol, so its user brings this. */
typedef struct {
  /* Returns once the worker is to stop. */
  void (*run)(fst_polling *polling, void *context);
  void *context;
} fst_poller;

typedef struct fst_pollers fst_pollers;

fst_pollers *fst_pollers_new(const fst_config *config, fst_poller poller,
                             fst_logger logger, fst_bell *engine);
void fst_pollers_free(fst_pollers *pollers);

/* Stop them also after a failure, and before the engine: they may be waiting
 * for it. */
int fst_pollers_start(fst_pollers *pollers);
void fst_pollers_stop(fst_pollers *pollers);

/* That of the fleet with this index; NULL if it polls nothing. */
fst_intake *fst_pollers_intake(const fst_pollers *pollers, size_t fleet);
