#include "core/causes/contrast.h"

#include "core/base/array.h"
#include "core/base/names.h"
#include "core/causes/classic.h"

#include <stdlib.h>
#include <string.h>

/* One series in one window. */
typedef struct {
  double *values; /* the known ones */
  size_t count, capacity;
  size_t end; /* the step after that of the last value */
  size_t gap; /* the most steps without a value before then */
} sample;

typedef struct {
  uint32_t metric;
  uint32_t instance; /* behind the incident's largest value */
  double largest;
  sample windows[FST_WINDOW_KINDS];
} series;

typedef struct {
  series *items; /* by their metrics' names, like a frame's cells */
  size_t count, capacity;
} host_series;

struct fst_contrast {
  const fst_tuning *tuning;
  fst_names *hosts, *metrics, *instances;
  host_series *series; /* by host */
  size_t host_capacity;
  uint64_t layout;
  uint32_t *numbers; /* ours for that layout's metrics */
  size_t number_capacity;
  size_t steps[FST_WINDOW_KINDS];
};

fst_contrast *fst_contrast_new(const fst_tuning *tuning) {
  fst_contrast *contrast = FST_ARRAY(fst_contrast, 1);
  if (!contrast)
    return NULL;
  contrast->tuning = tuning;
  contrast->hosts = fst_names_new();
  contrast->metrics = fst_names_new();
  contrast->instances = fst_names_new();
  if (contrast->hosts && contrast->metrics && contrast->instances &&
      fst_names_add(contrast->instances, "") == 0)
    return contrast;
  fst_contrast_free(contrast);
  return NULL;
}

void fst_contrast_free(fst_contrast *contrast) {
  if (!contrast)
    return;
  for (size_t host = 0; host < contrast->host_capacity; host++) {
    host_series *list = &contrast->series[host];
    for (size_t i = 0; i < list->count; i++)
      for (size_t window = 0; window < FST_WINDOW_KINDS; window++)
        free(list->items[i].windows[window].values);
    free(list->items);
  }
  free(contrast->series);
  free(contrast->numbers);
  fst_names_free(contrast->hosts);
  fst_names_free(contrast->metrics);
  fst_names_free(contrast->instances);
  free(contrast);
}

static int number_metrics(fst_contrast *contrast, const fst_frame *frame) {
  contrast->layout = 0;
  if (FST_RESERVE(contrast->numbers, contrast->number_capacity,
                  frame->metric_count) < 0)
    return -ENOMEM;
  for (size_t i = 0; i < frame->metric_count; i++) {
    int number = fst_names_add(contrast->metrics, frame->metrics[i].name);
    if (number < 0)
      return number;
    contrast->numbers[i] = number;
  }
  contrast->layout = frame->layout;
  return 0;
}

/* Finds or inserts a metric's series, at `*cursor` or later, and steps over
 * it. NULL if memory runs out. */
static series *next_series(host_series *list, size_t *cursor, uint32_t metric,
                           const fst_names *metrics) {
  for (; *cursor < list->count; ++*cursor) {
    uint32_t here = list->items[*cursor].metric;
    if (here == metric)
      return &list->items[(*cursor)++];
    if (strcmp(fst_names_get(metrics, here), fst_names_get(metrics, metric)) >
        0)
      break;
  }
  if (FST_RESERVE(list->items, list->capacity, list->count + 1) < 0)
    return NULL;
  series *place = &list->items[*cursor];
  memmove(place + 1, place, (list->count++ - (*cursor)++) * sizeof *place);
  *place = (series){.metric = metric, .largest = -INFINITY};
  return place;
}

static int add_value(sample *values, size_t step, double value) {
  if (FST_RESERVE(values->values, values->capacity, values->count + 1) < 0)
    return -ENOMEM;
  values->values[values->count++] = value;
  values->gap = FST_MAX(values->gap, step - values->end);
  values->end = step + 1;
  return 0;
}

static int add_host(fst_contrast *contrast, const fst_frame *frame,
                    const fst_host *host, fst_window_kind window) {
  if (FST_RESERVE(contrast->series, contrast->host_capacity,
                  fst_names_end(contrast->hosts) + 1) < 0)
    return -ENOMEM;
  int number = fst_names_add(contrast->hosts, host->name);
  if (number < 0)
    return number;
  size_t step = contrast->steps[window] - 1;
  size_t cursor = 0;
  for (size_t i = 0; i < host->cell_count; i++) {
    const fst_cell *cell = &host->cells[i];
    series *own =
        next_series(&contrast->series[number], &cursor,
                    contrast->numbers[cell->metric], contrast->metrics);
    if (!own)
      return -ENOMEM;
    sample *values = &own->windows[window];
    if (window == FST_REFERENCE && !values->count)
      values->end = step; /* it was not missing before it began */
    if (add_value(values, step, cell->value) < 0)
      return -ENOMEM;
    if (window == FST_INCIDENT && cell->instance &&
        cell->value > own->largest) {
      int instance =
          fst_names_add(contrast->instances, fst_frame_instance(frame, cell));
      if (instance < 0)
        return instance;
      own->instance = instance;
      own->largest = cell->value;
    }
  }
  return 0;
}

