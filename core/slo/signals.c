#include "core/slo/signals.h"

#include "core/base/array.h"
#include "core/base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WANTED = -1, UNWANTED = -2 };

void fst_signals_release(fst_signals *signals) {
  for (size_t i = 0; i < signals->count; i++)
    free(signals->slots[i].metric);
  free(signals->slots);
  free(signals->slot_of);
}

static void empty_slot(fst_signals *signals, fst_signal *slot, int64_t tick) {
  free(slot->metric);
  *slot = (fst_signal){.since = tick, .index = -1};
  signals->changed = tick;
  signals->layout = 0;
}

static bool is_wanted(const fst_signals *signals, const char *metric) {
  const fst_slo_config *slo = signals->slo;
  /* A host's own SLO metric is an input already, among its own features. */
  if (fst_slo_config_judges(slo, metric))
    return slo->horizon && slo->scope == FST_SCOPE_FLEET;
  /* A template's other SLOs would crowd out the metrics that explain it. */
  char group[FST_LONGEST_BLOCK_NAME + 1];
  if (slo->template && fst_slo_config_capture(slo->template, metric, group))
    return false;
  return !fst_patterns_match(&slo->exclude, metric);
}

static int map_metrics(fst_signals *signals, const fst_frame *frame,
                       int64_t tick) {
  if (FST_RESERVE(signals->slot_of, signals->slot_of_capacity,
                  2 * frame->metric_count))
    return -ENOMEM;
  for (size_t i = 0; i < 2 * frame->metric_count; i++)
    signals->slot_of[i] = WANTED;
  for (size_t i = 0; i < signals->count; i++) {
    fst_signal *slot = &signals->slots[i];
    if (slot->metric && !is_wanted(signals, slot->metric))
      empty_slot(signals, slot, tick);
    slot->index =
        slot->metric ? fst_frame_find_metric(frame, slot->metric) : -1;
    if (slot->index >= 0)
      signals->slot_of[2 * slot->index + slot->deviation] = i;
  }
  for (size_t i = 0; i < frame->metric_count; i++)
    if (signals->slot_of[2 * i] == WANTED &&
        !is_wanted(signals, frame->metrics[i].name))
      signals->slot_of[2 * i] = signals->slot_of[2 * i + 1] = UNWANTED;
  signals->layout = frame->layout;
  return 0;
}

/* The first slot from `from` on that may be filled; `room` or more if none. */
static size_t next_vacancy(const fst_signals *signals, size_t from,
                           int64_t read_since) {
  while (from < signals->count && (signals->slots[from].metric ||
                                   signals->slots[from].since >= read_since))
    from++;
  return from;
}

static int fill_slot(fst_signals *signals, size_t place, const fst_frame *frame,
                     size_t signal, int64_t tick) {
  if (FST_RESERVE(signals->slots, signals->capacity, place + 1))
    return -ENOMEM;
  char *metric = strdup(frame->metrics[signal / 2].name);
  if (!metric)
    return -ENOMEM;
  signals->slots[place] = (fst_signal){.metric = metric,
                                       .deviation = signal % 2,
                                       .since = tick,
                                       .seen = tick,
                                       .index = signal / 2};
  signals->count = FST_MAX(signals->count, place + 1);
  signals->slot_of[signal] = place;
  signals->changed = tick;
  return 0;
}

/* A signal that is 0 or unknown, as so many always are, needs no slot yet. */
static bool is_waiting(const fst_signals *signals, const fst_frame *frame,
                       size_t signal) {
  const fst_metric *metric = &frame->metrics[signal / 2];
  if (signals->slot_of[signal] != WANTED)
    return false;
  if (signals->slo->scope == FST_SCOPE_HOST)
    return signal % 2 == 0;
  return metric->hosts > 0 && (signal % 2 == 0 || metric->deviation > 0);
}

/* Once slots are scarce, the search starts at a place that differs from time
 * to time, so that every signal gets its turn. */
