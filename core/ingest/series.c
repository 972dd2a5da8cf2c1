#include "core/ingest/series.h"

#include "core/ingest/rate.h"

#include <stdlib.h>
#include <string.h>

static void index_series(const fst_series_list *list, uint32_t *slots) {
  for (size_t i = 0; i < list->count; i++)
    slots[list->items[i].meaning] = i;
}

/* `slots` is never cleared, so it may hold another host's index. Hosts with
 * the same series share them. */
static fst_series *find(const fst_series_list *list, const uint32_t *slots,
                        size_t meaning) {
  size_t slot = slots[meaning];
  bool known = slot < list->count && list->items[slot].meaning == meaning;
  return known ? &list->items[slot] : NULL;
}

static fst_series *append(fst_series_list *list, const fst_settling *settling,
                          size_t meaning) {
  if (FST_RESERVE(list->items, list->capacity, list->count + 1) < 0) {
    settling->drops->count[FST_DROP_OVERLOAD]++;
    return NULL;
  }
  if (!fst_catalog_acquire(settling->catalog, meaning)) {
    settling->drops->count[FST_DROP_LIMIT]++;
    return NULL;
  }
  settling->slots[meaning] = list->count;
  list->items[list->count] = (fst_series){.meaning = meaning, .value = NAN};
  return &list->items[list->count++];
}

static inline double rate_of(const fst_series *series,
                             const fst_series_type *type,
                             const fst_queued *sample) {
  fst_time elapsed = (fst_time)sample->time - (fst_time)series->time;
  bool follows = series->interval && elapsed <= FST_LONGEST_RATE_INTERVALS *
                                                    (fst_time)sample->interval;
  if (!follows)
    return NAN;
  return fst_rate(type,
                  &(fst_counter_change){series->raw, sample->value,
                                        fst_seconds(elapsed), series->value});
}

static inline bool is_known(const fst_meaning *meaning, double value) {
  return value >= meaning->least && value <= meaning->most;
}

static void add_to_step(fst_series *series, double value, uint32_t times) {
  series->count += times;
  if (series->count == times)
    series->mean = value;
  else
    series->mean += (value - series->mean) * times / series->count;
}

static void take(fst_series_list *list, fst_series *series,
                 const fst_queued *sample, const fst_settling *settling) {
  const fst_meaning *meaning = &settling->catalog->meanings[sample->meaning];
  bool gauge = meaning->type.kind == FST_GAUGE;
  double value =
      gauge ? sample->value.gauge : rate_of(series, &meaning->type, sample);
  bool known = is_known(meaning, value);
  if (!gauge) {
    series->raw = sample->value;
  } else if (meaning->part == FST_PART_VALUE) {
    series->rows = 1;
    series->copies = 0;
  }
  series->time = sample->time;
  series->reset = !known && !isnan(series->value);
  list->reset |= series->reset;
  series->value = known ? value : NAN;
  series->interval = sample->interval;
  /* A late sample misses its step, but is still the best value to hold. */
  if ((fst_time)sample->time < settling->start) {
    settling->drops->count[FST_DROP_LATE]++;
    list->late++;
  } else if (known) {
    add_to_step(series, value, 1);
  }
}

/* take() for nearly every sample: a known one of the open step, and the next of
 * a plain series. False if it is not known. */
__attribute__((always_inline)) static inline bool
take_plainly(fst_series *series, const fst_meaning *meaning, fst_time time,
             fst_value raw, uint32_t interval) {
  bool gauge = meaning->type.kind == FST_GAUGE;
  double value = gauge ? raw.gauge
                       : rate_of(series, &meaning->type,
                                 &(fst_queued){time, 0, raw, interval});
  if (!is_known(meaning, value))
    return false;
  if (gauge) {
    series->rows = 1;
    series->copies = 0;
  } else {
    series->raw = raw;
  }
  if (series->reset)
    series->reset = false;
  series->time = time;
  series->value = value;
  series->interval = interval;
  add_to_step(series, value, 1);
  return true;
}

