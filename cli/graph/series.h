/* One data source of an RRD file, fitted to the columns of a picture. Times
 * here are in seconds.
 *
 * librrd would take a whole graph from one archive, which blurs or drops the
 * latest values of a long range and averages spikes away. Here each stretch of
 * time comes from the finest archive that holds it, extremes included. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GRAPH_MOST_PIXELS = 2400 };

/* Column i covers `column` seconds from start + i * column. The last one ends
 * at `to`, and the first one holds `from`. */
typedef struct {
  int64_t from, to;
  int64_t start, column;
  size_t count;
} graph_span;

/* No column is narrower than a pixel, so each one shows. */
graph_span graph_span_make(int64_t from, int64_t to, size_t pixels);

/* The seconds of a column that lie after `from`. */
double graph_span_seconds(const graph_span *span, size_t column);

typedef struct {
  double at[GRAPH_MOST_PIXELS]; /* NaN is unknown */
} graph_values;

/* The lengths of the rows that went in; none counts as less than a column. */
typedef struct {
  int64_t finest, coarsest;
  int64_t coarse_until; /* the end of the rows that are not the finest, or 0 */
} graph_grain;

typedef struct {
  graph_values mean, least, most;
  graph_values seconds; /* for how long the value is known */
  /* Over the whole span; NaN if nothing is known. */
  double lowest, highest, last;
  double known_seconds, integral;
  int64_t first_time, last_time; /* of what is known, or 0 */
  graph_grain grain;
} graph_series;

/* Makes it unknown throughout. */
void graph_series_clear(graph_series *series, const graph_span *span);

/* A NULL source is the first. */
int graph_series_read(graph_series *series, const graph_span *span,
                      const char *path, const char *source, fst_error *error);

/* The time of the file's last update, or 0 if it cannot be read. */
int64_t graph_file_end(const char *path);
