#include "core/causes/contrast.h"

#include "core/base/array.h"
#include "core/causes/classic.h"

#include <stdlib.h>
#include <string.h>

/* A frame that owns its arrays. Its names are the contrast's. */
typedef struct {
  fst_frame frame;
  fst_metric *metrics;
  fst_host *hosts;
  fst_cell *cells; /* `instance` is a number among the names */
} kept_frame;

typedef struct {
  kept_frame *items;
  size_t count, capacity;
} frame_list;

struct fst_contrast {
  const fst_fleet_config *fleet;
  const fst_slo_config *slo;
  fst_names *names;
  frame_list windows[FST_WINDOW_KINDS];
};

fst_contrast *fst_contrast_new(const fst_fleet_config *fleet,
                               const fst_slo_config *slo) {
  fst_contrast *contrast = FST_ARRAY(fst_contrast, 1);
  if (!contrast)
    return NULL;
  *contrast =
      (fst_contrast){.fleet = fleet, .slo = slo, .names = fst_names_new()};
  if (contrast->names && fst_names_add(contrast->names, "") == 0)
    return contrast;
  fst_contrast_free(contrast);
  return NULL;
}

static void release_frame(kept_frame *kept) {
  free(kept->metrics);
  free(kept->hosts);
  free(kept->cells);
}

void fst_contrast_free(fst_contrast *contrast) {
  if (!contrast)
    return;
  for (size_t window = 0; window < FST_WINDOW_KINDS; window++) {
    for (size_t i = 0; i < contrast->windows[window].count; i++)
      release_frame(&contrast->windows[window].items[i]);
    free(contrast->windows[window].items);
  }
  fst_names_free(contrast->names);
  free(contrast);
}

static bool keep_name(fst_names *names, const char **name) {
  int number = fst_names_add(names, *name);
  return number >= 0 && (*name = fst_names_get(names, number));
}

static bool keep_frame(fst_names *names, const fst_frame *frame,
                       kept_frame *kept) {
  size_t cell_count = 0;
  for (size_t i = 0; i < frame->host_count; i++)
    cell_count += frame->hosts[i].cell_count;
  kept->metrics = FST_ARRAY(fst_metric, frame->metric_count);
  kept->hosts = FST_ARRAY(fst_host, frame->host_count);
  kept->cells = FST_ARRAY(fst_cell, cell_count);
  kept->frame = (fst_frame){.start = frame->start,
                            .step = frame->step,
                            .metrics = kept->metrics,
                            .metric_count = frame->metric_count,
                            .hosts = kept->hosts,
                            .host_count = frame->host_count,
                            .layout = frame->layout};
  bool ok = kept->metrics && kept->hosts && kept->cells;
  for (size_t i = 0; ok && i < frame->metric_count; i++) {
    kept->metrics[i] = frame->metrics[i];
    ok = keep_name(names, &kept->metrics[i].name);
  }
  fst_cell *next = kept->cells;
  for (size_t i = 0; ok && i < frame->host_count; i++) {
    const fst_host *host = &frame->hosts[i];
    kept->hosts[i] = *host;
    kept->hosts[i].cells = next;
    ok = keep_name(names, &kept->hosts[i].name);
    for (size_t j = 0; ok && j < host->cell_count; j++) {
      const fst_cell *cell = &host->cells[j];
      int instance = cell->instance
                         ? fst_names_add(names, fst_frame_instance(frame, cell))
                         : 0;
      *next++ = (fst_cell){cell->metric, instance, cell->value};
      ok = instance >= 0;
    }
  }
  return ok;
}

int fst_contrast_add(fst_contrast *contrast, const fst_frame *frame,
                     fst_window_kind window) {
  frame_list *list = &contrast->windows[window];
  if (FST_RESERVE(list->items, list->capacity, list->count + 1) < 0)
    return -ENOMEM;
  if (!keep_frame(contrast->names, frame, &list->items[list->count])) {
    release_frame(&list->items[list->count]);
    return -ENOMEM;
  }
  list->count++;
  return 0;
}

