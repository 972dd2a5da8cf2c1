#include "core/ingest/batch.h"

#include <stdlib.h>

fst_batch *fst_batch_new(void) {
  fst_batch *batch = calloc(1, sizeof *batch);
  if (!batch)
    return NULL;
  batch->hosts = fst_names_new();
  batch->series = fst_names_new();
  if (!batch->hosts || !batch->series) {
    fst_batch_free(batch);
    return NULL;
  }
  return batch;
}

void fst_batch_free(fst_batch *batch) {
  if (!batch)
    return;
  fst_names_free(batch->hosts);
  fst_names_free(batch->series);
  free(batch->types);
  free(batch->samples);
  free(batch);
}

void fst_batch_clear(fst_batch *batch) {
  fst_names_clear(batch->hosts);
  fst_names_clear(batch->series);
  batch->clearings++;
  batch->count = 0;
  batch->complete_until = 0;
}

int fst_batch_host(fst_batch *batch, const char *name) {
  return fst_names_add(batch->hosts, name);
}

int fst_batch_series(fst_batch *batch, const char *name,
                     const fst_series_type *type) {
  size_t known = fst_names_end(batch->series);
  if (FST_RESERVE(batch->types, batch->type_capacity, known + 1) < 0)
    return -ENOMEM;
  int number = fst_names_add(batch->series, name);
  if (number >= 0 && (size_t)number == known)
    batch->types[number] = *type;
  return number;
}