/* Takes another sample of the series' last time. */
static void take_again(fst_series_list *list, fst_series *series,
                       const fst_queued *sample, const fst_settling *settling) {
  const fst_meaning *meaning = &settling->catalog->meanings[sample->meaning];
  uint64_t *duplicates = &settling->drops->count[FST_DROP_DUPLICATE];
  double value =
      is_known(meaning, sample->value.gauge) ? sample->value.gauge : NAN;
  if (meaning->type.kind != FST_GAUGE || meaning->part != FST_PART_VALUE ||
      isnan(value) || (fst_time)sample->time < settling->start) {
    list->conflict |=
        meaning->part != FST_PART_VALUE && fabs(value - series->value) > 0;
    ++*duplicates;
  } else if (isnan(series->value)) {
    take(list, series, sample, settling);
  } else if (!series->differs && value == series->value) {
    series->copies++;
    ++*duplicates;
  } else {
    if (series->copies)
      add_to_step(series, series->value, series->copies);
    add_to_step(series, value, 1);
    *duplicates -= FST_MIN(series->copies, *duplicates);
    series->rows = FST_MAX(series->rows, 1) + series->copies + 1;
    series->copies = 0;
    series->differs = true;
    series->value += (value - series->value) / series->rows;
  }
}

/* For a sample of a run that take_plainly() left. False if it needs a queue. */
__attribute__((noinline)) static bool
take_unusual(fst_series_list *list, const fst_settling *settling,
             size_t meaning, const fst_sample *sample, bool may_index) {
  fst_series *series = find(list, settling->slots, meaning);
  if (!series && may_index) {
    index_series(list, settling->slots);
    series = find(list, settling->slots, meaning);
  }
  if (!series || sample->time <= (fst_time)series->time)
    return false;
  take(list, series,
       &(fst_queued){sample->time, meaning, sample->value, sample->interval},
       settling);
  return true;
}

const fst_sample *fst_series_take_run(fst_series_list *list,
                                      const fst_settling *settling,
                                      const int *meanings,
                                      const fst_sample *first,
                                      const fst_sample *end) {
  const fst_meaning *known = settling->catalog->meanings;
  const fst_series_list own = *list;
  const uint32_t *slots = settling->slots;
  const fst_sample *sample = first;
  uint32_t host = first->host;
  for (fst_time time = first->time;
       sample < end && sample->host == host && sample->time == time; sample++) {
    int meaning = meanings[sample->series];
    if (meaning < 0 || !known[meaning].plain)
      break;
    fst_series *series = find(&own, slots, meaning);
    if (!(series && time > (fst_time)series->time &&
          take_plainly(series, &known[meaning], time, sample->value,
                       sample->interval)) &&
        !take_unusual(list, settling, meaning, sample, sample == first))
      break;
  }
  return sample;
}

/* For a sample that is not simply the next of a series in its usual slot. */
__attribute__((noinline)) static void take_other(fst_series_list *list,
                                                 const fst_queued *sample,
                                                 const fst_settling *settling,
                                                 bool *indexed) {
  if (sample->meaning == FST_NO_MEANING)
    return;
  fst_series *series = find(list, settling->slots, sample->meaning);
  if (!series && !*indexed) {
    index_series(list, settling->slots);
    *indexed = true;
    series = find(list, settling->slots, sample->meaning);
  }
  if (series && sample->time == series->time)
    take_again(list, series, sample, settling);
  else if (series && sample->time < series->time)
    settling->drops->count[FST_DROP_LATE]++;
  else if (series || (series = append(list, settling, sample->meaning)))
    take(list, series, sample, settling);
}

