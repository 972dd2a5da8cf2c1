/* Picks the earliest of many inputs that are each in time order. */
#pragma once

#include "core/base/array.h"
#include "core/base/duration.h"

/* A sorted array of these is a heap. */
typedef struct {
  fst_time time;
  size_t index; /* breaks ties */
} fst_heap_key;

static inline bool fst_heap_before(fst_heap_key a, fst_heap_key b) {
  return a.time < b.time || (a.time == b.time && a.index < b.index);
}

/* For qsort. */
static inline int fst_heap_compare(const void *left, const void *right) {
  const fst_heap_key *a = left;
  const fst_heap_key *b = right;
  return fst_heap_before(*b, *a) - fst_heap_before(*a, *b);
}

/* The heap has room for one more than its `count` keys. */
static inline void fst_heap_push(fst_heap_key *heap, size_t count,
                                 fst_heap_key key) {
  for (; count && fst_heap_before(key, heap[(count - 1) / 2]);
       count = (count - 1) / 2)
    heap[count] = heap[(count - 1) / 2];
  heap[count] = key;
}

/* Restores the order after the first key has changed. */
static inline void fst_heap_sift(fst_heap_key *heap, size_t count) {
  fst_heap_key moved = heap[0];
  size_t at = 0;
  for (size_t child; (child = 2 * at + 1) < count; at = child) {
    if (child + 1 < count && fst_heap_before(heap[child + 1], heap[child]))
      child++;
    if (fst_heap_before(moved, heap[child]))
      break;
    heap[at] = heap[child];
  }
  heap[at] = moved;
}
