#include "core/incidents/series.h"

#include <math.h>
#include <string.h>

static void halve(fst_incident_series *series) {
  for (size_t i = 0; i < series->count; i += 2) {
    float a = series->values[i];
    float b = i + 1 < series->count ? series->values[i + 1] : NAN;
    series->values[i / 2] = isnan(a) ? b : isnan(b) ? a : a / 2 + b / 2;
  }
  series->in_last *= 2 - series->count % 2;
  series->count = (series->count + 1) / 2;
  series->step *= 2;
}

void fst_incident_series_add(fst_incident_series *series, fst_time time,
                             fst_time step, double value) {
  if (isnan(value) || (series->step && time < series->from))
    return;
  if (!series->step)
    *series = (fst_incident_series){.from = time, .step = step};
  while ((time - series->from) / series->step >= FST_INCIDENT_POINTS)
    halve(series);
  size_t index = (time - series->from) / series->step;
  if (index + 1 < series->count)
    return;
  for (; series->count <= index; series->in_last = 0)
    series->values[series->count++] = NAN;
  double mean = series->in_last ? series->values[index] : 0;
  series->values[index] = mean + (value - mean) / ++series->in_last;
}

void fst_incident_series_start(fst_incident_series *series,
                               const double values[FST_BASELINE_VALUES],
                               const fst_frame *frame) {
  *series = (fst_incident_series){0};
  for (fst_time back = FST_BASELINE_VALUES - 1; frame && back > 0; back--)
    if (frame->start >= back * frame->step)
      fst_incident_series_add(series, frame->start - back * frame->step,
                              frame->step,
                              values[FST_BASELINE_VALUES - 1 - back]);
}

static bool locate(const fst_frame *frame, const fst_cause *cause, int *host,
                   int *metric) {
  return frame && (*host = fst_frame_find_host(frame, cause->host)) >= 0 &&
         (*metric = fst_frame_find_metric(frame, cause->metric)) >= 0;
}

static bool is_same_series(const fst_cause *a, const fst_cause *b) {
  return !strcmp(a->host, b->host) && !strcmp(a->metric, b->metric);
}

/* Effects often outgrow their cause, and then the earlier list is the better.
 */
static bool was_overtaken(const fst_diagnosis *old, const fst_diagnosis *next) {
  for (size_t i = 1; old->cause_count && i < next->cause_count; i++)
    if (!strcmp(old->causes[0].metric, next->causes[i].metric))
      return true;
  return false;
}

void fst_incident_set_causes(fst_incident *incident,
                             const fst_diagnosis *diagnosis,
                             const fst_frame *frame,
                             const fst_baseline *baseline) {
  const fst_diagnosis *old = &incident->diagnosis;
  if (!diagnosis->cause_count && old->cause_count)
    return;
  if (was_overtaken(old, diagnosis)) {
    incident->diagnosis.signature = diagnosis->signature;
    return;
  }
  fst_incident_series series[FST_MOST_CAUSES] = {0};
  for (size_t i = 0; i < diagnosis->cause_count; i++) {
    const fst_cause *cause = &diagnosis->causes[i];
    for (size_t j = 0; j < old->cause_count; j++)
      if (is_same_series(cause, &old->causes[j]))
        series[i] = incident->series[j];
    int host, metric;
    double values[FST_BASELINE_VALUES];
    if (series[i].step || !baseline || !locate(frame, cause, &host, &metric))
      continue;
    fst_baseline_values(baseline, frame, host, metric, values);
    fst_incident_series_start(&series[i], values, frame);
  }
  if (!old->cause_count)
    incident->first_signature = diagnosis->signature;
  memcpy(incident->series, series, sizeof series);
  incident->diagnosis = *diagnosis;
}

void fst_incident_follow_causes(fst_incident *incident,
                                const fst_frame *frame) {
  for (size_t i = 0; i < incident->diagnosis.cause_count; i++) {
    int host, metric;
    const fst_cell *cell =
        locate(frame, &incident->diagnosis.causes[i], &host, &metric)
            ? fst_host_cell(&frame->hosts[host], metric)
            : NULL;
    fst_incident_series_add(&incident->series[i], frame->start, frame->step,
                            cell ? cell->value : NAN);
  }
}
