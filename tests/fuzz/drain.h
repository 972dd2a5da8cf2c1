/* Reads a source to its end, and aborts if it breaks a promise of source.h. */
#pragma once

#include "sources/source.h"

#include <stdlib.h>

static inline void drain(const char *path, const fst_source_options *options) {
  fst_source *source = NULL;
  fst_error error = {""};
  int status = fst_source_open(path, options, &source, &error);
  if (status == 0 && fst_source_interval(source) <= 0)
    abort();
  const fst_batch *batch;
  fst_time last = 0;
  while (status >= 0 && (status = fst_source_read(source, &batch, &error)) > 0)
    for (size_t i = 0; i < batch->count; i++) {
      const fst_sample *sample = &batch->samples[i];
      if (sample->time < last || sample->time > FST_TIME_MAX ||
          !sample->interval || !fst_names_get(batch->hosts, sample->host) ||
          !fst_names_get(batch->series, sample->series))
        abort();
      last = sample->time;
    }
  if (status < 0 && !*error.message)
    abort();
  fst_source_free(source);
}