size_t fst_series_settle(fst_series_list *list, fst_queue *queue,
                         const fst_settling *settling, fst_time until,
                         fst_upcoming next) {
  const fst_meaning *meanings = settling->catalog->meanings;
  const uint32_t *slots = settling->slots;
  fst_time start = settling->start;
  fst_queue_sort(queue);
  size_t known = list->count;
  bool indexed = false;
  const fst_queued *sample = queue->length ? fst_queue_at(queue, 0) : NULL;
  const fst_queued *items = queue->items;
  size_t at = 0;
  for (size_t length = queue->length, wrap = queue->capacity - queue->head;
       at < length && (fst_time)sample->time < until;
       sample = ++at == wrap ? items : sample + 1) {
    FST_PREFETCH(next.series, at);
    FST_PREFETCH(next.samples, at);
    size_t meaning = sample->meaning;
    fst_time time = sample->time;
    fst_series *series =
        meaning == FST_NO_MEANING ? NULL : find(list, slots, meaning);
    if (!(series && time > (fst_time)series->time && time >= start &&
          meanings[meaning].plain &&
          take_plainly(series, &meanings[meaning], time, sample->value,
                       sample->interval)))
      take_other(list, sample, settling, &indexed);
  }
  if (list->count > known)
    fst_series_sort(list, known, settling->catalog);
  fst_queue_pop(queue, at);
  return at;
}

bool fst_series_moved_past(const fst_series_list *list, fst_queue *queue,
                           const fst_settling *settling) {
  fst_time end = settling->start + settling->step;
  fst_time *unbroken = settling->times; /* no sample is missing up to here */
  fst_queue_sort(queue);
  index_series(list, settling->slots);
  for (size_t i = 0; i < list->count; i++)
    unbroken[i] = list->items[i].time;

  for (size_t at = 0; at < queue->length; at++) {
    const fst_queued *sample = fst_queue_at(queue, at);
    fst_time time = sample->time;
    fst_time reach = sample->interval + sample->interval / 2;
    if (time > end + 2 * settling->step)
      break;
    if (sample->meaning == FST_NO_MEANING)
      continue;
    const fst_series *series = find(list, settling->slots, sample->meaning);
    if (!series ||
        !fst_series_is_live(series, settling->start, settling->step)) {
      if (time < end)
        return false; /* others that begin now may follow */
      continue;
    }
    fst_time *until = &unbroken[series - list->items];
    if (time > *until && time - *until <= reach)
      *until = time;
  }

  for (size_t i = 0; i < list->count; i++) {
    const fst_series *series = &list->items[i];
    /* A slow series is not waited for until its next sample is near. */
    fst_time leeway =
        series->interval > settling->step ? series->interval / 2 : 0;
    if (fst_series_is_live(series, settling->start, settling->step) &&
        unbroken[i] + leeway < end)
      return false;
  }
  return true;
}

static int compare_series(const void *left, const void *right, void *catalog) {
  return fst_catalog_compare(catalog, ((const fst_series *)left)->meaning,
                             ((const fst_series *)right)->meaning);
}

static void insert_in_order(fst_series *items, size_t sorted,
                            const fst_catalog *catalog) {
  fst_series added = items[sorted];
  size_t low = 0;
  for (size_t high = sorted; low < high;) {
    size_t middle = (low + high) / 2;
    if (fst_catalog_compare(catalog, items[middle].meaning, added.meaning) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  memmove(items + low + 1, items + low, (sorted - low) * sizeof *items);
  items[low] = added;
}

void fst_series_sort(fst_series_list *list, size_t sorted,
                     const fst_catalog *catalog) {
  enum { FEW = 16 };
  if (!list->count)
    return;
  if (list->count - sorted > FEW)
    qsort_r(list->items, list->count, sizeof *list->items, compare_series,
            (void *)catalog);
  else
    for (; sorted < list->count; sorted++)
      insert_in_order(list->items, sorted, catalog);
  /* New series are rare, and spare room on every host adds up. */
  fst_series *exact = realloc(list->items, list->count * sizeof *exact);
  if (exact) {
    list->items = exact;
    list->capacity = list->count;
  }
}

void fst_series_forget(fst_series_list *list, fst_catalog *catalog,
                       fst_time time) {
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++) {
    if (fst_series_expiry(&list->items[i]) < time)
      fst_catalog_give_back(catalog, list->items[i].meaning);
    else
      list->items[kept++] = list->items[i];
  }
  list->count = kept;
}
