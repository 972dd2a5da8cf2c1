/* Threads, clocks and waiting, as a guest in someone else's process. */
#pragma once

#include "core/base/duration.h"

#include <pthread.h>

/* The thread takes no signal: they belong to the daemon. */
int fst_thread_start(pthread_t *thread, const char *name,
                     void *(*run)(void *context), void *context);

/* Since some moment in the past, whatever is done to the machine's clock. */
fst_time fst_steady_time(void);

fst_time fst_wall_time(void);

/* Wakes one sleeping thread. A ring that comes before the wait is not lost.
 * With glibc, one that is all zero is ready. */
typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  bool rung;
} fst_bell;

void fst_bell_init(fst_bell *bell);
void fst_bell_release(fst_bell *bell);
void fst_bell_ring(fst_bell *bell);

/* False if `patience` ran out first. */
bool fst_bell_wait(fst_bell *bell, fst_time patience);
