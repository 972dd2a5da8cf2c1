/* What the readers share. Each kind of source has a row in source.c. */
#pragma once

#include "sources/io/stream.h"
#include "sources/source.h"

struct fst_source {
  char *path;
  char name[256];             /* for messages: a URL is without its password */
  fst_source_options options; /* `to` is never 0 here */
  fst_stream *stream;         /* at its start; NULL for a server or a folder */
  fst_batch *batch;
  fst_series_origin *origins; /* by series; those past the end are zero */
  size_t origin_capacity;

  /* A reader's open function sets these; `close` is called even if it fails. */
  fst_time interval;
  fst_time cut;
  bool repeats;
  void *reader;
  /* Adds the next samples to the emptied batch; none at the end. */
  int (*read)(fst_source *source, fst_error *error);
  void (*close)(void *reader);
};

int fst_csv_open(fst_source *source, fst_error *error);
int fst_tree_open(fst_source *source, fst_error *error);
int fst_ganglia_open(fst_source *source, fst_error *error);
int fst_prometheus_open(fst_source *source, fst_error *error);

/* A batch should stay in the processor's cache. But each costs the engine a
 * pass over all hosts, so that of a large fleet may hold a whole interval. */
static inline bool fst_source_is_full(const fst_source *source) {
  const fst_batch *batch = source->batch;
  return batch->count >= 16384 &&
         (batch->count >= 4 * fst_names_end(batch->hosts) ||
          batch->samples[batch->count - 1].time >=
              batch->samples[0].time + source->interval);
}

/* Moves `from` up if only the last part of an input that ends here is wanted.
 */
void fst_source_ends_at(fst_source *source, fst_time newest);

/* Tells of progress. Fails with -ECANCELED if the reading is to stop. */
int fst_source_tick(const fst_source *source, const char *task, double share,
                    fst_error *error);

/* One kind of flaw that an input is read in spite of. Start it at zero. */
typedef struct {
  size_t count;
  char first[320]; /* where and what it was */
} fst_flaws;

void fst_flaws_note(fst_flaws *flaws, const char *format, ...) FST_PRINTF(2);

/* Logs one warning for all of them, if there are any, and forgets them. */
void fst_flaws_report(fst_flaws *flaws, const fst_source *source,
                      const char *what);
