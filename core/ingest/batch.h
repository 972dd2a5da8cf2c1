/* Samples on their way to the engine. A batch holds each name once, and its
 * samples refer to them by number. One thread uses a batch at a time. */
#pragma once

#include "core/base/array.h"
#include "core/base/duration.h"
#include "core/base/names.h"

#include <math.h>

/* The most bytes in the name of a host or a series, the final zero included. */
#define FST_NAME_SIZE 640

/* collectd's kinds of data source. All but gauges become rates. */
typedef enum { FST_GAUGE, FST_COUNTER, FST_DERIVE, FST_ABSOLUTE } fst_kind;

typedef union {
  double gauge;     /* NaN says unknown */
  uint64_t counter; /* also for FST_ABSOLUTE */
  int64_t derive;
} fst_value;

typedef struct {
  fst_kind kind;
  double min, max; /* a rate outside them is unknown; NaN is no bound */
  bool identifier; /* the name is collectd's, so the default folding applies */
} fst_series_type;

/* A column of a CSV file, or a Ganglia metric. */
#define FST_PLAIN_GAUGE ((fst_series_type){FST_GAUGE, NAN, NAN, false})

typedef struct {
  fst_time time;
  fst_value value;
  uint32_t host;
  uint32_t series;
  uint32_t interval; /* ms until the series' next sample is due; above 0 */
} fst_sample;

typedef struct {
  fst_names *hosts;
  fst_names *series;
  fst_series_type *types; /* by series */
  size_t type_capacity;
  size_t clearings; /* numbers keep their names while this stays */
  fst_sample *samples;
  size_t count;
  size_t capacity;
  /* A reader that goes in time order promises that no later batch holds a
   * sample before this. 0 for live values, where the engine has to judge. */
  fst_time complete_until;
} fst_batch;

fst_batch *fst_batch_new(void);
void fst_batch_free(fst_batch *batch);

/* Forgets samples and names, and keeps the memory. Setting `count` to 0
 * instead keeps the names and their numbers. */
void fst_batch_clear(fst_batch *batch);

/* The number of a host or a series in this batch, or -ENOMEM. A series is
 * named `plugin[-instance]/type[-instance][:source]`, or freely. The engine
 * replaces bytes that are not printable UTF-8. */
int fst_batch_host(fst_batch *batch, const char *name);
int fst_batch_series(fst_batch *batch, const char *name,
                     const fst_series_type *type);

static inline int fst_batch_add(fst_batch *batch, fst_sample sample) {
  if (FST_RESERVE(batch->samples, batch->capacity, batch->count + 1) < 0)
    return -ENOMEM;
  /* Field by field: a wide copy of narrow stores stalls the processor. */
  fst_sample *added = &batch->samples[batch->count++];
  added->time = sample.time;
  added->value = sample.value;
  added->host = sample.host;
  added->series = sample.series;
  added->interval = sample.interval;
  return 0;
}
