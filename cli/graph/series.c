#include "cli/graph/series.h"

#include "core/base/array.h"
#include "core/base/duration.h"

#include <math.h>
#include <rrd.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARCHIVES = 64 };

typedef enum { AVERAGE, LEAST, MOST, FUNCTION_COUNT } function;
static const char *const function_names[] = {"AVERAGE", "MIN", "MAX"};

typedef struct {
  function kind; /* FUNCTION_COUNT for any other */
  uint64_t rows, steps;
} archive;

typedef struct {
  const char *path, *source;
  uint64_t step, last_update;
  archive archives[MOST_ARCHIVES]; /* finest first */
  size_t count;
} rrd_file;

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

static int compare_archives(const void *left, const void *right) {
  return FST_COMPARE(((const archive *)left)->steps,
                     ((const archive *)right)->steps);
}

static function function_named(const char *name) {
  function kind = 0;
  while (kind < FUNCTION_COUNT && strcmp(function_names[kind], name) != 0)
    kind++;
  return kind;
}

static bool is_sane(const rrd_file *file) {
  bool sane = file->step && file->step <= INT32_MAX &&
              file->last_update <= FST_TIME_MAX / FST_SECOND;
  for (size_t i = 0; sane && i < file->count; i++)
    sane = file->archives[i].steps &&
           file->archives[i].steps <= INT32_MAX / file->step &&
           file->archives[i].rows <= INT32_MAX;
  return sane;
}

static int read_header(rrd_file *file, fst_error *error) {
  rrd_clear_error();
  rrd_info_t *all = rrd_info_r(file->path);
  if (!all)
    return fst_fail(error, -EIO, "%s", rrd_get_error());
  for (const rrd_info_t *info = all; info; info = info->next) {
    const char *dot = strrchr(info->key, '.');
    const char *field = dot ? dot + 1 : info->key;
    archive *latest = &file->archives[file->count ? file->count - 1 : 0];
    if (strcmp(field, "step") == 0)
      file->step = info->value.u_cnt;
    else if (strcmp(field, "last_update") == 0)
      file->last_update = info->value.u_cnt;
    else if (strcmp(field, "rows") == 0)
      latest->rows = info->value.u_cnt;
    else if (strcmp(field, "pdp_per_row") == 0)
      latest->steps = info->value.u_cnt;
    else if (strcmp(field, "cf") == 0 && file->count == MOST_ARCHIVES)
      break;
    else if (strcmp(field, "cf") == 0)
      file->archives[file->count++].kind = function_named(info->value.u_str);
  }
  rrd_info_free(all);
  qsort(file->archives, file->count, sizeof(archive), compare_archives);
  return is_sane(file) ? 0 : fst_fail(error, -EIO, "its header is damaged");
}

int64_t graph_file_end(const char *path) {
  rrd_file file = {.path = path};
  fst_error ignored;
  return read_header(&file, &ignored) < 0 ? 0 : (int64_t)file.last_update;
}

static void add_row(graph_series *series, const graph_span *span, function kind,
                    int64_t from, int64_t to, double value) {
  series->lowest = fmin(series->lowest, value);
  series->highest = fmax(series->highest, value);
  if (kind == AVERAGE) {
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
    if (kind == AVERAGE) {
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
                    const rrd_file *file, const archive *from_archive,
                    int64_t from, int64_t to, fst_error *error) {
  time_t start = from;
  time_t end = to;
  unsigned long row = from_archive->steps * file->step;
  unsigned long width;
  char **names;
  rrd_value_t *values;
  rrd_clear_error();
  if (rrd_fetch_r(file->path, function_names[from_archive->kind], &start, &end,
                  &row, &width, &names, &values) != 0)
    return fst_fail(error, -EIO, "%s", rrd_get_error());
  size_t wanted = width;
  for (size_t i = 0; i < width; i++) {
    if (file->source ? strcmp(names[i], file->source) == 0 : i == 0)
      wanted = i;
    rrd_freemem(names[i]);
  }
  rrd_freemem((void *)names);
  for (size_t i = wanted; wanted < width && start < FST_MIN(to, end);
       i += width, start += (time_t)row) {
    int64_t row_from = FST_MAX(start, from);
    int64_t row_to = FST_MIN(start + (int64_t)row, to);
    if (!isfinite(values[i]) || row_from >= row_to)
      continue;
    add_row(series, span, from_archive->kind, row_from, row_to, values[i]);
    note_grain(&series->grain, FST_MAX((int64_t)row, span->column), row_to);
  }
  rrd_freemem(values);
  if (wanted == width)
    return fst_fail(error, -EIO, "it has no data source \"%s\"", file->source);
  return 0;
}

int graph_series_read(graph_series *series, const graph_span *span,
                      const char *path, const char *source, fst_error *error) {
  graph_series_clear(series, span);
  rrd_file file = {.path = path, .source = source};
  int status = read_header(&file, error);
  int64_t until[FUNCTION_COUNT] = {span->to, span->to, span->to};
  for (size_t i = 0; status == 0 && i < file.count; i++) {
    const archive *next = &file.archives[i];
    if (next->kind == FUNCTION_COUNT)
      continue;
    int64_t row = next->steps * file.step;
    int64_t end = fst_time_floor(file.last_update, row);
    int64_t from = FST_MAX(end - row * (int64_t)next->rows, span->from);
    int64_t to = FST_MIN(end, until[next->kind]);
    if (from >= to)
      continue;
    status = add_rows(series, span, &file, next, from, to, error);
    until[next->kind] = from;
  }
  return status;
}
