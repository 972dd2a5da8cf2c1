/* The threads that fetch values from servers. Each fleet that names
 * one has an intake of its own, so that its values reach no other. */
#pragma once

#include "core/base/log.h"
#include "core/runtime/intake.h"
#include "core/runtime/worker.h"

typedef struct {
  const fst_fleet_config *config;
  size_t index; /* which of its sources of this kind */
  fst_intake *intake;
} fst_subscriber;

/* One thread's task: fleets that poll the same share it. */
typedef struct {
  fst_subscriber *fleets;
  size_t count;
  fst_logger logger;
  fst_worker worker;
} fst_polling;

typedef struct {
  /* How many sources of this kind a fleet has. */
  size_t (*count)(const fst_fleet_config *fleet);
  /* Whether two fleets can share a thread. NULL: never. */
  bool (*same)(const fst_fleet_config *a, const fst_fleet_config *b);
  /* Returns once the worker is to stop. */
  void (*run)(fst_polling *polling, void *context);
} fst_poller_kind;

/* The core speaks no protocol, so its user brings these: see sources/live.c. */
typedef struct {
  const fst_poller_kind *kinds;
  size_t count;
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
