/* Saves the open steps and each series' last sample, so that rates and held
 * values go on across a restart. The clock is worked out anew from them. */
#include "core/ingest/roster.h"

#include <stdlib.h>
#include <string.h>

/* While loading: what each saved meaning has become, or -1. */
typedef struct {
  int *numbers;
  size_t count;
} translation;

static void code_type(fst_codec *codec, fst_series_type *type) {
  size_t kind = type->kind;
  fst_codec_size(codec, &kind, FST_ABSOLUTE);
  type->kind = kind;
  FST_CODEC(codec, type->min);
  FST_CODEC(codec, type->max);
  fst_codec_bool(codec, &type->identifier);
}

static void code_catalog(fst_catalog *catalog, fst_codec *codec,
                         translation *saved) {
  saved->count = fst_names_end(catalog->names);
  fst_codec_count(codec, &saved->count);
  saved->numbers = FST_ARRAY(int, saved->count);
  if (!fst_codec_allocated(codec, saved->numbers))
    return;
  for (size_t i = 0; i < saved->count && !codec->status; i++) {
    char name[FST_NAME_SIZE + 2] = "";
    fst_series_type type = {0};
    if (!codec->loading && fst_names_get(catalog->names, i)) {
      fst_text_append(name, sizeof name, "%s",
                      fst_names_get(catalog->names, i));
      type = catalog->meanings[i].type;
    }
    fst_codec_text(codec, name, sizeof name);
    code_type(codec, &type);
    if (!codec->loading)
      continue;
    int number = *name ? fst_catalog_find_saved(catalog, name, &type) : -ENOENT;
    if (number == -ENOMEM)
      codec->status = number;
    bool kept =
        number >= 0 && catalog->meanings[number].part < FST_PART_EXCLUDED;
    saved->numbers[i] = kept ? number : -1;
  }
}

/* Codes the time, meaning and interval that series and samples both have.
 * Loading gives the meaning's new number, or -1 if it is not wanted. */
static int code_stamp(fst_roster *roster, fst_codec *codec,
                      const translation *saved, fst_sender *sender,
                      fst_queued *stamp) {
  fst_time time = stamp->time;
  uint32_t meaning = stamp->meaning;
  uint32_t interval = stamp->interval;
  uint64_t value = stamp->value.counter;
  fst_codec_time(codec, &time);
  FST_CODEC(codec, meaning);
  FST_CODEC(codec, interval);
  FST_CODEC(codec, value);
  if (!codec->loading || !fst_codec_require(codec, interval > 0) || !sender)
    return -1;
  int number = meaning < saved->count ? saved->numbers[meaning] : -1;
  if (meaning == FST_NO_MEANING) {
    number = FST_NO_MEANING;
  } else if (number >= 0) {
    fst_meaning *known = &roster->catalog.meanings[number];
    if (sender->role == FST_OUTSIDER ||
        (known->part != FST_PART_VALUE) != (sender->role == FST_SITE))
      return -1;
    known->newest = FST_MAX(known->newest, time);
  }
  /* Later samples may be from a wrong clock: the next ones will tell. */
  const fst_clock *clock = &roster->clock;
  fst_time reached = clock->closed_until ? clock->closed_until : clock->wall;
  if (number >= 0 && time > sender->newest &&
      (!reached || time <= reached + clock->tolerance))
    fst_clock_advance(&roster->clock, sender, time, interval);
  *stamp =
      (fst_queued){time, number & FST_NO_MEANING, {.counter = value}, interval};
  return number;
}

static bool has_rows(const fst_roster *roster, size_t number) {
  const fst_meaning *meaning = &roster->catalog.meanings[number];
  return meaning->type.kind == FST_GAUGE && meaning->part == FST_PART_VALUE;
}

/* Version 1 kept a gauge's last sample where a counter's is. */
static void code_rows(fst_series *series, fst_codec *codec) {
  uint32_t copies = series->copies;
  bool differs = series->differs;
  if (codec->version >= 2) {
    FST_CODEC(codec, series->rows);
    FST_CODEC(codec, copies);
    fst_codec_bool(codec, &differs);
  }
  series->copies = copies;
  series->differs = differs;
}

