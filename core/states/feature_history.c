#include "core/states/feature_history.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *fst_measure_name(fst_measure measure) {
  static const char *const names[] = {"mean", "deviation", "hosts"};
  return names[measure];
}

static size_t column_count(const fst_feature_history *history) {
  return 1 + history->series_count * FST_MEASURE_COUNT;
}

/* Every column under one index, for what is done to all alike. */
static fst_feature_column *column_at(fst_feature_history *history,
                                     size_t index) {
  if (!index--)
    return &history->violated;
  return &history->series[index / FST_MEASURE_COUNT]
              .columns[index % FST_MEASURE_COUNT];
}

static void release_series(fst_feature_series *series) {
  free(series->name);
  free(series->host_means);
  for (size_t m = 0; m < FST_MEASURE_COUNT; m++)
    free(series->columns[m].values);
}

static void remove_series(fst_feature_history *history, size_t index) {
  release_series(&history->series[index]);
  memmove(&history->series[index], &history->series[index + 1],
          (--history->series_count - index) * sizeof(fst_feature_series));
}

/* Where the name is, or belongs. */
static size_t place_of(const fst_feature_history *history, const char *name) {
  size_t low = 0, high = history->series_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (strcmp(history->series[middle].name, name) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

const fst_feature_series *
fst_feature_history_series(const fst_feature_history *history,
                           const char *name) {
  size_t place = place_of(history, name);
  bool found = place < history->series_count &&
               strcmp(history->series[place].name, name) == 0;
  return found ? &history->series[place] : NULL;
}

static int add_series(fst_feature_history *history, const char *name,
                      double hosts) {
  fst_feature_series series = {.name = strdup(name), .hosts = hosts};
  bool whole = series.name != NULL;
  for (size_t m = 0; m < FST_MEASURE_COUNT; m++) {
    float *values = FST_ARRAY(float, history->capacity);
    for (size_t row = 0; values && row < history->rows; row++)
      values[row] = NAN;
    series.columns[m].values = values;
    whole = whole && values;
  }
  if (!whole || FST_RESERVE(history->series, history->series_capacity,
                            history->series_count + 1) < 0) {
    release_series(&series);
    return -ENOMEM;
  }
  size_t place = place_of(history, name);
  memmove(&history->series[place + 1], &history->series[place],
          (history->series_count++ - place) * sizeof series);
  history->series[place] = series;
  return 0;
}

static int reserve_rows(fst_feature_history *history, size_t rows) {
  if (rows <= history->capacity)
    return 0;
  size_t capacity = FST_MAX(rows, history->capacity * 5 / 4 + 64);
  fst_time *times = reallocarray(history->times, capacity, sizeof *times);
  if (!times)
    return -ENOMEM;
  history->times = times;
  for (size_t c = 0; c < column_count(history); c++) {
    fst_feature_column *column = column_at(history, c);
    float *values = reallocarray(column->values, capacity, sizeof *values);
    if (!values)
      return -ENOMEM;
    column->values = values;
  }
  history->capacity = capacity;
  return 0;
}

fst_feature_history *fst_feature_history_new(fst_time step) {
  fst_feature_history *history = FST_ARRAY(fst_feature_history, 1);
  if (!history)
    return NULL;
  history->step = step;
  if (reserve_rows(history, 1) < 0 || add_series(history, "", 0) < 0) {
    fst_feature_history_free(history);
    return NULL;
  }
  return history;
}

void fst_feature_history_free(fst_feature_history *history) {
  if (!history)
    return;
  for (size_t t = 0; t < history->series_count; t++)
    release_series(&history->series[t]);
  free(history->series);
  fst_names_free(history->sample);
  fst_role_means_release(&history->role_means);
  free(history->violated.values);
  free(history->times);
  free(history);
}

/* A metric's claim to a place. The hash settles ties, so that the places do
 * not all go to the start of the alphabet. A role's come after the fleet's. */
static double claim(const char *name, double hosts) {
  double weight = strchr(name, FST_ROLE_MARK) ? 0.25 : 1;
  return weight * hosts * (1 + fst_hash(name, strlen(name)) * 0x1p-34);
}

static size_t weakest_series(const fst_feature_history *history,
                             double *least) {
  size_t weakest = 1;
  *least = INFINITY;
  for (size_t t = 1; t < history->series_count; t++) {
    double strength = claim(history->series[t].name, history->series[t].hosts);
    if (strength < *least) {
      *least = strength;
      weakest = t;
    }
  }
  return weakest;
}

static int admit_metrics(fst_feature_history *history,
                         const fst_metric *metrics, size_t count) {
  /* Once there is history to lose, a newcomer must be clearly better. */
  double handicap = history->rows ? 2 : 1, least = 0;
  size_t weakest = 0;
  for (size_t i = 0; i < count; i++) {
    const fst_metric *metric = &metrics[i];
    if (!metric->hosts || fst_feature_history_series(history, metric->name))
      continue;
    if (history->series_count > FST_MOST_FEATURE_SERIES) {
      if (!weakest)
        weakest = weakest_series(history, &least);
      if (claim(metric->name, metric->hosts) <= handicap * least)
        continue;
      remove_series(history, weakest);
      weakest = 0;
    }
    if (add_series(history, metric->name, metric->hosts) < 0)
      return -ENOMEM;
  }
  return 0;
}

static void begin_row(fst_feature_history *history, fst_time start) {
  for (size_t c = 0; c < column_count(history); c++) {
    fst_feature_column *column = column_at(history, c);
    column->values[history->rows] = NAN;
    column->sum = column->frames = 0;
  }
  history->times[history->rows++] = start;
  fst_names_free(history->sample);
  history->sample = NULL;
  for (size_t t = 0; t < history->series_count; t++) {
    free(history->series[t].host_means);
    history->series[t].host_means = NULL;
  }
}

static void average_in(fst_feature_column *column, size_t row, double value) {
  if (isnan(value))
    return;
  column->sum += value;
  column->values[row] = column->sum / ++column->frames;
}

static void average_metrics(fst_feature_history *history,
                            const fst_frame *frame) {
  size_t row = history->rows - 1;
  for (size_t t = 1; t < history->series_count; t++) {
    fst_feature_series *series = &history->series[t];
    int index = fst_frame_find_metric(frame, series->name);
    double hosts = index < 0 ? 0 : frame->metrics[index].hosts;
    series->hosts += (hosts - series->hosts) / 256;
    if (index < 0)
      continue;
    if (frame->reporting)
      average_in(&series->columns[FST_MEASURE_HOSTS], row,
                 100 * fmin(1, hosts / frame->reporting));
    if (hosts > 0) {
      average_in(&series->columns[FST_MEASURE_MEAN], row,
                 frame->metrics[index].mean);
      average_in(&series->columns[FST_MEASURE_DEVIATION], row,
                 frame->metrics[index].deviation);
    }
  }
}

static void average_roles(fst_feature_history *history) {
  for (size_t i = 0; i < history->role_means.count; i++) {
    const fst_metric *metric = &history->role_means.metrics[i];
    fst_feature_series *series =
        (fst_feature_series *)fst_feature_history_series(history, metric->name);
    if (!series)
      continue;
    series->hosts += (double)metric->hosts / 256;
    average_in(&series->columns[FST_MEASURE_MEAN], history->rows - 1,
               metric->mean);
  }
}

/* Turns the row's deviations into those of the hosts' means. */
static int average_hosts(fst_feature_history *history, const fst_frame *frame) {
  if (!history->sample)
    history->sample = fst_names_new();
  fst_host_means **means = FST_ARRAY(fst_host_means *, frame->metric_count);
  int status = means && history->sample ? 0 : -ENOMEM;
  for (size_t t = 1; t < history->series_count && status == 0; t++) {
    fst_feature_series *series = &history->series[t];
    int index = fst_frame_find_metric(frame, series->name);
    if (index >= 0 && !series->host_means &&
        !(series->host_means = FST_ARRAY(fst_host_means, 1)))
      status = -ENOMEM;
    if (index >= 0)
      means[index] = series->host_means;
  }
  if (status == 0)
    status = fst_host_means_add(history->sample, frame, means);
  for (size_t t = 1; t < history->series_count && status == 0; t++) {
    fst_feature_column *column =
        &history->series[t].columns[FST_MEASURE_DEVIATION];
    if (history->series[t].host_means && column->frames)
      column->values[history->rows - 1] =
          column->sum / column->frames *
          fst_host_means_ratio(history->series[t].host_means,
                               fst_names_end(history->sample));
  }
  free((void *)means);
  return status;
}

size_t fst_recently_silent(const fst_frame *frame) {
  size_t silent = frame->silent;
  for (size_t i = 0; i < frame->absence_count && silent; i++)
    silent -= !frame->absences[i].site &&
              fst_frame_find_host(frame, frame->absences[i].name) < 0;
  return silent;
}

int fst_feature_history_add(fst_feature_history *history,
                            const fst_frame *frame, const fst_role_list *roles,
                            double violated) {
  fst_role_means *role_means = &history->role_means;
  if (reserve_rows(history, history->rows + 1) < 0 ||
      fst_role_means_step(role_means, frame, roles) < 0 ||
      admit_metrics(history, frame->metrics, frame->metric_count) < 0 ||
      admit_metrics(history, role_means->metrics, role_means->count) < 0)
    return -ENOMEM;
  fst_time start = fst_time_floor(frame->start, history->step);
  if (!history->open || history->times[history->rows - 1] != start) {
    history->rows = fst_feature_history_before(history, start);
    begin_row(history, start);
  }
  history->open = frame->start + frame->step < start + history->step;
  average_in(&history->violated, history->rows - 1, violated);
  average_metrics(history, frame);
  average_roles(history);
  /* A silent host whose place another took, as containers do, is not missed. */
  history->full_fleet = fmin(fmax(history->full_fleet, frame->reporting),
                             frame->reporting + fst_recently_silent(frame));
  if (history->full_fleet > 0)
    average_in(&history->series[0].columns[FST_MEASURE_HOSTS],
               history->rows - 1, 100 * frame->reporting / history->full_fleet);
  /* Without memory for it, the row keeps the frames' mean deviation. */
  if (frame->step < history->step && !history->frame_deviations)
    average_hosts(history, frame);
  return 0;
}

size_t fst_feature_history_before(const fst_feature_history *history,
                                  fst_time time) {
  size_t low = 0, high = history->rows;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (history->times[middle] < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool has_values(const fst_feature_series *series, size_t rows) {
  while (rows)
    if (!isnan(series->columns[FST_MEASURE_MEAN].values[--rows]))
      return true;
  return false;
}

void fst_feature_history_drop(fst_feature_history *history, size_t rows) {
  history->rows -= rows;
  history->open = history->open && history->rows;
  history->frame_deviations &= history->rows > 0;
  memmove(history->times, history->times + rows,
          history->rows * sizeof(fst_time));
  for (size_t c = 0; c < column_count(history); c++) {
    float *values = column_at(history, c)->values;
    memmove(values, values + rows, history->rows * sizeof *values);
  }
  for (size_t t = history->series_count - 1; t > 0; t--)
    if (!has_values(&history->series[t], history->rows))
      remove_series(history, t);
}

void fst_feature_history_coarsen(fst_feature_history *history) {
  size_t rows = history->rows;
  history->step *= 2;
  history->rows = 0;
  for (size_t row = 0; row < rows; row++) {
    fst_time start = fst_time_floor(history->times[row], history->step);
    bool fresh = !row || history->times[history->rows - 1] != start;
    history->rows += fresh;
    history->times[history->rows - 1] = start;
    for (size_t c = 0; c < column_count(history); c++) {
      fst_feature_column *column = column_at(history, c);
      float value = column->values[row];
      if (fresh) {
        column->values[history->rows - 1] = NAN;
        column->sum = column->frames = 0;
      }
      average_in(column, history->rows - 1, value);
    }
  }
}

fst_feature_history *
fst_feature_history_copy(const fst_feature_history *history, size_t first,
                         size_t rows) {
  fst_feature_history *copy = fst_feature_history_new(history->step);
  int status = copy ? reserve_rows(copy, rows) : -ENOMEM;
  for (size_t t = 1; t < history->series_count && !status; t++)
    status =
        add_series(copy, history->series[t].name, history->series[t].hosts);
  if (status < 0) {
    fst_feature_history_free(copy);
    return NULL;
  }
  copy->rows = rows;
  memcpy(copy->times, history->times + first, rows * sizeof(fst_time));
  memcpy(copy->violated.values, history->violated.values + first,
         rows * sizeof(float));
  for (size_t t = 0; t < history->series_count; t++)
    for (size_t m = 0; m < FST_MEASURE_COUNT; m++)
      memcpy(copy->series[t].columns[m].values,
             history->series[t].columns[m].values + first,
             rows * sizeof(float));
  return copy;
}

static void column_codec(fst_codec *codec, fst_feature_column *column,
                         size_t rows) {
  FST_CODEC_NEW_ARRAY(codec, column->values, rows);
  FST_CODEC(codec, column->sum);
  FST_CODEC(codec, column->frames);
  fst_codec_require(codec, column->frames >= 0 &&
                               fabs(column->sum) <= 2e30 * column->frames &&
                               isfinite(column->frames));
  for (size_t row = 0; row < rows && !codec->status; row++)
    fst_codec_require(codec, !(fabsf(column->values[row]) > 4e30F));
}

static void series_codec(fst_codec *codec, fst_feature_history *history) {
  size_t count = history->series_count;
  fst_codec_size(codec, &count, FST_MOST_FEATURE_SERIES + 1);
  if (!fst_codec_require(codec, count > 0))
    return;
  if (codec->loading) {
    history->series = FST_ARRAY(fst_feature_series, count);
    if (!fst_codec_allocated(codec, history->series))
      return;
    history->series_count = history->series_capacity = count;
  }
  for (size_t t = 0; t < count && !codec->status; t++) {
    fst_feature_series *series = &history->series[t];
    fst_codec_string(codec, &series->name);
    FST_CODEC(codec, series->hosts);
    if (!codec->status)
      fst_codec_require(codec, t ? strcmp(series[-1].name, series->name) < 0
                                 : !*series->name);
    for (size_t m = 0; m < FST_MEASURE_COUNT; m++)
      column_codec(codec, &series->columns[m], history->rows);
  }
}

static void host_means_codec(fst_codec *codec, fst_feature_history *history) {
  bool present = history->sample;
  fst_codec_bool(codec, &history->frame_deviations);
  fst_codec_bool(codec, &present);
  if (present && codec->loading)
    history->sample = fst_names_new();
  if (!present || !fst_codec_allocated(codec, history->sample))
    return;
  fst_codec_names(codec, history->sample);
  size_t hosts = fst_names_end(history->sample);
  fst_codec_require(codec, hosts <= FST_SAMPLED_HOSTS &&
                               hosts == fst_names_count(history->sample));
  for (size_t t = 0; t < history->series_count && !codec->status; t++) {
    fst_host_means **means = &history->series[t].host_means;
    present = *means;
    fst_codec_bool(codec, &present);
    if (present && codec->loading)
      *means = FST_ARRAY(fst_host_means, 1);
    if (present && fst_codec_allocated(codec, *means))
      fst_host_means_codec(*means, hosts, codec);
  }
}

void fst_feature_history_codec(fst_codec *codec,
                               fst_feature_history **history) {
  if (codec->loading)
    *history = FST_ARRAY(fst_feature_history, 1);
  fst_feature_history *self = *history;
  if (!fst_codec_allocated(codec, self))
    return;
  fst_codec_time(codec, &self->step);
  fst_codec_count(codec, &self->rows);
  fst_codec_bool(codec, &self->open);
  FST_CODEC(codec, self->full_fleet);
  FST_CODEC_NEW_ARRAY(codec, self->times, self->rows);
  if (codec->loading)
    self->capacity = self->rows;
  fst_codec_require(codec, self->step > 0 && self->rows >= self->open);
  for (size_t row = 0; row < self->rows && !codec->status; row++)
    fst_codec_require(codec,
                      self->times[row] > (row ? self->times[row - 1] : -1) &&
                          self->times[row] <= FST_TIME_MAX);
  column_codec(codec, &self->violated, self->rows);
  series_codec(codec, self);
  if (codec->version >= 2)
    host_means_codec(codec, self);
  else
    self->frame_deviations = true;
}
