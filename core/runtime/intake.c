/* One lock serves all threads: it is held for nanoseconds, and collectd passes
 * every value through two locks of its own first. */
#include "core/runtime/intake.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* Samples that are worth waking the engine for. */
enum { PLENTY = 131072 };

/* The engine was the last to touch a batch's memory, so it is fetched early. */
enum { FETCHED_AHEAD = 16 };

enum { SPINS = 1000, NAP_NS = 500000 };

struct fst_intake {
  atomic_bool locked;
  fst_batch *filling;
  fst_batch *spare; /* the engine's */
  const fst_config *config;
  fst_bell *engine;
  fst_bell room;
  _Atomic uint64_t dropped;
  fst_memo hosts, series; /* their numbers in `filling` */
};

fst_intake *fst_intake_new(const fst_config *config, fst_bell *engine) {
  fst_intake *intake = calloc(1, sizeof *intake);
  if (!intake)
    return NULL;
  intake->config = config;
  intake->engine = engine;
  fst_bell_init(&intake->room);
  intake->filling = fst_batch_new();
  intake->spare = fst_batch_new();
  if (intake->filling && intake->spare)
    return intake;
  fst_intake_free(intake);
  return NULL;
}

void fst_intake_free(fst_intake *intake) {
  if (!intake)
    return;
  fst_batch_free(intake->filling);
  fst_batch_free(intake->spare);
  fst_bell_release(&intake->room);
  free(intake);
}

/* If it is not free at once, its holder is off the processor. Yielding to it
 * would only hand the turn to another waiter. */
static void wait_for_lock(const fst_intake *intake) {
  for (int spin = 0; spin < SPINS; spin++)
    if (!atomic_load_explicit(&intake->locked, memory_order_relaxed))
      return;
  nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

/* One atomic exchange, where a mutex takes two and costs as much as the rest of
 * the work. */
static inline void lock(fst_intake *intake) {
  while (atomic_exchange_explicit(&intake->locked, true, memory_order_acquire))
    wait_for_lock(intake);
}

static void unlock(fst_intake *intake) {
  atomic_store_explicit(&intake->locked, false, memory_order_release);
}

static bool is_full(const fst_intake *intake) {
  return intake->filling->count >= intake->config->max_queue;
}

/* Ends the lock. */
static inline void append(fst_intake *intake, int host, int series,
                          fst_time time, fst_time interval, fst_value value) {
  fst_batch *batch = intake->filling;
  interval = FST_MAX(FST_MIN(interval, UINT32_MAX), 1);
  bool added = host >= 0 && series >= 0 &&
               fst_batch_add(batch, (fst_sample){time, value, host, series,
                                                 interval}) == 0;
  size_t count = batch->count;
  if (count + FETCHED_AHEAD < batch->capacity)
    __builtin_prefetch(&batch->samples[count + FETCHED_AHEAD], 1);
  unlock(intake);
  if (!added)
    intake->dropped++;
  else if (count == PLENTY)
    fst_bell_ring(intake->engine);
}

void fst_intake_add(fst_intake *intake, const fst_arrival *arrival) {
  for (lock(intake); is_full(intake); lock(intake)) {
    unlock(intake);
    if (!intake->config->synchronous) {
      intake->dropped++;
      return;
    }
    fst_bell_ring(intake->engine);
    fst_bell_wait(&intake->room, FST_SECOND / 10);
  }
  int host = fst_batch_host(intake->filling, arrival->host);
  int series =
      fst_batch_series(intake->filling, arrival->series, &arrival->type);
  if (arrival->keys && host >= 0 && series >= 0) {
    fst_memo_keep(&intake->hosts, &arrival->keys->host, host);
    fst_memo_keep(&intake->series, &arrival->keys->series, series);
  }
  append(intake, host, series, arrival->time, arrival->interval,
         arrival->value);
}

bool fst_intake_add_known(fst_intake *intake, const fst_keys *keys,
                          fst_time time, fst_time interval, fst_value value) {
  lock(intake);
  int host = fst_memo_find(&intake->hosts, &keys->host);
  int series = fst_memo_find(&intake->series, &keys->series);
  if (host < 0 || series < 0 || is_full(intake)) {
    unlock(intake);
    return false;
  }
  append(intake, host, series, time, interval, value);
  return true;
}

/* The memory that a burst needed is given back once it is over. */
static void recycle(fst_batch **batch) {
  bool roomy = (*batch)->capacity > 2 * FST_MAX((*batch)->count, PLENTY);
  fst_batch *small = roomy ? fst_batch_new() : NULL;
  if (small) {
    fst_batch_free(*batch);
    *batch = small;
  }
  fst_batch_clear(*batch);
}

void fst_intake_collect(fst_intake *intake,
                        void (*take)(void *context, const fst_batch *batch),
                        void *context) {
  lock(intake);
  fst_batch *full = intake->filling;
  intake->filling = intake->spare;
  fst_memo_clear(&intake->hosts);
  fst_memo_clear(&intake->series);
  unlock(intake);
  intake->spare = full;
  fst_bell_ring(&intake->room);

  if (full->count)
    take(context, full);
  recycle(&intake->spare);
}

uint64_t fst_intake_dropped(const fst_intake *intake) {
  return intake->dropped;
}
