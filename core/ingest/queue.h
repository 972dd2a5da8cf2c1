/* One host's samples that wait for their step to close, in time order. */
#pragma once

#include "core/ingest/catalog.h"

/* Packed, as there are up to four for each series. */
#pragma pack(push, 4)
typedef struct {
  uint64_t time : 64 - FST_MEANING_BITS;
  uint64_t meaning : FST_MEANING_BITS; /* FST_NO_MEANING only marks the time */
  fst_value value;
  uint32_t interval;
} fst_queued;
#pragma pack(pop)

/* About as many as a packet brings. */
enum { FST_QUEUE_PREFETCHED = 24 };

/* A ring. Start it at zero. */
typedef struct {
  fst_queued *items;
  size_t head; /* the oldest */
  size_t length;
  size_t capacity;
  fst_time latest; /* no sample is later than this */
  bool unsorted;
} fst_queue;

/* `index` counts from the oldest, and is at most the capacity. */
static inline fst_queued *fst_queue_at(const fst_queue *queue, size_t index) {
  size_t place = queue->head + index;
  return &queue->items[place < queue->capacity ? place
                                               : place - queue->capacity];
}

/* How many samples fit in one piece behind the last. */
static inline size_t fst_queue_room(const fst_queue *queue) {
  size_t end = queue->head + queue->length;
  return end < queue->capacity ? queue->capacity - end
                               : queue->capacity - queue->length;
}

/* Tells the processor that an item will be used soon. It need not exist. */
#define FST_PREFETCH(items, index)                                             \
  __builtin_prefetch(                                                          \
      (void *)((uintptr_t)(items) + (index) * sizeof *(items))) /* NOLINT */

int fst_queue_grow(fst_queue *queue);

/* Moves the last sample into place. */
void fst_queue_place_last(fst_queue *queue);

/* Takes the fields one by one: a struct that is built in narrow pieces and then
 * copied in wide ones stalls the processor. */
static inline int fst_queue_push(fst_queue *queue, fst_time time,
                                 size_t meaning, fst_value value,
                                 uint32_t interval) {
  if (queue->length == queue->capacity && fst_queue_grow(queue) < 0)
    return -ENOMEM;
  *fst_queue_at(queue, queue->length++) =
      (fst_queued){time, meaning, value, interval};
  if (time >= queue->latest)
    queue->latest = time;
  else
    fst_queue_place_last(queue);
  return 0;
}

/* Call this before reading the items. */
void fst_queue_sort(fst_queue *queue);

/* Removes the `count` oldest. */
void fst_queue_pop(fst_queue *queue, size_t count);

/* Removes the samples after `time`, and says how many they were. */
size_t fst_queue_cut(fst_queue *queue, fst_time time);

void fst_queue_release(fst_queue *queue);
