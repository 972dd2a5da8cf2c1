#include "core/runtime/lane.h"

#include <stdlib.h>

enum { HOSTS, SERIES };

/* Past these the lane starts anew, as names may be ever new. */
enum { MOST_HOSTS = 32768, MOST_SERIES = 8192 };

/* The engine was the last to touch a batch's memory, so it is fetched early. */
enum { PREFETCHED = 32 };

fst_lane *fst_lane_new(void) {
  fst_lane *lane = calloc(1, sizeof *lane);
  if (!lane || !(lane->names = fst_batch_new())) {
    free(lane);
    return NULL;
  }
  return lane;
}

void fst_lane_free(fst_lane *lane) {
  if (!lane)
    return;
  fst_batch_free(lane->names);
  free(lane->in_batch[HOSTS]);
  free(lane->in_batch[SERIES]);
  free(lane);
}

void fst_lane_end_batch(fst_lane *lane) {
  for (size_t i = HOSTS; i <= SERIES; i++)
    if (lane->in_batch[i])
      memset(lane->in_batch[i], 0, lane->capacities[i] * sizeof(uint32_t));
}

bool fst_lane_change_host(fst_lane *lane, const char *host) {
  int number = fst_names_find(lane->names->hosts, host);
  if (number < 0)
    return false;
  lane->host = number;
  size_t size = strlen(host) + 1;
  lane->host_fits = size <= sizeof lane->host_words;
  if (lane->host_fits) {
    memcpy(lane->host_words, host, size);
    memset(lane->host_mask, 0, sizeof lane->host_mask);
    memset(lane->host_mask, 0xff, size);
  }
  return true;
}

void fst_lane_learn(fst_lane *lane, const fst_key *key, const char *host,
                    const char *series, const fst_series_type *type) {
  fst_batch *names = lane->names;
  if (fst_names_end(names->hosts) >= MOST_HOSTS ||
      fst_names_end(names->series) >= MOST_SERIES) {
    fst_batch_clear(names);
    fst_memo_clear(&lane->series);
    fst_lane_end_batch(lane);
    lane->host_fits = false;
  }
  if (FST_RESERVE(lane->in_batch[HOSTS], lane->capacities[HOSTS],
                  fst_names_end(names->hosts) + 1) < 0 ||
      FST_RESERVE(lane->in_batch[SERIES], lane->capacities[SERIES],
                  fst_names_end(names->series) + 1) < 0 ||
      fst_batch_host(names, host) < 0)
    return;
  int number = fst_batch_series(names, series, type);
  if (number >= 0)
    fst_memo_keep(&lane->series, key, number);
}

static bool name_in_batch(fst_lane *lane, fst_batch *batch,
                          const fst_sample *sample) {
  const fst_batch *own = lane->names;
  uint32_t *host = &lane->in_batch[HOSTS][sample->host];
  uint32_t *series = &lane->in_batch[SERIES][sample->series];
  if (!*host) {
    int number = fst_batch_host(batch, fst_names_get(own->hosts, sample->host));
    *host = FST_MAX(number + 1, 0);
  }
  if (!*series) {
    int number =
        fst_batch_series(batch, fst_names_get(own->series, sample->series),
                         &own->types[sample->series]);
    *series = FST_MAX(number + 1, 0);
  }
  return *host && *series;
}

size_t fst_lane_move(fst_lane *lane, fst_batch *batch, size_t most) {
  size_t first = atomic_load_explicit(&lane->moved, memory_order_relaxed);
  size_t added = atomic_load_explicit(&lane->added, memory_order_acquire);
  size_t before = batch->count;
  size_t count = FST_MIN(added - first, most - FST_MIN(before, most));
  if (FST_RESERVE(batch->samples, batch->capacity,
                  before + count + PREFETCHED) < 0)
    count = 0;
  const uint32_t *hosts = lane->in_batch[HOSTS],
                 *series = lane->in_batch[SERIES];
  fst_sample *samples = batch->samples;
  size_t end = before;
  for (size_t i = first; i != first + count; i++) {
    const fst_sample *sample = &lane->ring[i % FST_LANE_SAMPLES];
    if (!(hosts[sample->host] && series[sample->series]) &&
        !name_in_batch(lane, batch, sample))
      continue;
    __builtin_prefetch(&samples[end + PREFETCHED], 1);
    samples[end++] =
        (fst_sample){sample->time, sample->value, hosts[sample->host] - 1,
                     series[sample->series] - 1, sample->interval};
  }
  batch->count = end;
  atomic_store_explicit(&lane->moved, added, memory_order_release);
  return added - first - (end - before);
}
