#include "sources/io/sorter.h"

#include "sources/io/heap.h"
#include "sources/io/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Positions count records. */
typedef struct {
  size_t next, end;          /* in the file: what is not buffered yet */
  size_t at, buffered, base; /* in memory */
} run;

struct fst_sorter {
  size_t record_size;
  size_t run_length;
  char *records; /* the run being added; later, a buffer for each run */
  size_t record_bytes;
  size_t held;
  int file;
  size_t written;
  fst_heap_key *keys; /* of records while adding, then a heap of runs */
  size_t key_count, key_capacity;
  run *runs;
  size_t run_capacity;
  size_t share; /* of the memory, for each run */
};

fst_sorter *fst_sorter_new(size_t record_size, size_t memory) {
  fst_sorter *sorter = calloc(1, sizeof *sorter);
  if (sorter)
    *sorter = (fst_sorter){.record_size = record_size,
                           .run_length = FST_MAX(memory / record_size, 1),
                           .file = -1};
  return sorter;
}

void fst_sorter_free(fst_sorter *sorter) {
  if (!sorter)
    return;
  if (sorter->file >= 0)
    close(sorter->file);
  free(sorter->records);
  free(sorter->keys);
  free(sorter->runs);
  free(sorter);
}

static char *record_at(const fst_sorter *sorter, size_t index) {
  return sorter->records + index * sorter->record_size;
}

static fst_time time_at(const fst_sorter *sorter, size_t index) {
  fst_time time;
  memcpy(&time, record_at(sorter, index), sizeof time);
  return time;
}

static int write_run(fst_sorter *sorter, fst_error *error) {
  if (sorter->file < 0 && (sorter->file = fst_scratch_open(error)) < 0)
    return sorter->file;
  size_t size = sorter->record_size;
  size_t block_length = (1 << 16) / size + 1;
  if (FST_RESERVE(sorter->keys, sorter->key_capacity, sorter->held) < 0)
    return fst_fail_memory(error);
  char *block = malloc(block_length * size);
  if (!block)
    return fst_fail_memory(error);
  for (size_t i = 0; i < sorter->held; i++)
    sorter->keys[i] = (fst_heap_key){time_at(sorter, i), i};
  qsort(sorter->keys, sorter->held, sizeof(fst_heap_key), fst_heap_compare);
  int status = 0;
  for (size_t first = 0; first < sorter->held && status == 0;
       first += block_length) {
    size_t count = FST_MIN(block_length, sorter->held - first);
    for (size_t i = 0; i < count; i++)
      memcpy(block + i * size, record_at(sorter, sorter->keys[first + i].index),
             size);
    status = fst_scratch_write(sorter->file, block, count * size,
                               (off_t)sorter->written * size, error);
    sorter->written += count;
  }
  free(block);
  sorter->held = 0;
  return status;
}

static int make_room(fst_sorter *sorter, size_t count) {
  return FST_RESERVE(sorter->records, sorter->record_bytes,
                     count * sorter->record_size);
}

int fst_sorter_add(fst_sorter *sorter, const void *record, fst_error *error) {
  if (make_room(sorter, sorter->held + 1) < 0)
    return fst_fail_memory(error);
  memcpy(record_at(sorter, sorter->held++), record, sorter->record_size);
  return sorter->held == sorter->run_length ? write_run(sorter, error) : 0;
}

static int refill(fst_sorter *sorter, run *source, fst_error *error) {
  size_t size = sorter->record_size;
  off_t offset = (off_t)source->next * size;
  source->at = 0;
  source->buffered = FST_MIN(sorter->share, source->end - source->next);
  source->next += source->buffered;
  return fst_scratch_read(sorter->file, record_at(sorter, source->base),
                          source->buffered * size, offset, error);
}

int fst_sorter_start(fst_sorter *sorter, fst_error *error) {
  int status = sorter->held ? write_run(sorter, error) : 0;
  size_t length = FST_MIN(sorter->run_length, sorter->written);
  if (status < 0 || !length)
    return status;
  size_t count = (sorter->written + length - 1) / length;
  sorter->share = FST_MAX(length / count, 1);
  if (FST_RESERVE(sorter->runs, sorter->run_capacity, count) < 0 ||
      FST_RESERVE(sorter->keys, sorter->key_capacity, count) < 0 ||
      make_room(sorter, sorter->share * count) < 0)
    return fst_fail_memory(error);
  for (size_t i = 0; i < count; i++) {
    run *source = &sorter->runs[i];
    *source = (run){.next = i * length,
                    .end = FST_MIN((i + 1) * length, sorter->written),
                    .base = i * sorter->share};
    if ((status = refill(sorter, source, error)) < 0)
      return status;
    sorter->keys[i] = (fst_heap_key){time_at(sorter, source->base), i};
  }
  sorter->key_count = count;
  qsort(sorter->keys, count, sizeof(fst_heap_key), fst_heap_compare);
  return 0;
}

int fst_sorter_next(fst_sorter *sorter, void *record, fst_error *error) {
  if (!sorter->key_count)
    return 0;
  fst_heap_key *top = sorter->keys;
  run *source = &sorter->runs[top->index];
  memcpy(record, record_at(sorter, source->base + source->at++),
         sorter->record_size);
  int status =
      source->at == source->buffered ? refill(sorter, source, error) : 0;
  if (status < 0)
    return status;
  if (source->buffered)
    top->time = time_at(sorter, source->base + source->at);
  else
    *top = sorter->keys[--sorter->key_count];
  fst_heap_sift(sorter->keys, sorter->key_count);
  return 1;
}