size_t fst_contrast_steps(const fst_contrast *contrast,
                          fst_window_kind window) {
  return contrast->windows[window].count;
}

static const fst_frame *last_frame(const fst_contrast *contrast) {
  const frame_list *incident = &contrast->windows[FST_INCIDENT];
  return &incident->items[incident->count - 1].frame;
}

static int replay(const fst_frame *frame, fst_window_kind window,
                  fst_baseline *baseline, fst_roles *roles) {
  static const fst_step_kind kinds[] = {[FST_REFERENCE] = FST_STEP_HEALTHY,
                                        [FST_LEAD_IN] = FST_STEP_UNSURE,
                                        [FST_INCIDENT] = FST_STEP_TROUBLE};
  if (fst_roles_step(roles, frame) < 0)
    return -ENOMEM;
  return fst_baseline_step_as(baseline, frame, kinds[window]);
}

static int rank_as_alerts_do(const fst_contrast *contrast,
                             fst_ranking *ranking) {
  const frame_list *windows = contrast->windows;
  fst_fleet_config fleet = *contrast->fleet;
  fst_tuning *tuning = &fleet.tuning;
  tuning->reference_samples = FST_MIN(windows[FST_REFERENCE].count, UINT16_MAX);
  tuning->warning_samples =
      FST_MAX(tuning->warning_samples,
              FST_MIN(windows[FST_INCIDENT].count, UINT16_MAX));
  fst_baseline *baseline = fst_baseline_new(&fleet);
  fst_roles *roles = fst_roles_new(&fleet);
  int status = baseline && roles ? 0 : -ENOMEM;
  for (size_t window = 0; window < FST_WINDOW_KINDS; window++)
    for (size_t i = 0; i < windows[window].count && status == 0; i++)
      status = replay(&windows[window].items[i].frame, window, baseline, roles);
  if (status == 0)
    status = fst_rank(&(fst_causes){baseline, contrast->slo, roles, true},
                      last_frame(contrast), -1, ranking);
  fst_baseline_free(baseline);
  fst_roles_free(roles);
  return status;
}

/* The cell, in any frame, of a series of the last one. NULL if it has none. */
static const fst_cell *cell_in(const fst_frame *frame, const fst_frame *last,
                               const fst_ranked *series) {
  int host = (int)series->host, metric = (int)series->metric;
  if (frame->layout != last->layout) {
    host = fst_frame_find_host(frame, last->hosts[host].name);
    metric = fst_frame_find_metric(frame, last->metrics[metric].name);
  }
  return host < 0 || metric < 0 ? NULL
                                : fst_host_cell(&frame->hosts[host], metric);
}

static size_t gather(const fst_contrast *contrast, fst_window_kind window,
                     const fst_ranked *series, double *values) {
  const frame_list *list = &contrast->windows[window];
  size_t count = 0;
  for (size_t i = 0; i < list->count; i++) {
    const fst_cell *cell =
        cell_in(&list->items[i].frame, last_frame(contrast), series);
    if (cell)
      values[count++] = cell->value;
  }
  return count;
}

/* `room` holds both windows twice. */
static fst_judgement judge_classically(const fst_contrast *contrast,
                                       fst_cause_method method,
                                       const fst_ranked *series, double *room) {
  const fst_tuning *tuning = &contrast->fleet->tuning;
  size_t usual = gather(contrast, FST_REFERENCE, series, room);
  size_t recent = gather(contrast, FST_INCIDENT, series, room + usual);
  if (!usual || !recent)
    return (fst_judgement){0};
  fst_two_samples samples = {room, usual, room + usual, recent};
  double score =
      method == FST_METHOD_Z ? fst_z_score(&samples)
      : method == FST_METHOD_CHI2
          ? fst_chi_squared(&samples, tuning->bins, room + usual + recent)
          : fst_rising_score(&samples, tuning->warning_alpha);
  return (fst_judgement){score, score, fst_moments_of(room, usual).mean,
                         fst_moments_of(room + usual, recent).mean};
}

