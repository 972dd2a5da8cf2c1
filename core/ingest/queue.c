#include "core/ingest/queue.h"

#include <stdlib.h>
#include <string.h>

/* collectd's write threads swap near neighbours. Worse disorder waits for one
 * sort, which keeps a push cheap. */
enum { FARTHEST_INSERTION = 64 };

/* Spare room on every host adds up, so it comes in small portions. */
enum { GROWTH_DIVISOR = 8, LEAST_GROWTH = 8 };

static int resize(fst_queue *queue, size_t capacity) {
  fst_queued *items = reallocarray(NULL, capacity, sizeof *items);
  if (!items)
    return -ENOMEM;
  for (size_t i = 0; i < queue->length; i++)
    items[i] = *fst_queue_at(queue, i);
  free(queue->items);
  queue->items = items;
  queue->head = 0;
  queue->capacity = capacity;
  return 0;
}

int fst_queue_grow(fst_queue *queue) {
  return resize(queue,
                queue->length + queue->length / GROWTH_DIVISOR + LEAST_GROWTH);
}

void fst_queue_place_last(fst_queue *queue) {
  if (queue->unsorted)
    return;
  size_t at = queue->length - 1;
  size_t stop = at - FST_MIN(at, FARTHEST_INSERTION);
  fst_queued sample = *fst_queue_at(queue, at);
  for (; at > stop && fst_queue_at(queue, at - 1)->time > sample.time; at--)
    *fst_queue_at(queue, at) = *fst_queue_at(queue, at - 1);
  *fst_queue_at(queue, at) = sample;
  queue->unsorted = at && fst_queue_at(queue, at - 1)->time > sample.time;
}

static int compare_times(const void *left, const void *right) {
  return FST_COMPARE(((const fst_queued *)left)->time,
                     ((const fst_queued *)right)->time);
}

static void reverse(fst_queued *items, size_t count) {
  for (size_t i = 0; i < count / 2; i++) {
    fst_queued kept = items[i];
    items[i] = items[count - 1 - i];
    items[count - 1 - i] = kept;
  }
}

/* Puts the samples in one piece, in their order and without more memory. */
static void unwrap(fst_queue *queue) {
  size_t older = queue->capacity - queue->head;
  if (queue->length <= older)
    return;
  size_t newer = queue->length - older;
  memmove(queue->items + newer, queue->items + queue->head,
          older * sizeof *queue->items);
  reverse(queue->items, newer);
  reverse(queue->items + newer, older);
  reverse(queue->items, queue->length);
  queue->head = 0;
}

void fst_queue_sort(fst_queue *queue) {
  if (!queue->unsorted)
    return;
  unwrap(queue);
  qsort(queue->items + queue->head, queue->length, sizeof *queue->items,
        compare_times);
  queue->unsorted = false;
}

void fst_queue_pop(fst_queue *queue, size_t count) {
  if (!count)
    return;
  size_t used = queue->length;
  queue->head = fst_queue_at(queue, count) - queue->items;
  queue->length -= count;
  /* Without memory it stays as large as it is. */
  if (queue->capacity > 4 * used + 16)
    resize(queue, 2 * used);
}

size_t fst_queue_cut(fst_queue *queue, fst_time time) {
  fst_queue_sort(queue);
  size_t before = queue->length;
  while (queue->length &&
         (fst_time)fst_queue_at(queue, queue->length - 1)->time > time)
    queue->length--;
  queue->latest = queue->length
                      ? (fst_time)fst_queue_at(queue, queue->length - 1)->time
                      : 0;
  return before - queue->length;
}

void fst_queue_release(fst_queue *queue) {
  free(queue->items);
  *queue = (fst_queue){0};
}