static void code_series(fst_roster *roster, fst_codec *codec,
                        const translation *saved, fst_sender *sender,
                        fst_series series) {
  fst_queued stamp = {series.time, series.meaning, series.raw, series.interval};
  if (codec->loading || has_rows(roster, series.meaning))
    stamp.value.counter = 0;
  else
    series.raw.counter = 0;
  bool reset = series.reset;
  int meaning = code_stamp(roster, codec, saved, sender, &stamp);
  fst_codec_bool(codec, &reset);
  FST_CODEC(codec, series.value);
  FST_CODEC(codec, series.mean);
  FST_CODEC(codec, series.count);
  code_rows(&series, codec);
  if (!sender || meaning < 0 || meaning == FST_NO_MEANING ||
      !fst_codec_require(codec, !(fabs(series.value) > FST_LARGEST_VALUE) &&
                                    fabs(series.mean) <= FST_LARGEST_VALUE))
    return;
  fst_series_list *list = &sender->series;
  codec->status = FST_RESERVE(list->items, list->capacity, list->count + 1);
  if (codec->status || !fst_catalog_acquire(&roster->catalog, meaning))
    return;
  if (!has_rows(roster, meaning))
    series.raw = stamp.value;
  series.time = stamp.time;
  series.meaning = meaning;
  series.reset = reset;
  series.interval = stamp.interval;
  list->items[list->count++] = series;
  list->reset |= reset;
}

/* While loading, `sender` is NULL for a host that is passed over. */
static void code_sender(fst_roster *roster, fst_codec *codec,
                        const translation *saved, fst_sender *sender) {
  bool saving = sender && !codec->loading;
  size_t count = saving ? sender->series.count : 0;
  fst_codec_count(codec, &count);
  for (size_t i = 0; i < count && !codec->status; i++)
    code_series(roster, codec, saved, sender,
                saving ? sender->series.items[i] : (fst_series){0});
  if (codec->loading && sender)
    fst_series_sort(&sender->series, 0, &roster->catalog);

  count = saving ? sender->queue.length : 0;
  fst_codec_count(codec, &count);
  for (size_t i = 0; i < count && !codec->status; i++) {
    fst_queued sample = {0};
    if (saving)
      sample = *fst_queue_at(&sender->queue, i);
    if (code_stamp(roster, codec, saved, sender, &sample) < 0 || !sender)
      continue;
    codec->status = fst_queue_push(&sender->queue, sample.time, sample.meaning,
                                   sample.value, sample.interval);
    roster->queued += !codec->status;
  }
}

static void load_senders(fst_roster *roster, fst_codec *codec,
                         const translation *saved, size_t count) {
  for (size_t i = 0; i < count && !codec->status; i++) {
    char name[FST_NAME_SIZE];
    fst_codec_text(codec, name, sizeof name);
    int number = fst_roster_find(roster, name);
    if (number == -ENOMEM)
      codec->status = number;
    fst_sender *sender = number >= 0 ? roster->senders[number] : NULL;
    code_sender(roster, codec, saved, sender);
    if (sender) {
      sender->progress = 0;
      sender->seen = roster->clock.closed_until;
      sender->sending = true;
      sender->on_time =
          roster->clock.wall &&
          llabs(sender->newest - roster->clock.wall) <= roster->clock.tolerance;
    }
  }
}

void fst_roster_codec(fst_roster *roster, fst_codec *codec) {
  translation saved;
  fst_codec_time(codec, &roster->clock.closed_until);
  code_catalog(&roster->catalog, codec, &saved);
  size_t count = fst_names_count(roster->names);
  fst_codec_count(codec, &count);
  if (codec->loading)
    load_senders(roster, codec, &saved, count);
  for (size_t i = 0; !codec->loading && i < fst_roster_end(roster); i++) {
    if (!roster->senders[i])
      continue;
    fst_codec_string(codec, (char **)&roster->senders[i]->name);
    code_sender(roster, codec, &saved, roster->senders[i]);
  }
  free(saved.numbers);
}
