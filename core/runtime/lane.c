#include "core/runtime/lane.h"

#include <stdlib.h>

/* Past this the lane starts anew, as names may be ever new. */
enum { MOST_SERIES = 8192 };

/* The engine was the last to touch a batch's memory, so it is fetched early. */
enum { PREFETCHED = 32 };

fst_lane *fst_lane_new(void) {
  fst_lane *lane = calloc(1, sizeof *lane);
  if (!lane || !(lane->names = fst_batch_new())) {
    free(lane);
    return NULL;
  }
  fst_memo_clear(&lane->series);
  return lane;
}

void fst_lane_free(fst_lane *lane) {
  if (!lane)
    return;
  fst_batch_free(lane->names);
  free(lane->in_batch);
  free(lane);
}

void fst_lane_end_batch(fst_lane *lane) {
  if (lane->in_batch)
    memset(lane->in_batch, 0, lane->capacity * sizeof *lane->in_batch);
}

bool fst_lane_change_host(fst_lane *lane, const char *host) {
  size_t size = strlen(host) + 1;
  bool fits = size <= sizeof lane->host_words;
  if (!fits && lane->host_end && strcmp(host, lane->hosts + lane->host) == 0)
    return true;
  if (lane->host_end + size > sizeof lane->hosts)
    return false;
  lane->host = lane->host_end;
  lane->host_end += size;
  memcpy(lane->hosts + lane->host, host, size);
  lane->host_fits = fits;
  if (fits) {
    memcpy(lane->host_words, host, sizeof lane->host_words);
    memset(lane->host_mask, 0, sizeof lane->host_mask);
    memset(lane->host_mask, 0xff, size);
  }
  return true;
}

void fst_lane_learn(fst_lane *lane, const fst_key *key, const char *series,
                    const fst_series_type *type) {
  fst_batch *names = lane->names;
  lane->host_end = 0;
  lane->host_fits = false;
  if (fst_names_end(names->series) >= MOST_SERIES) {
    fst_batch_clear(names);
    fst_memo_clear(&lane->series);
    fst_lane_end_batch(lane);
  }
  int number = FST_RESERVE(lane->in_batch, lane->capacity,
                           fst_names_end(names->series) + 1) < 0
                   ? -ENOMEM
                   : fst_batch_series(names, series, type);
  if (number >= 0)
    fst_memo_keep(&lane->series, key, number);
}

static uint32_t name_in_batch(const fst_lane *lane, fst_batch *batch,
                              size_t series) {
  int number =
      fst_batch_series(batch, fst_names_get(lane->names->series, series),
                       &lane->names->types[series]);
  return lane->in_batch[series] = FST_MAX(number + 1, 0);
}

size_t fst_lane_move(fst_lane *lane, fst_batch *batch, size_t most) {
  size_t first = atomic_load_explicit(&lane->moved, memory_order_relaxed);
  size_t added = atomic_load_explicit(&lane->added, memory_order_acquire);
  size_t before = batch->count;
  size_t count = FST_MIN(added - first, most - FST_MIN(before, most));
  if (FST_RESERVE(batch->samples, batch->capacity,
                  before + count + PREFETCHED) < 0)
    count = 0;
  const uint32_t *in_batch = lane->in_batch;
  fst_sample *samples = batch->samples;
  size_t end = before;
  uint32_t last_host = UINT32_MAX;
  int host = -1;
  for (size_t i = first; i != first + count; i++) {
    const fst_sample *sample = &lane->ring[i % FST_LANE_SAMPLES];
    if (sample->host != last_host) {
      last_host = sample->host;
      host = fst_batch_host(batch, lane->hosts + last_host);
    }
    uint32_t series = in_batch[sample->series];
    if (host < 0 ||
        (!series && !(series = name_in_batch(lane, batch, sample->series))))
      continue;
    __builtin_prefetch(&samples[end + PREFETCHED], 1);
    samples[end++] = (fst_sample){sample->time, sample->value, host, series - 1,
                                  sample->interval};
  }
  batch->count = end;
  atomic_store_explicit(&lane->moved, added, memory_order_release);
  return added - first - (end - before);
}
