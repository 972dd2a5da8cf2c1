/* A CSV file with the columns time, host and one for each metric. */
#include "core/base/stats.h"
#include "core/base/timestamp.h"
#include "sources/source.h"
#include "sources/stream.h"

#include <stdlib.h>
#include <string.h>

enum { BUFFER = 1 << 20, BATCH = 8192, GAPS = 4096 };

struct fst_source {
  fst_source_options options;
  fst_stream *stream;
  fst_batch *batch;
  fst_time interval;
  size_t start, end;
  char buffer[BUFFER + 1];
};

static int next_line(fst_source *source, char **line, fst_error *error) {
  for (;;) {
    *line = source->buffer + source->start;
    size_t left = source->end - source->start;
    char *end = memchr(*line, '\n', left);
    if (end) {
      *end = '\0';
      source->start += end + 1 - *line;
      return 1;
    }
    memmove(source->buffer, *line, left);
    source->start = 0;
    source->end = left;
    if (BUFFER - left < 4)
      return fst_fail(error, -EINVAL, "a line is too long");
    ssize_t count = fst_stream_read(source->stream, source->buffer + left,
                                    BUFFER - left, error);
    if (count < 0 || (!count && !left))
      return (int)count;
    if (!count)
      source->buffer[source->end++] = '\n';
    source->end += count;
  }
}

static int read_header(fst_source *source, fst_error *error) {
  char *line;
  source->start = source->end = 0;
  int status = fst_stream_rewind(source->stream, error);
  if (status < 0 || (status = next_line(source, &line, error)) <= 0)
    return status;
  strsep(&line, ",");
  strsep(&line, ",");
  while (line)
    if (fst_batch_series(source->batch, strsep(&line, ","), &FST_PLAIN_GAUGE) <
        0)
      return fst_fail_memory(error);
  return 0;
}

static int read_row(fst_source *source, fst_sample *row, char **rest,
                    fst_error *error) {
  int status = next_line(source, rest, error);
  if (status <= 0)
    return status;
  const char *time = strsep(rest, ",");
  if (!fst_time_parse(time, &row->time) || !*rest)
    return fst_fail(error, -EINVAL, "\"%s\" is not a time", time);
  int host = fst_batch_host(source->batch, strsep(rest, ","));
  row->host = host;
  return host < 0 ? fst_fail_memory(error) : 1;
}

static int infer_interval(fst_source *source, fst_error *error) {
  fst_time last[GAPS] = {0};
  double gaps[GAPS];
  size_t count = 0;
  fst_sample row;
  char *rest;
  int status = 0;
  while (count < GAPS && (status = read_row(source, &row, &rest, error)) > 0) {
    if (row.host >= GAPS)
      continue;
    if (last[row.host] && row.time > last[row.host])
      gaps[count++] = row.time - last[row.host];
    last[row.host] = row.time;
  }
  source->interval = count ? fst_quantile(gaps, count, 0.5) : FST_MINUTE;
  return status;
}

int fst_source_open(const char *path, const fst_source_options *options,
                    fst_source **source, fst_error *error) {
  fst_source *opened = calloc(1, sizeof *opened);
  if (!opened || !(opened->batch = fst_batch_new())) {
    free(opened);
    return fst_fail_memory(error);
  }
  opened->options = *options;
  int status = fst_stream_open(path, &opened->stream, error);
  if (status < 0 || (status = read_header(opened, error)) < 0 ||
      (status = infer_interval(opened, error)) < 0 ||
      (status = read_header(opened, error)) < 0) {
    fst_error_prefix(error, "%s", path);
    fst_source_free(opened);
    return status;
  }
  *source = opened;
  return 0;
}

void fst_source_free(fst_source *source) {
  if (!source)
    return;
  fst_stream_free(source->stream);
  fst_batch_free(source->batch);
  free(source);
}

fst_time fst_source_interval(const fst_source *source) {
  return source->interval;
}

int fst_source_read(fst_source *source, const fst_batch **batch,
                    fst_error *error) {
  fst_batch *filled = source->batch;
  filled->count = 0;
  fst_sample row = {.interval = source->interval};
  size_t metrics = fst_names_count(filled->series);
  char *rest;
  int status = 0;
  while (filled->count < BATCH &&
         (status = read_row(source, &row, &rest, error)) > 0) {
    if (row.time < source->options.from ||
        (source->options.to && row.time > source->options.to))
      continue;
    filled->complete_until = row.time;
    for (row.series = 0; rest && row.series < metrics; row.series++) {
      row.value.gauge = NAN;
      fst_number_parse(strsep(&rest, ","), &row.value.gauge);
      if (fst_batch_add(filled, row) < 0)
        return fst_fail_memory(error);
    }
  }
  *batch = filled;
  return status < 0 ? status : filled->count > 0;
}

fst_series_origin fst_source_origin(const fst_source *source, size_t series) {
  (void)source;
  (void)series;
  return (fst_series_origin){0};
}
