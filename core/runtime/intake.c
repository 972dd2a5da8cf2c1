#include "core/runtime/intake.h"

#include <stdlib.h>

/* Samples that are worth waking the engine for. */
enum { PLENTY = 131072 };

/* Further threads take the lock for each sample. */
enum { MOST_LANES = 64 };

struct fst_intake {
  const fst_config *config;
  pthread_key_t own_lane;
  fst_bell *engine;
  fst_bell room;
  fst_batch *spare; /* the engine's */
  _Atomic uint64_t dropped;

  pthread_mutex_t lock;
  fst_batch *filling;
  fst_lane *lanes[MOST_LANES];
  size_t lane_count;
};

fst_intake *fst_intake_new(const fst_config *config, fst_bell *engine) {
  fst_intake *intake = calloc(1, sizeof *intake);
  if (!intake || pthread_key_create(&intake->own_lane, NULL) != 0) {
    free(intake);
    return NULL;
  }
  intake->config = config;
  intake->engine = engine;
  pthread_mutex_init(&intake->lock, NULL);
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
  for (size_t i = 0; i < intake->lane_count; i++)
    fst_lane_free(intake->lanes[i]);
  fst_batch_free(intake->filling);
  fst_batch_free(intake->spare);
  fst_bell_release(&intake->room);
  pthread_mutex_destroy(&intake->lock);
  pthread_key_delete(intake->own_lane);
  free(intake);
}

fst_lane *fst_intake_lane(fst_intake *intake) {
  return pthread_getspecific(intake->own_lane);
}

/* These need the lock. */

static fst_lane *open_lane(fst_intake *intake) {
  fst_lane *lane = fst_intake_lane(intake);
  if (lane || intake->lane_count == MOST_LANES)
    return lane;
  lane = fst_lane_new();
  if (!lane || pthread_setspecific(intake->own_lane, lane) != 0) {
    fst_lane_free(lane);
    return NULL;
  }
  return intake->lanes[intake->lane_count++] = lane;
}

static size_t most_samples(const fst_intake *intake) {
  return intake->config->synchronous ? SIZE_MAX : intake->config->max_queue;
}

static void empty_lane(fst_intake *intake, fst_lane *lane) {
  size_t dropped = fst_lane_move(lane, intake->filling, most_samples(intake));
  if (dropped)
    intake->dropped += dropped;
}

static bool add_directly(fst_intake *intake, const fst_arrival *arrival) {
  fst_batch *batch = intake->filling;
  if (batch->count >= most_samples(intake))
    return false;
  int host = fst_batch_host(batch, arrival->host);
  int series = fst_batch_series(batch, arrival->series, &arrival->type);
  return host >= 0 && series >= 0 &&
         fst_batch_add(
             batch, (fst_sample){arrival->time, arrival->value, host, series,
                                 fst_intake_interval(arrival->interval)}) == 0;
}

void fst_intake_add(fst_intake *intake, const fst_arrival *arrival) {
  const fst_config *config = intake->config;
  pthread_mutex_lock(&intake->lock);
  while (config->synchronous && intake->filling->count >= config->max_queue) {
    pthread_mutex_unlock(&intake->lock);
    fst_bell_ring(intake->engine);
    fst_bell_wait(&intake->room, FST_SECOND / 10);
    pthread_mutex_lock(&intake->lock);
  }
  size_t before = intake->filling->count;
  fst_lane *lane = arrival->keys ? open_lane(intake) : NULL;
  if (lane) {
    empty_lane(intake, lane);
    fst_lane_learn(lane, arrival->keys, arrival->series, &arrival->type);
  }
  if (!add_directly(intake, arrival))
    intake->dropped++;
  bool plenty = before < PLENTY && intake->filling->count >= PLENTY;
  pthread_mutex_unlock(&intake->lock);
  if (plenty)
    fst_bell_ring(intake->engine);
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
  pthread_mutex_lock(&intake->lock);
  for (size_t i = 0; i < intake->lane_count; i++) {
    empty_lane(intake, intake->lanes[i]);
    fst_lane_end_batch(intake->lanes[i]);
  }
  fst_batch *full = intake->filling;
  intake->filling = intake->spare;
  pthread_mutex_unlock(&intake->lock);
  intake->spare = full;
  fst_bell_ring(&intake->room);

  if (full->count)
    take(context, full);
  recycle(&intake->spare);
}

uint64_t fst_intake_dropped(const fst_intake *intake) {
  return intake->dropped;
}