/* Marks the metrics that a host had in the incident. */
static void find_metrics(const fst_contrast *contrast, size_t host, bool *had) {
  const fst_frame *last = last_frame(contrast);
  const frame_list *incident = &contrast->windows[FST_INCIDENT];
  memset(had, 0, last->metric_count);
  for (size_t i = 0; last->hosts[host].member && i < incident->count; i++) {
    const fst_frame *frame = &incident->items[i].frame;
    int index = fst_frame_find_host(frame, last->hosts[host].name);
    for (size_t j = 0; index >= 0 && j < frame->hosts[index].cell_count; j++) {
      int metric = (int)frame->hosts[index].cells[j].metric;
      if (frame->layout != last->layout)
        metric = fst_frame_find_metric(last, frame->metrics[metric].name);
      if (metric >= 0)
        had[metric] = true;
    }
  }
}

static int rank_classically(const fst_contrast *contrast,
                            fst_cause_method method, fst_ranking *ranking) {
  const fst_frame *frame = last_frame(contrast);
  const fst_slo_config *slo = contrast->slo;
  double *room = FST_ARRAY(double, 2 * (contrast->windows[FST_REFERENCE].count +
                                        contrast->windows[FST_INCIDENT].count));
  bool *had = FST_ARRAY(bool, frame->metric_count);
  int status = room && had ? 0 : -ENOMEM;
  ranking->cause_count = ranking->host_count = 0;
  for (size_t host = 0; status == 0 && host < frame->host_count; host++) {
    find_metrics(contrast, host, had);
    fst_ranked best = {0};
    double second = 0;
    for (size_t metric = 0; metric < frame->metric_count; metric++) {
      if (!had[metric])
        continue;
      fst_ranked series = {host, metric, .notable = true, .echo_of = -1};
      series.verdict = judge_classically(contrast, method, &series, room);
      if (series.verdict.score <= 0 ||
          (slo && fst_slo_config_judges(slo, frame->metrics[metric].name)))
        continue;
      fst_ranking_offer(ranking, ranking->causes, &ranking->cause_count,
                        &series);
      second = fmax(second, fmin(series.verdict.score, best.verdict.score));
      best = series.verdict.score > best.verdict.score ? series : best;
    }
    best.verdict.score += FST_SECOND_WEIGHT * second;
    if (best.verdict.score > 0)
      fst_ranking_offer(ranking, ranking->hosts, &ranking->host_count, &best);
  }
  free(room);
  free(had);
  return status;
}

int fst_contrast_rank(const fst_contrast *contrast, fst_cause_method method,
                      fst_ranking *ranking) {
  /* The signature is that of `auto` under any method. */
  int status = rank_as_alerts_do(contrast, ranking);
  return status < 0 || method == FST_METHOD_AUTO
             ? status
             : rank_classically(contrast, method, ranking);
}

fst_ranked_names fst_contrast_names(const fst_contrast *contrast,
                                    const fst_ranked *ranked) {
  const fst_frame *last = last_frame(contrast);
  const frame_list *incident = &contrast->windows[FST_INCIDENT];
  fst_cell furthest = {.value = ranked->verdict.usual};
  for (size_t i = 0; i < incident->count; i++) {
    const fst_cell *cell = cell_in(&incident->items[i].frame, last, ranked);
    if (cell && !(fabs(cell->value - ranked->verdict.usual) <
                  fabs(furthest.value - ranked->verdict.usual)))
      furthest = *cell;
  }
  return (fst_ranked_names){last->hosts[ranked->host].name,
                            last->metrics[ranked->metric].name,
                            fst_names_get(contrast->names, furthest.instance)};
}
