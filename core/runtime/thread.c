#include "core/runtime/thread.h"

#include <signal.h>
#include <time.h>

enum { NS_PER_MS = 1000000 };

int fst_thread_start(pthread_t *thread, const char *name,
                     void *(*run)(void *context), void *context) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int failure = pthread_create(thread, NULL, run, context);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!failure)
    pthread_setname_np(*thread, name);
  return -failure;
}

static fst_time read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * FST_SECOND + now.tv_nsec / NS_PER_MS;
}

fst_time fst_steady_time(void) { return read_clock(CLOCK_MONOTONIC); }

fst_time fst_wall_time(void) { return read_clock(CLOCK_REALTIME); }

void fst_bell_init(fst_bell *bell) {
  *bell =
      (fst_bell){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false};
}

void fst_bell_release(fst_bell *bell) {
  pthread_cond_destroy(&bell->changed);
  pthread_mutex_destroy(&bell->lock);
}

void fst_bell_ring(fst_bell *bell) {
  pthread_mutex_lock(&bell->lock);
  bell->rung = true;
  pthread_cond_signal(&bell->changed);
  pthread_mutex_unlock(&bell->lock);
}

bool fst_bell_wait(fst_bell *bell, fst_time patience) {
  fst_time end = fst_steady_time() + patience;
  struct timespec until = {end / FST_SECOND, end % FST_SECOND * NS_PER_MS};
  pthread_mutex_lock(&bell->lock);
  for (int late = 0; !bell->rung && !late;)
    late = pthread_cond_clockwait(&bell->changed, &bell->lock, CLOCK_MONOTONIC,
                                  &until);
  bool rung = bell->rung;
  bell->rung = false;
  pthread_mutex_unlock(&bell->lock);
  return rung;
}
