/* Slow work that a stage hands out, to be run on whatever thread its caller
 * likes. A stage has at most one job out, so requests merge while it runs. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
  atomic_bool requested;
} fst_cancel;

/* Long loops ask at least every 100 ms, and then return -ECANCELED. NULL
 * never cancels. */
static inline bool fst_cancelled(const fst_cancel *cancel) {
  return cancel &&
         atomic_load_explicit(&cancel->requested, memory_order_relaxed);
}

/* The first member of a struct that holds the job's own copy of its input. */
typedef struct fst_job {
  /* Any thread. Touches nothing that the stage may change meanwhile. */
  int (*run)(struct fst_job *job, const fst_cancel *cancel);
  /* The stage's thread, exactly once and before the stage is freed. Installs
   * the result if `status` is 0, and frees the job. */
  void (*finish)(struct fst_job *job, int status);
} fst_job;

/* Runs and finishes a job here and now. NULL is no job. */
static inline int fst_job_do(fst_job *job, const fst_cancel *cancel) {
  if (!job)
    return 0;
  int status = job->run(job, cancel);
  job->finish(job, status);
  return status;
}
