/* A thread that works and rests in turn, until it is told to stop. */
#pragma once

#include "core/base/job.h"
#include "core/runtime/thread.h"

/* Start it at zero. Its bell may ring before its start and after its stop. */
typedef struct {
  fst_cancel stop;
  fst_bell bell;
  pthread_t thread;
  bool started;
} fst_worker;

int fst_worker_start(fst_worker *worker, const char *name,
                     void *(*run)(void *context), void *context);

/* The worker's own thread. False, and at once, if it is to stop. */
bool fst_worker_rest(fst_worker *worker, fst_time duration);

/* Waits for the thread, if it was started. */
void fst_worker_stop(fst_worker *worker);
