/* A thread of low priority that runs one job at a time. All but the running
 * itself happens on the engine's thread, which alone calls these. */
#pragma once

#include "core/base/job.h"
#include "core/runtime/thread.h"

typedef struct {
  fst_job *job;    /* NULL: there is none */
  double *seconds; /* gets the duration of a job that succeeds; may be NULL */
} fst_task;

/* Runs a task on the calling thread instead, and finishes it. */
int fst_task_do(fst_task task, const fst_cancel *cancel);

typedef struct fst_trainer fst_trainer;

/* `engine` is rung when a job has run. NULL if no thread can be had. */
fst_trainer *fst_trainer_start(fst_bell *engine, const fst_cancel *cancel);

/* Waits for the job that runs, and finishes it. Cancel it first. */
void fst_trainer_stop(fst_trainer *trainer);

bool fst_trainer_is_idle(const fst_trainer *trainer);

/* Only while it is idle. */
void fst_trainer_give(fst_trainer *trainer, fst_task task);

/* Finishes the job if it has run, and then says so and gives its status. */
bool fst_trainer_collect(fst_trainer *trainer, int *status);