int fst_contrast_add(fst_contrast *contrast, const fst_frame *frame,
                     fst_window_kind window) {
  if (contrast->layout != frame->layout && number_metrics(contrast, frame) < 0)
    return -ENOMEM;
  contrast->steps[window]++;
  for (size_t i = 0; i < frame->host_count; i++)
    if (frame->hosts[i].member &&
        add_host(contrast, frame, &frame->hosts[i], window) < 0)
      return -ENOMEM;
  return 0;
}

size_t fst_contrast_steps(const fst_contrast *contrast,
                          fst_window_kind window) {
  return contrast->steps[window];
}

typedef struct {
  const fst_contrast *contrast;
  fst_cause_method method;
  double *scratch; /* for both windows of a series */
} comparison;

static double classic_score(const comparison *how, const series *own) {
  const sample *usual = &own->windows[FST_REFERENCE];
  const sample *recent = &own->windows[FST_INCIDENT];
  const fst_tuning *tuning = how->contrast->tuning;
  if (how->method == FST_METHOD_AUTO || !usual->count || !recent->count)
    return 0;
  fst_two_samples samples = {usual->values, usual->count, recent->values,
                             recent->count};
  if (how->method == FST_METHOD_Z)
    return fst_z_score(&samples);
  return how->method == FST_METHOD_CHI2
             ? fst_chi_squared(&samples, tuning->bins, how->scratch)
             : fst_rising_score(&samples, tuning->warning_alpha);
}

/* How many values there are from the first that departs from the usual on. */
static size_t lasted(const sample *recent, const fst_moments *usual) {
  double deviation = fst_moments_deviation(usual);
  for (size_t i = 0; i < recent->count; i++)
    if (fst_departs(recent->values[i], usual->mean, deviation) &&
        fst_departs(recent->values[FST_MIN(i + 1, recent->count - 1)],
                    usual->mean, deviation))
      return recent->count - i;
  return 0;
}

static fst_evidence evidence_of(const comparison *how, const series *own) {
  const sample *usual = &own->windows[FST_REFERENCE];
  const sample *recent = &own->windows[FST_INCIDENT];
  const size_t *steps = how->contrast->steps;
  fst_evidence evidence = {
      .metric = own->metric,
      .usual = fst_moments_of(usual->values, usual->count),
      .recent = fst_moments_of(recent->values, recent->count),
      .low = NAN,
      .high = NAN,
      .steps = steps[FST_INCIDENT],
      .gap = FST_MAX(recent->gap, steps[FST_INCIDENT] - recent->end),
      .usual_gap = FST_MAX(usual->gap, steps[FST_REFERENCE] - usual->end),
      .statistic = classic_score(how, own)};
  for (size_t i = 0; i < usual->count; i++) {
    evidence.low = fmin(evidence.low, usual->values[i]);
    evidence.high = fmax(evidence.high, usual->values[i]);
  }
  evidence.now = evidence.recent.mean;
  evidence.lasted = lasted(recent, &evidence.usual);
  return evidence;
}

static size_t fetch(const void *context, size_t host, fst_evidence *evidence) {
  const comparison *how = context;
  const host_series *list = &how->contrast->series[host];
  for (size_t i = 0; i < list->count; i++)
    evidence[i] = evidence_of(how, &list->items[i]);
  return list->count;
}

int fst_contrast_rank(const fst_contrast *contrast, fst_cause_method method,
                      fst_ranking *ranking) {
  size_t steps = contrast->steps[FST_REFERENCE] + contrast->steps[FST_INCIDENT];
  comparison how = {contrast, method, FST_ARRAY(double, steps)};
  if (!how.scratch)
    return -ENOMEM;
  fst_evidence_source source = {.fetch = fetch,
                                .context = &how,
                                .host_count = fst_names_end(contrast->hosts),
                                .metric_count =
                                    fst_names_end(contrast->metrics),
                                .classic = method != FST_METHOD_AUTO};
  int status = fst_rank(&source, 0, source.host_count, ranking);
  free(how.scratch);
  return status;
}

fst_ranked_names fst_contrast_names(const fst_contrast *contrast,
                                    const fst_ranked *finding) {
  const series *own = contrast->series[finding->host].items;
  while (own->metric != finding->metric)
    own++;
  return (fst_ranked_names){fst_names_get(contrast->hosts, finding->host),
                            fst_names_get(contrast->metrics, own->metric),
                            fst_names_get(contrast->instances, own->instance)};
}
