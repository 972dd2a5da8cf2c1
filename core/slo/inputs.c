#include "core/slo/inputs.h"

#include "core/base/array.h"
#include "core/forecast/average.h"
#include "core/slo/prefetch.h"

#include <stdlib.h>
#include <string.h>

/* How far a value moves each average. */
#define FAST_PULL 0.3F
#define SLOW_PULL 0.04F
#define SPREAD_PULL 0.1F

static void release_traces(void *traces) {
  free(((fst_traces *)traces)->items);
}

static fst_host_table *hosts_of(fst_inputs *inputs) {
  inputs->hosts.size = sizeof(fst_traces);
  inputs->hosts.release = release_traces;
  return &inputs->hosts;
}

static void free_names(char **names, size_t count) {
  for (size_t i = 0; names && i < count; i++)
    free(names[i]);
  free((void *)names);
}

void fst_inputs_release(fst_inputs *inputs) {
  free_names(inputs->metrics, inputs->metric_count);
  release_traces(&inputs->fleet);
  fst_host_table_release(&inputs->hosts);
}

static int by_signal(const void *a, const void *b) {
  return FST_COMPARE(((const fst_trace *)a)->signal,
                     ((const fst_trace *)b)->signal);
}

/* `places` has each former metric's index in the frame, or -1. */
static void renumber(fst_traces *traces, const int *places) {
  size_t kept = 0;
  bool sorted = true;
  for (size_t i = 0; traces && i < traces->count; i++) {
    fst_trace trace = traces->items[i];
    if (places[trace.signal / 2] < 0)
      continue;
    trace.signal = 2 * places[trace.signal / 2] + trace.signal % 2;
    sorted &= !kept || traces->items[kept - 1].signal < trace.signal;
    traces->items[kept++] = trace;
  }
  if (traces)
    traces->count = kept;
  if (!sorted)
    qsort(traces->items, kept, sizeof(fst_trace), by_signal);
}

static int follow_metrics(fst_inputs *inputs, const fst_frame *frame) {
  bool same = inputs->metric_count == frame->metric_count;
  for (size_t i = 0; same && i < frame->metric_count; i++)
    same = !strcmp(inputs->metrics[i], frame->metrics[i].name);
  if (same)
    return 0;
  int *places = FST_ARRAY(int, inputs->metric_count);
  char **names = FST_ARRAY(char *, frame->metric_count);
  bool made = places && names;
  for (size_t i = 0; made && i < frame->metric_count; i++)
    made = (names[i] = strdup(frame->metrics[i].name));
  if (!made) {
    free(places);
    free_names(names, frame->metric_count);
    return -ENOMEM;
  }
  for (size_t i = 0; i < inputs->metric_count; i++)
    places[i] = fst_frame_find_metric(frame, inputs->metrics[i]);
  renumber(&inputs->fleet, places);
  for (size_t i = 0; i < fst_host_table_end(&inputs->hosts); i++)
    renumber(fst_host_table_item(&inputs->hosts, i), places);
  free(places);
  free_names(inputs->metrics, inputs->metric_count);
  inputs->metrics = names;
  inputs->metric_count = frame->metric_count;
  return 0;
}

static int insert(fst_traces *traces, size_t place, fst_trace trace) {
  fst_trace *items = realloc(traces->items, (traces->count + 1) * sizeof trace);
  if (!items)
    return -ENOMEM;
  memmove(items + place + 1, items + place,
          (traces->count++ - place) * sizeof trace);
  items[place] = trace;
  traces->items = items;
  return 0;
}

/* Signals come in rising order; `*next` is the first trace not yet passed. */
static inline int take(fst_traces *traces, size_t *next, uint32_t signal,
                       float value) {
  size_t place = *next;
  for (; place < traces->count && traces->items[place].signal < signal; place++)
    traces->items[place].value = NAN;
  if ((place == traces->count || traces->items[place].signal != signal) &&
      insert(traces, place,
             (fst_trace){.signal = signal, .fast = value, .slow = value}))
    return -ENOMEM;
  fst_trace *trace = &traces->items[place];
  trace->value = value;
  trace->change = value - trace->fast;
  trace->fast = fst_approach(trace->fast, value, FAST_PULL);
  trace->slow = fst_approach(trace->slow, value, SLOW_PULL);
  trace->spread =
      fst_approach(trace->spread, fabsf(trace->change), SPREAD_PULL);
  *next = place + 1;
  return 0;
}

