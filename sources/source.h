/* Reads recorded values in time order, whatever form they were saved in. */
#pragma once

#include "core/base/job.h"
#include "core/base/log.h"
#include "core/base/timestamp.h"
#include "core/config/config.h"
#include "core/ingest/batch.h"

typedef enum {
  FST_UNIT_AUTO,
  FST_UNIT_S,
  FST_UNIT_MS,
  FST_UNIT_US,
  FST_UNIT_NS,
  FST_UNIT_EXCEL /* days since 1900, as spreadsheets count */
} fst_time_unit;

/* Settles what a CSV file leaves open. What is zero is worked out. */
typedef struct {
  char separator; /* a space stands for any run of them */
  char decimal;
  fst_date_order date_order;
  fst_time_unit time_unit;
  bool local_time; /* dates without a zone are in the process's, not UTC */
  const char *time_column, *host_column, *metric_column, *value_column;
  const char *instance_columns[4]; /* or "none" */
  int year;                        /* of the first row, if dates have none */
} fst_csv_options;

typedef struct {
  fst_time span;   /* how long to go on polling; 0 takes one dump */
  fst_time period; /* worked out unless it is above 0 */
  const fst_patterns *clusters; /* unless the path names one; may be NULL */
} fst_ganglia_options;

/* These override the fleet's <Prometheus> block. */
typedef struct {
  const char *const *queries; /* each NAME=PROMQL */
  size_t query_count;
  const char *host_label; /* may be NULL */
} fst_prometheus_options;

/* All zero reads everything, and works the rest out. */
typedef struct {
  fst_time from, to; /* inclusive; 0 is no bound */
  fst_time last;     /* read only this long a span at the input's end */
  /* RRD: leave out rows that average more than this; 0 takes all. */
  fst_time coarsest;
  /* RRD: rows this long are fine enough, so finer archives need not be read. */
  fst_time fine_enough;
  /* RRD: `last` and `coarsest` as multiples of the interval, for a caller who
   * has yet to learn it. */
  int64_t last_intervals, coarsest_intervals;
  const char *rrdcached; /* to flush first; NULL: $RRDCACHED_ADDRESS, if set */
  /* May be NULL. Has the daemon that we live in connect to its rrdcached, by
   * flushing this value. False if it uses none. */
  bool (*connect_cache)(const char *identifier);
  const char *types_db;  /* a csv tree's types beside the stock ones, or NULL */
  fst_counters counters; /* what a csv tree's counters hold */
  const fst_patterns *hosts;     /* a hint: other hosts need not be read */
  const fst_fleet_config *fleet; /* may be NULL */
  fst_time step; /* the caller's, at which to ask a server; 0 if unknown */
  const fst_cancel *cancel;
  fst_logger logger;
  fst_csv_options csv;
  fst_ganglia_options ganglia;
  fst_prometheus_options prometheus;
  /* May be NULL. Told often what is being done, and the share done (0 to 1). */
  void (*progress)(void *context, const char *task, double share);
  void *progress_context;
} fst_source_options;

typedef struct fst_source fst_source;

/* `path` is a CSV file, "-" for standard input, an RRD file, a folder of
 * RRD or csv files, or the URL or a saved answer of Ganglia or Prometheus.
 * `options` is copied, but what it points to is borrowed. */
int fst_source_open(const char *path, const fst_source_options *options,
                    fst_source **source, fst_error *error);
void fst_source_free(fst_source *source);

/* The usual time between a series' samples. */
fst_time fst_source_interval(const fst_source *source);

/* Where the reading starts if older RRD rows are left out, by `coarsest` or by
 * a multiple of the interval; otherwise 0. */
fst_time fst_source_cut(const fst_source *source);

/* Whether it has shown, so far, that a series may rightly have several samples
 * of one time. */
bool fst_source_repeats(const fst_source *source);

/* What a series was in collectd. */
typedef struct {
  bool was_counter;    /* but is given as its rate */
  bool one_of_several; /* sources of its type, so its name ends in :source */
} fst_series_origin;

fst_series_origin fst_source_origin(const fst_source *source, size_t series);

/* Returns 1 with a batch that is valid until the next call, or 0 at the end.
 * Samples are in time order, and the sources of one collectd value stay
 * together. Hosts and series keep their numbers from batch to batch. After a
 * failure the source can only be freed. */
int fst_source_read(fst_source *source, const fst_batch **batch,
                    fst_error *error);
