/* One writer thread's way into the intake. The thread adds samples without a
 * lock, which would cost as much as the rest of its work. Whoever holds the
 * intake's lock may move them on. */
#pragma once

#include "core/ingest/batch.h"
#include "core/runtime/memo.h"

#include <stdatomic.h>

enum {
  FST_LANE_SAMPLES = 128,
  FST_LANE_HOST_WORDS = 5,
  FST_LANE_HOST_BYTES = 1024
};

/* collectd's own work empties the caches between two values, so what each of
 * them needs is small and lies together. */
typedef struct {
  _Atomic size_t moved; /* under the lock */

  /* The thread's. */
  _Atomic size_t added;
  fst_time first;    /* the time of the oldest sample that waits */
  uint32_t host;     /* where the last host's name begins in `hosts` */
  uint32_t host_end; /* and where the next one will */
  bool host_fits;
  /* The start of its name, and the bits of that which count. */
  uint64_t host_words[FST_LANE_HOST_WORDS], host_mask[FST_LANE_HOST_WORDS];
  char hosts[FST_LANE_HOST_BYTES];
  fst_sample ring[FST_LANE_SAMPLES];
  fst_memo series; /* their numbers in `names` */

  /* Under the lock. */
  fst_batch *names;
  uint32_t *in_batch; /* by series: its number there plus one, or 0 */
  size_t capacity;
} fst_lane;

fst_lane *fst_lane_new(void);
void fst_lane_free(fst_lane *lane);

/* For the lane's thread. False if there is no room for the name. */
bool fst_lane_change_host(fst_lane *lane, const char *host);

static inline bool fst_lane_is_host(const fst_lane *lane, const char *host) {
  uint64_t difference = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < FST_LANE_HOST_WORDS; i++) {
    uint64_t word;
    memcpy(&word, host + i * sizeof word, sizeof word);
    difference |= (word ^ lane->host_words[i]) & lane->host_mask[i];
  }
  return !difference && lane->host_fits;
}

/* For the lane's thread. `host` is in a field of at least FST_LANE_HOST_WORDS
 * words. False if the lane must first be emptied or learn the names. */
static inline bool fst_lane_add(fst_lane *lane, const char *host,
                                const fst_key *key, fst_time time,
                                uint32_t interval, fst_value value) {
  if (!fst_lane_is_host(lane, host) && !fst_lane_change_host(lane, host))
    return false;
  int series = fst_memo_find(&lane->series, key);
  size_t added = atomic_load_explicit(&lane->added, memory_order_relaxed);
  size_t waiting =
      added - atomic_load_explicit(&lane->moved, memory_order_acquire);
  if (!waiting)
    lane->first = time;
  /* In a fast feed, lanes that held many steps would shuffle them. */
  if (series < 0 || waiting == FST_LANE_SAMPLES ||
      time - lane->first >= interval)
    return false;
  fst_sample *sample = &lane->ring[added % FST_LANE_SAMPLES];
  sample->time = time;
  sample->value = value;
  sample->host = lane->host;
  sample->series = series;
  sample->interval = interval;
  atomic_store_explicit(&lane->added, added + 1, memory_order_release);
  return true;
}

/* The rest need the lock. */

/* For the lane's thread, on an empty lane. Without memory it learns nothing. */
void fst_lane_learn(fst_lane *lane, const fst_key *key, const char *series,
                    const fst_series_type *type);

/* Empties the lane into `batch`, until that has `most` samples. Returns how
 * many were dropped. */
size_t fst_lane_move(fst_lane *lane, fst_batch *batch, size_t most);

/* The next move is into another batch. */
void fst_lane_end_batch(fst_lane *lane);