static int admit(fst_signals *signals, const fst_frame *frame, int64_t tick,
                 int64_t read_since) {
  size_t total = 2 * frame->metric_count;
  size_t start = 0;
  if (signals->waiting)
    start = fst_random_below(&(fst_random){tick}, total);
  signals->waiting = 0;
  size_t place = 0;
  for (size_t i = 0; i < total; i++) {
    size_t signal = start + i - (start + i < total ? 0 : total);
    if (!is_waiting(signals, frame, signal))
      continue;
    place = next_vacancy(signals, place, read_since);
    if (place >= signals->room)
      signals->waiting++;
    else if (fill_slot(signals, place, frame, signal, tick))
      return -ENOMEM;
  }
  return 0;
}

int fst_signals_sync(fst_signals *signals, const fst_frame *frame, int64_t tick,
                     int64_t read_since) {
  if (signals->layout != frame->layout && map_metrics(signals, frame, tick))
    return -ENOMEM;
  int64_t patience = FST_MAX(signals->fleet->forget / frame->step, 100);
  for (size_t i = 0; i < signals->count; i++) {
    fst_signal *slot = &signals->slots[i];
    if (slot->index >= 0)
      slot->seen = tick;
    else if (slot->metric && tick - slot->seen > patience)
      empty_slot(signals, slot, tick);
  }
  return admit(signals, frame, tick, read_since);
}

void fst_signals_rotate(fst_signals *signals, const bool *used,
                        int64_t tried_before, int64_t tick) {
  size_t needed = signals->waiting;
  for (size_t i = 0; i < signals->count && needed; i++)
    needed -= !signals->slots[i].metric;
  for (; needed; needed--) {
    fst_signal *oldest = NULL;
    for (size_t i = 0; i < signals->count; i++) {
      fst_signal *slot = &signals->slots[i];
      if (slot->metric && !used[i] && slot->since < tried_before &&
          (!oldest || slot->since < oldest->since))
        oldest = slot;
    }
    if (!oldest)
      return;
    empty_slot(signals, oldest, tick);
  }
}

size_t fst_signals_read(const fst_signals *signals, const fst_traces *traces,
                        float *inputs) {
  /* All bits set is a NaN. */
  memset(inputs, 0xff, signals->count * FST_SIGNAL_INPUTS * sizeof *inputs);
  size_t known = 0;
  for (size_t i = 0; i < traces->count; i++) {
    const fst_trace *trace = &traces->items[i];
    int slot = signals->slot_of[trace->signal];
    if (slot < 0 || isnan(trace->value))
      continue;
    float *own = inputs + (size_t)slot * FST_SIGNAL_INPUTS;
    own[FST_INPUT_VALUE] = trace->value;
    own[FST_INPUT_LEVEL] = trace->fast;
    own[FST_INPUT_CHANGE] = trace->change;
    own[FST_INPUT_TREND] = trace->fast - trace->slow;
    own[FST_INPUT_SPREAD] = trace->spread;
    known++;
  }
  return known;
}

void fst_signals_blank_former(const fst_signals *signals, int64_t tick,
                              float *inputs) {
  for (size_t slot = 0; signals->changed >= tick && slot < signals->count;
       slot++)
    if (signals->slots[slot].since > tick || !signals->slots[slot].metric)
      for (size_t i = 0; i < FST_SIGNAL_INPUTS; i++)
        inputs[slot * FST_SIGNAL_INPUTS + i] = NAN;
}

void fst_signals_codec(fst_signals *signals, fst_codec *codec) {
  size_t count = signals->count;
  fst_codec_size(codec, &count, FST_MOST_SIGNALS);
  if (codec->loading) {
    signals->slots = FST_ARRAY(fst_signal, count);
    if (!fst_codec_allocated(codec, signals->slots))
      return;
    signals->count = signals->capacity = count;
  }
  for (size_t i = 0; i < count; i++) {
    fst_signal *slot = &signals->slots[i];
    bool filled = slot->metric;
    fst_codec_bool(codec, &filled);
    if (filled)
      fst_codec_string(codec, &slot->metric);
    fst_codec_bool(codec, &slot->deviation);
    fst_codec_time(codec, &slot->since);
    fst_codec_time(codec, &slot->seen);
  }
  fst_codec_time(codec, &signals->changed);
  fst_codec_size(codec, &signals->waiting, SIZE_MAX);
}
