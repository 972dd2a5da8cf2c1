#include "cli/graph/series.h"

#include "core/base/array.h"
#include "core/base/duration.h"
#include "sources/tree/rrd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

graph_span graph_span_make(int64_t from, int64_t to, size_t pixels) {
  int64_t column = (to - from - 1) / (int64_t)pixels + 1;
  int64_t count = (to - from - 1) / column + 1;
  return (graph_span){from, to, to - count * column, column, count};
}

double graph_span_seconds(const graph_span *span, size_t column) {
  int64_t start = span->start + (int64_t)column * span->column;
  return start + span->column - FST_MAX(start, span->from);
}

void graph_series_clear(graph_series *series, const graph_span *span) {
  *series = (graph_series){.lowest = NAN, .highest = NAN, .last = NAN};
  for (size_t i = 0; i < span->count; i++)
    series->mean.at[i] = series->least.at[i] = series->most.at[i] = NAN;
}

int64_t graph_file_end(const char *path) {
  fst_rrd rrd;
  fst_error ignored;
  return fst_rrd_read_header(path, &rrd, &ignored) < 0 ? 0 : rrd.last_update;
}

static void add_row(graph_series *series, const graph_span *span,
                    fst_rrd_function kind, int64_t from, int64_t to,
                    double value) {
  series->lowest = fmin(series->lowest, value);
  series->highest = fmax(series->highest, value);
  if (kind == FST_RRD_AVERAGE) {
    series->known_seconds += to - from;
    series->integral += value * (double)(to - from);
    if (!series->first_time || from < series->first_time)
      series->first_time = from;
    if (to > series->last_time) {
      series->last_time = to;
      series->last = value;
    }
  }
  for (size_t i = (from - span->start) / span->column; from < to; i++) {
    int64_t end = FST_MIN(to, span->start + (int64_t)(i + 1) * span->column);
    series->least.at[i] = fmin(series->least.at[i], value);
    series->most.at[i] = fmax(series->most.at[i], value);
    if (kind == FST_RRD_AVERAGE) {
      double *mean = &series->mean.at[i];
      double seconds = series->seconds.at[i] += end - from;
      *mean = isnan(*mean)
                  ? value
                  : *mean + (value - *mean) * (double)(end - from) / seconds;
    }
    from = end;
  }
}

/* Rows come finest first. */
static void note_grain(graph_grain *grain, int64_t row, int64_t end) {
  if (!grain->finest)
    grain->finest = row;
  grain->coarsest = FST_MAX(grain->coarsest, row);
  if (row > grain->finest)
    grain->coarse_until = FST_MAX(grain->coarse_until, end);
}

static int add_rows(graph_series *series, const graph_span *span,
                    const char *path, fst_rrd_archive *archive, size_t source,
                    int64_t from, int64_t to, fst_error *error) {
  int64_t row = archive->row;
  int64_t start = fst_time_floor(from, row);
  size_t count = (to - start - 1) / row + 1;
  double *values = FST_ARRAY(double, count * archive->width);
  int status =
      values ? fst_rrd_read_rows(path, archive, start, count, values, error)
             : fst_fail_memory(error);
  for (size_t i = 0; status == 0 && i < count; i++, start += row) {
    double value = values[i * archive->width + source];
    int64_t end = FST_MIN(start + row, to);
    if (!isfinite(value))
      continue;
    add_row(series, span, archive->function, FST_MAX(start, from), end, value);
    note_grain(&series->grain, FST_MAX(row, span->column), end);
  }
  free(values);
  return status;
}

int graph_series_read(graph_series *series, const graph_span *span,
                      const char *path, const char *source, fst_error *error) {
  graph_series_clear(series, span);
  fst_rrd rrd;
  int status = fst_rrd_read_header(path, &rrd, error);
  if (status < 0)
    return status;
  size_t wanted = 0;
  while (source && wanted < rrd.width &&
         strcmp(rrd.sources[wanted].name, source) != 0)
    wanted++;
  if (wanted == rrd.width)
    return fst_fail(error, -EIO, "it has no data source \"%s\"", source);
  int64_t until[FST_RRD_OTHER] = {span->to, span->to, span->to};
  for (size_t i = 0; status == 0 && i < rrd.archive_count; i++) {
    fst_rrd_archive *archive = &rrd.archives[i];
    int64_t from = FST_MAX(archive->start, span->from);
    int64_t to = FST_MIN(archive->end, until[archive->function]);
    if (from >= to)
      continue;
    status = add_rows(series, span, path, archive, wanted, from, to, error);
    until[archive->function] = from;
  }
  return status;
}
