/* Reads recorded values in time order, whatever form they were saved in. */
#pragma once

#include "core/base/job.h"
#include "core/base/log.h"
#include "core/config/config.h"
#include "core/ingest/batch.h"

/* All zero reads everything, and works the rest out. */
typedef struct {
  fst_time from, to; /* inclusive; 0 is no bound */
  fst_time last;     /* read only this long a span at the input's end */
  /* RRD: leave out rows that average more than this; 0 takes all. */
  fst_time coarsest;
  /* RRD: rows this long are fine enough, so finer archives need not be read. */
  fst_time fine_enough;
  fst_counters counters;     /* what a csv tree's counters hold */
  const fst_patterns *hosts; /* a hint: other hosts need not be read */
  const fst_cancel *cancel;
  fst_logger logger;
} fst_source_options;

typedef struct fst_source fst_source;

/* `path` is a CSV file, "-" for standard input, or a folder of RRD or csv
 * files. */
int fst_source_open(const char *path, const fst_source_options *options,
                    fst_source **source, fst_error *error);
void fst_source_free(fst_source *source);

/* The usual time between a series' samples. */
fst_time fst_source_interval(const fst_source *source);

/* Returns 1 with a batch that is valid until the next call, or 0 at the end. */
int fst_source_read(fst_source *source, const fst_batch **batch,
                    fst_error *error);
