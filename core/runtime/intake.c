#include "core/runtime/intake.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SHARDS = 16, CACHE_LINE = 64 };

/* Samples in one shard that are worth waking the engine for. */
enum { PLENTY = 8192 };

typedef struct {
  alignas(CACHE_LINE) pthread_mutex_t lock;
  fst_batch *filling;
  fst_batch *spare; /* the engine's */
  size_t counted;   /* the part of `filling` that `waiting` includes */
} shard;

/* A shard tells `waiting` of this many samples at once, so that the threads do
 * not fight over it. */
enum { COUNTED_TOGETHER = 32 };

struct fst_intake {
  shard shards[SHARDS];
  const fst_config *config;
  fst_bell *engine;
  fst_bell room;
  atomic_size_t waiting;
  _Atomic uint64_t dropped;
};

fst_intake *fst_intake_new(const fst_config *config, fst_bell *engine) {
  fst_intake *intake = aligned_alloc(CACHE_LINE, sizeof *intake);
  if (!intake)
    return NULL;
  *intake = (fst_intake){.config = config, .engine = engine};
  fst_bell_init(&intake->room);
  bool made = true;
  for (shard *part = intake->shards; part < intake->shards + SHARDS; part++) {
    pthread_mutex_init(&part->lock, NULL);
    part->filling = fst_batch_new();
    part->spare = fst_batch_new();
    made &= part->filling && part->spare;
  }
  if (made)
    return intake;
  fst_intake_free(intake);
  return NULL;
}

void fst_intake_free(fst_intake *intake) {
  if (!intake)
    return;
  for (shard *part = intake->shards; part < intake->shards + SHARDS; part++) {
    pthread_mutex_destroy(&part->lock);
    fst_batch_free(part->filling);
    fst_batch_free(part->spare);
  }
  fst_bell_release(&intake->room);
  free(intake);
}

static bool has_room(fst_intake *intake) {
  while (atomic_load_explicit(&intake->waiting, memory_order_relaxed) >=
         intake->config->max_queue) {
    if (!intake->config->synchronous)
      return false;
    fst_bell_ring(intake->engine);
    fst_bell_wait(&intake->room, FST_SECOND / 10);
  }
  return true;
}

static int append(fst_batch *batch, const fst_arrival *arrival) {
  int host = fst_batch_host(batch, arrival->host);
  int series = fst_batch_series(batch, arrival->series, &arrival->type);
  if (host < 0 || series < 0)
    return -ENOMEM;
  fst_time interval = FST_MAX(FST_MIN(arrival->interval, UINT32_MAX), 1);
  return fst_batch_add(batch, (fst_sample){arrival->time, arrival->value, host,
                                           series, interval});
}

void fst_intake_add(fst_intake *intake, const fst_arrival *arrival) {
  if (!has_room(intake)) {
    intake->dropped++;
    return;
  }
  /* The table of names goes by the hash's other end. */
  uint32_t hash = fst_hash(arrival->host, strlen(arrival->host));
  shard *part = &intake->shards[(hash >> 24) % SHARDS];
  pthread_mutex_lock(&part->lock);
  int status = append(part->filling, arrival);
  size_t count = part->filling->count;
  if (count - part->counted == COUNTED_TOGETHER) {
    part->counted = count;
    intake->waiting += COUNTED_TOGETHER;
  }
  pthread_mutex_unlock(&part->lock);
  if (status < 0)
    intake->dropped++;
  else if (count == PLENTY)
    fst_bell_ring(intake->engine);
}

/* The memory that a burst needed is given back once it is over. */
static void recycle(fst_batch **batch) {
  bool roomy = (*batch)->capacity > 8 * FST_MAX((*batch)->count, PLENTY);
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
  shard *end = intake->shards + SHARDS;
  /* All at one instant, or in a backfill some hosts would seem to run ahead. */
  for (shard *part = intake->shards; part < end; part++)
    pthread_mutex_lock(&part->lock);
  intake->waiting = 0;
  for (shard *part = intake->shards; part < end; part++) {
    fst_batch *full = part->filling;
    part->filling = part->spare;
    part->spare = full;
    part->counted = 0;
    pthread_mutex_unlock(&part->lock);
  }
  fst_bell_ring(&intake->room);

  for (shard *part = intake->shards; part < end; part++) {
    if (part->spare->count)
      take(context, part->spare);
    recycle(&part->spare);
  }
}

uint64_t fst_intake_dropped(const fst_intake *intake) {
  return intake->dropped;
}
