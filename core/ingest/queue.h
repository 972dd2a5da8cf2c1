/* One host's samples that wait for their step to close, in time order. */
#pragma once

#include "core/ingest/catalog.h"

/* Packed, as there are up to three for each series. */
#pragma pack(push, 4)
typedef struct {
  uint64_t time : 64 - FST_MEANING_BITS;
  uint64_t meaning : FST_MEANING_BITS; /* FST_NO_MEANING only marks the time */
  fst_value value;
  uint32_t interval;
} fst_queued;
#pragma pack(pop)

/* Start it at zero. */
typedef struct {
  fst_queued *items;
  size_t head; /* the oldest */
  size_t end;
  size_t capacity;
  bool unsorted;
} fst_queue;

/* Moves the last sample, which is older than the one before it, into place. */
void fst_queue_place_last(fst_queue *queue);

/* Takes the fields one by one: a struct that is built in narrow pieces and then
 * copied in wide ones stalls the processor. */
static inline int fst_queue_push(fst_queue *queue, fst_time time,
                                 size_t meaning, fst_value value,
                                 uint32_t interval) {
  if (FST_RESERVE(queue->items, queue->capacity, queue->end + 1) < 0)
    return -ENOMEM;
  size_t last = queue->end++;
  queue->items[last] = (fst_queued){time, meaning, value, interval};
  if (last > queue->head && (fst_time)queue->items[last - 1].time > time)
    fst_queue_place_last(queue);
  return 0;
}

static inline size_t fst_queue_length(const fst_queue *queue) {
  return queue->end - queue->head;
}

/* Call this before reading the items. */
void fst_queue_sort(fst_queue *queue);

/* Removes the `count` oldest. */
void fst_queue_pop(fst_queue *queue, size_t count);

/* Removes the samples after `time`, and says how many they were. */
size_t fst_queue_cut(fst_queue *queue, fst_time time);

void fst_queue_release(fst_queue *queue);
