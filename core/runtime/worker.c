#include "core/runtime/worker.h"

int fst_worker_start(fst_worker *worker, const char *name,
                     void *(*run)(void *context), void *context) {
  int status = fst_thread_start(&worker->thread, name, run, context);
  worker->started = status == 0;
  return status;
}

bool fst_worker_rest(fst_worker *worker, fst_time duration) {
  if (!fst_cancelled(&worker->stop))
    fst_bell_wait(&worker->bell, duration);
  return !fst_cancelled(&worker->stop);
}

void fst_worker_stop(fst_worker *worker) {
  if (!worker->started)
    return;
  worker->stop.requested = true;
  fst_bell_ring(&worker->bell);
  pthread_join(worker->thread, NULL);
  worker->started = false;
}
