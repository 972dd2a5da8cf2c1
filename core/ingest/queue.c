#include "core/ingest/queue.h"

#include <stdlib.h>
#include <string.h>

/* collectd's write threads swap near neighbours. Worse disorder waits for one
 * sort, which keeps a push cheap. */
enum { FARTHEST_INSERTION = 64 };

void fst_queue_place_last(fst_queue *queue) {
  if (queue->unsorted)
    return;
  size_t at = queue->end - 1;
  size_t stop = at - FST_MIN(at - queue->head, FARTHEST_INSERTION);
  fst_queued sample = queue->items[at];
  for (; at > stop && queue->items[at - 1].time > sample.time; at--)
    queue->items[at] = queue->items[at - 1];
  queue->items[at] = sample;
  queue->unsorted = at > queue->head && queue->items[at - 1].time > sample.time;
}

static int compare_times(const void *left, const void *right) {
  return FST_COMPARE(((const fst_queued *)left)->time,
                     ((const fst_queued *)right)->time);
}

void fst_queue_sort(fst_queue *queue) {
  if (queue->unsorted)
    qsort(queue->items + queue->head, fst_queue_length(queue),
          sizeof *queue->items, compare_times);
  queue->unsorted = false;
}

void fst_queue_pop(fst_queue *queue, size_t count) {
  size_t used = queue->end;
  queue->head += count;
  size_t length = fst_queue_length(queue);
  /* Moving a long backlog at every step would take quadratic time. */
  if (!count || queue->head * 4 < length)
    return;
  memmove(queue->items, queue->items + queue->head,
          length * sizeof *queue->items);
  queue->head = 0;
  queue->end = length;
  if (queue->capacity > 4 * used + 16) {
    fst_queued *smaller = realloc(queue->items, 2 * used * sizeof *smaller);
    if (smaller) {
      queue->items = smaller;
      queue->capacity = 2 * used;
    }
  }
}

size_t fst_queue_cut(fst_queue *queue, fst_time time) {
  fst_queue_sort(queue);
  size_t before = queue->end;
  while (queue->end > queue->head &&
         (fst_time)queue->items[queue->end - 1].time > time)
    queue->end--;
  return before - queue->end;
}

void fst_queue_release(fst_queue *queue) {
  free(queue->items);
  *queue = (fst_queue){0};
}