static int take_step(fst_traces *traces, const fst_frame *frame, int host) {
  size_t next = 0;
  for (size_t i = 0; host < 0 && i < frame->metric_count; i++) {
    const fst_metric *metric = &frame->metrics[i];
    if ((!isnan(metric->mean) && take(traces, &next, 2 * i, metric->mean)) ||
        (!isnan(metric->deviation) &&
         take(traces, &next, 2 * i + 1, metric->deviation)))
      return -ENOMEM;
  }
  for (size_t i = 0; host >= 0 && i < frame->hosts[host].cell_count; i++) {
    const fst_cell *cell = &frame->hosts[host].cells[i];
    if (take(traces, &next, 2 * cell->metric, cell->value))
      return -ENOMEM;
  }
  for (; next < traces->count; next++)
    traces->items[next].value = NAN;
  return 0;
}

const fst_traces *fst_inputs_of(fst_inputs *inputs, const fst_frame *frame,
                                int host) {
  if (inputs->layout != frame->layout && follow_metrics(inputs, frame))
    return NULL;
  inputs->layout = frame->layout;
  if (host >= 0 && inputs->hosts.layout != frame->layout &&
      fst_host_table_follow(hosts_of(inputs), frame))
    return NULL;
  fst_traces *traces =
      host < 0 ? &inputs->fleet : fst_host_table_at(&inputs->hosts, host);
  if (traces->until != frame->start + frame->step &&
      take_step(traces, frame, host))
    return NULL;
  traces->until = frame->start + frame->step;
  return traces;
}

void fst_inputs_prefetch(const fst_inputs *inputs, const fst_frame *frame,
                         size_t host) {
  if (inputs->hosts.layout != frame->layout || host + 1 >= frame->host_count)
    return;
  const fst_traces *traces = fst_host_table_at(&inputs->hosts, host);
  fst_prefetch(traces->items, traces->count * sizeof(fst_trace));
  fst_prefetch(frame->hosts[host].cells,
               frame->hosts[host].cell_count * sizeof(fst_cell));
  __builtin_prefetch(fst_host_table_at(&inputs->hosts, host + 1));
}

int fst_inputs_adopt(fst_inputs *inputs, const char *host, const char *metric,
                     bool deviation, fst_trace trace) {
  size_t number = 0;
  while (number < inputs->metric_count &&
         strcmp(inputs->metrics[number], metric) != 0)
    number++;
  if (number == inputs->metric_count) {
    char **names =
        (char **)realloc((void *)inputs->metrics, (number + 1) * sizeof *names);
    inputs->metrics = names ? names : inputs->metrics;
    if (!names || !(names[number] = strdup(metric)))
      return -ENOMEM;
    inputs->metric_count++;
  }
  inputs->layout = 0;
  fst_traces *traces =
      host ? fst_host_table_add(hosts_of(inputs), host) : &inputs->fleet;
  if (!traces)
    return -ENOMEM;
  trace.signal = 2 * number + deviation;
  size_t place = traces->count;
  while (place && traces->items[place - 1].signal >= trace.signal)
    place--;
  bool known =
      place < traces->count && traces->items[place].signal == trace.signal;
  return known ? 0 : insert(traces, place, trace);
}

static void code_traces(void *item, fst_codec *codec, void *context) {
  const fst_inputs *inputs = context;
  fst_traces *traces = item;
  size_t count = traces->count;
  fst_codec_count(codec, &count);
  if (codec->loading) {
    free(traces->items);
    traces->items = FST_ARRAY(fst_trace, count);
    traces->count = 0;
    if (!fst_codec_allocated(codec, traces->items))
      return;
  }
  for (size_t i = 0; i < count; i++) {
    fst_trace *trace = &traces->items[i];
    FST_CODEC(codec, trace->signal);
    FST_CODEC(codec, trace->fast);
    FST_CODEC(codec, trace->slow);
    FST_CODEC(codec, trace->spread);
    if (!fst_codec_require(codec, trace->signal / 2 < inputs->metric_count))
      return;
  }
  traces->count = count;
}

void fst_inputs_codec(fst_inputs *inputs, fst_codec *codec) {
  size_t count = inputs->metric_count;
  fst_codec_count(codec, &count);
  if (codec->loading) {
    fst_inputs_release(inputs);
    *inputs = (fst_inputs){.metrics = FST_ARRAY(char *, count)};
    if (!fst_codec_allocated(codec, (void *)inputs->metrics))
      return;
    inputs->metric_count = count;
  }
  for (size_t i = 0; i < count; i++)
    fst_codec_string(codec, &inputs->metrics[i]);
  code_traces(&inputs->fleet, codec, inputs);
  inputs->hosts.context = inputs;
  fst_host_table_codec(hosts_of(inputs), codec, code_traces);
  if (codec->loading && codec->status) {
    fst_inputs_release(inputs);
    *inputs = (fst_inputs){0};
  }
}
