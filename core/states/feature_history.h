/* The fleet as the state model sees it: a row for each step, with each metric's
 * mean, deviation and share of hosts over the step, and the roles' means. */
#pragma once

#include "core/states/host_means.h"
#include "core/states/role_means.h"

/* Of a fleet with more metrics, those that most hosts report are kept. */
#define FST_MOST_FEATURE_SERIES 512

typedef enum {
  FST_MEASURE_MEAN,
  FST_MEASURE_DEVIATION,
  FST_MEASURE_HOSTS, /* percent of the reporting hosts that have the metric */
  FST_MEASURE_COUNT
} fst_measure;

/* "mean", "deviation" or "hosts". */
const char *fst_measure_name(fst_measure measure);

typedef struct {
  float *values; /* one a row; NaN is unknown */
  double sum;    /* over the frames of the last row */
  double frames;
} fst_feature_column;

typedef struct {
  char *name;
  double hosts; /* a slow average of how many report it */
  fst_feature_column columns[FST_MEASURE_COUNT];
  fst_host_means *host_means; /* of the open row, or NULL */
} fst_feature_series;

typedef struct {
  fst_time step;
  size_t rows;
  size_t capacity;
  bool open;                   /* the last row awaits more frames */
  fst_time *times;             /* each row's start, rising */
  fst_feature_column violated; /* the share of frames that missed an SLO */
  double full_fleet;           /* the hosts that make 100% */
  /* Sorted by name. The first has the name "" and stands for the fleet: its
   * only measure is the percent of hosts that report at all. */
  fst_feature_series *series;
  size_t series_count;
  size_t series_capacity;
  /* Set for one that 0.1.0 began, whose deviations are means of the frames'. */
  bool frame_deviations;
  fst_names *sample; /* the hosts of `host_means`, or NULL */
  fst_role_means role_means;
} fst_feature_history;

fst_feature_history *fst_feature_history_new(fst_time step);
void fst_feature_history_free(fst_feature_history *history);

/* The silent hosts that are not past Forget. Those that are may be missed, but
 * the smaller fleet is then the usual one. */
size_t fst_recently_silent(const fst_frame *frame);

/* Averages the frame into its row, and closes the row if the frame ends it.
 * Rows that lie in the frame's future are dropped. `roles` may be NULL. On
 * -ENOMEM the frame is left out.
 */
int fst_feature_history_add(fst_feature_history *history,
                            const fst_frame *frame, const fst_role_list *roles,
                            double violated);

static inline size_t
fst_feature_history_closed(const fst_feature_history *history) {
  return history->rows - history->open;
}

/* From the start of the first row to the end of the last. */
static inline fst_time
fst_feature_history_span(const fst_feature_history *history) {
  return history->rows ? history->times[history->rows - 1] + history->step -
                             history->times[0]
                       : 0;
}

/* The number of rows that start before `time`. */
size_t fst_feature_history_before(const fst_feature_history *history,
                                  fst_time time);

/* Drops the first `rows`, and the metrics of which nothing is left. */
void fst_feature_history_drop(fst_feature_history *history, size_t rows);

/* Doubles the step, averaging the rows that now share one. */
void fst_feature_history_coarsen(fst_feature_history *history);

fst_feature_history *
fst_feature_history_copy(const fst_feature_history *history, size_t first,
                         size_t rows);

/* NULL if the metric is not kept. */
const fst_feature_series *
fst_feature_history_series(const fst_feature_history *history,
                           const char *name);

/* Loading makes `*history`, which the caller frees, also after a failure. */
void fst_feature_history_codec(fst_codec *codec, fst_feature_history **history);
