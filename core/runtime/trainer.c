#include "core/runtime/trainer.h"

#include "core/runtime/worker.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NICENESS = 10 };

typedef enum { IDLE, GIVEN, DONE } phase;

typedef struct {
  int status;
  fst_time took;
} outcome;

struct fst_trainer {
  fst_worker worker;
  fst_bell *engine;
  const fst_cancel *cancel;
  _Atomic phase phase; /* says which thread owns the rest */
  fst_task task;
  outcome outcome;
};

static outcome run(fst_task task, const fst_cancel *cancel) {
  fst_time start = fst_steady_time();
  int status = task.job->run(task.job, cancel);
  return (outcome){status, fst_steady_time() - start};
}

static int finish(fst_task task, outcome result) {
  if (result.status == 0 && task.seconds)
    *task.seconds = fst_seconds(result.took);
  task.job->finish(task.job, result.status);
  return result.status;
}

int fst_task_do(fst_task task, const fst_cancel *cancel) {
  return finish(task, run(task, cancel));
}

static void *work(void *context) {
  fst_trainer *trainer = context;
  setpriority(PRIO_PROCESS, gettid(),
              getpriority(PRIO_PROCESS, gettid()) + NICENESS);
  do {
    if (trainer->phase == GIVEN) {
      trainer->outcome = run(trainer->task, trainer->cancel);
      trainer->phase = DONE;
      fst_bell_ring(trainer->engine);
    }
  } while (fst_worker_rest(&trainer->worker, FST_HOUR));
  return NULL;
}

fst_trainer *fst_trainer_start(fst_bell *engine, const fst_cancel *cancel) {
  fst_trainer *trainer = malloc(sizeof *trainer);
  if (!trainer)
    return NULL;
  *trainer = (fst_trainer){.engine = engine, .cancel = cancel};
  if (fst_worker_start(&trainer->worker, "fleetstate-fit", work, trainer) == 0)
    return trainer;
  free(trainer);
  return NULL;
}

void fst_trainer_stop(fst_trainer *trainer) {
  if (!trainer)
    return;
  fst_worker_stop(&trainer->worker);
  if (trainer->phase != IDLE)
    finish(trainer->task, trainer->phase == DONE ? trainer->outcome
                                                 : (outcome){-ECANCELED, 0});
  free(trainer);
}

bool fst_trainer_is_idle(const fst_trainer *trainer) {
  return trainer->phase == IDLE;
}

void fst_trainer_give(fst_trainer *trainer, fst_task task) {
  trainer->task = task;
  trainer->phase = GIVEN;
  fst_bell_ring(&trainer->worker.bell);
}

bool fst_trainer_collect(fst_trainer *trainer, int *status) {
  if (trainer->phase != DONE)
    return false;
  *status = finish(trainer->task, trainer->outcome);
  trainer->phase = IDLE;
  return true;
}
