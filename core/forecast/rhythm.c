#include "core/forecast/rhythm.h"

#include "core/base/array.h"
#include "core/base/stats.h"

#include <math.h>
#include <stdlib.h>

#define QUARTER (15 * FST_MINUTE)

/* The ring holds a week, and the half day that led up to it. */
enum { DAY = FST_DAY / QUARTER, RING = FST_RHYTHM_DAYS * DAY + DAY / 2 };

/* A day rose as today did if it made this share of today's rise. */
#define LIKE_RISE 0.3

void fst_rhythm_release(fst_rhythm *rhythm) { free(rhythm->ring); }

static fst_quarter quarter_at(const fst_rhythm *rhythm, int64_t number) {
  if (number < rhythm->first || number > rhythm->last ||
      number <= rhythm->last - (int64_t)rhythm->size)
    return (fst_quarter){NAN, NAN};
  return rhythm->ring[(number - rhythm->first) % RING];
}

static int close_quarter(fst_rhythm *rhythm) {
  if (!rhythm->size || rhythm->open <= rhythm->last ||
      rhythm->open - rhythm->last >= RING) {
    rhythm->first = rhythm->open;
    rhythm->last = rhythm->open - 1;
  }
  size_t needed = FST_MIN(rhythm->open - rhythm->first + 1, RING);
  if (needed > rhythm->size) {
    size_t size = FST_MIN(needed + DAY / 2, RING);
    fst_quarter *ring = realloc(rhythm->ring, size * sizeof *ring);
    if (!ring)
      return -ENOMEM;
    for (size_t i = rhythm->size; i < size; i++)
      ring[i] = (fst_quarter){NAN, NAN};
    rhythm->ring = ring;
    rhythm->size = size;
  }
  while (++rhythm->last < rhythm->open)
    rhythm->ring[(rhythm->last - rhythm->first) % RING] =
        (fst_quarter){NAN, NAN};
  rhythm->ring[(rhythm->last - rhythm->first) % RING] =
      (fst_quarter){rhythm->sum / rhythm->count, rhythm->peak};
  return 1;
}

int fst_rhythm_add(fst_rhythm *rhythm, fst_time time, double value) {
  int status = 0;
  if (time / QUARTER != rhythm->open) {
    status = rhythm->count > 0 ? close_quarter(rhythm) : 0;
    rhythm->open = time / QUARTER;
    rhythm->sum = rhythm->count = 0;
  }
  rhythm->peak = rhythm->count++ > 0 ? FST_MAX(rhythm->peak, value) : value;
  rhythm->sum += value;
  return status;
}

static double rise_until(const fst_rhythm *rhythm, int64_t end,
                         int64_t quarters) {
  return quarter_at(rhythm, end).mean - quarter_at(rhythm, end - quarters).mean;
}

/* What each of the last three days has gained on the one before, at least. */
static double daily_gain(const fst_rhythm *rhythm) {
  double least = INFINITY;
  for (int64_t day = 0; day < 3; day++) {
    fst_moments gains = {0};
    for (int64_t i = 0; i < DAY; i += 4) {
      double gain = rise_until(rhythm, rhythm->last - day * DAY - i, DAY);
      if (!isnan(gain))
        fst_moments_add(&gains, gain);
    }
    if (gains.count > 0 || day < 2)
      least = fmin(least, gains.mean);
  }
  return fmax(least, 0);
}

/* Follows a day from now on, with `excess` more each quarter. Beyond a day it
 * comes round again, `gain` higher. */
static void follow(const fst_rhythm *rhythm, const fst_rhythm_query *query,
                   double excess, double gain, fst_precedent *day) {
  int64_t now = query->now / QUARTER;
  int64_t end = (query->now + query->horizon) / QUARTER;
  int64_t back = (int64_t)day->days_ago * DAY;
  for (int64_t i = now; i <= FST_MIN(end, now + DAY - 1); i++) {
    double then = quarter_at(rhythm, i - back).peak;
    double today = then + day->shift + excess * (i - rhythm->last);
    if (isnan(then))
      continue;
    int64_t rounds = (end - i) / DAY;
    double latest = today + gain * rounds;
    day->peak = FST_MAX(day->peak, then);
    day->expected = FST_MAX(day->expected, latest);
    if (!(latest > query->limit))
      continue;
    double wait = today > query->limit ? 0 : (query->limit - today) / gain;
    fst_time ahead = i * QUARTER + QUARTER / 2 - query->now;
    day->eta = fmin(day->eta, fst_seconds(FST_MAX(ahead, QUARTER / 4)) +
                                  ceil(wait) * fst_seconds(FST_DAY));
  }
}

size_t fst_rhythm_recall(const fst_rhythm *rhythm,
                         const fst_rhythm_query *query, fst_precedent *days) {
  if (rhythm->last - rhythm->first < DAY)
    return 0;
  int64_t span = FST_MAX(query->rising_for / QUARTER, 1);
  double rise = rise_until(rhythm, rhythm->last, span);
  double gain = query->horizon > FST_DAY ? daily_gain(rhythm) : 0;
  size_t count = 0;
  for (int64_t ago = 1; ago <= FST_RHYTHM_DAYS; ago++) {
    double excess = 0;
    if (query->rising_for) {
      double then = rise_until(rhythm, rhythm->last - ago * DAY, span);
      if (!(rise > 0 && then > LIKE_RISE * rise))
        continue;
      excess = fmax(rise - then, 0) / span;
    }
    days[count] =
        (fst_precedent){.days_ago = ago,
                        .peak = -INFINITY,
                        .shift = rise_until(rhythm, rhythm->last, ago * DAY),
                        .expected = -INFINITY,
                        .eta = INFINITY};
    follow(rhythm, query, excess, gain, &days[count]);
    count += isfinite(days[count].expected);
  }
  return count;
}

bool fst_rhythm_is_daily(const fst_rhythm *rhythm) {
  fst_moments levels = {0};
  fst_moments shifts = {0};
  for (int64_t i = rhythm->last; i > rhythm->last - DAY; i--) {
    double shift = rise_until(rhythm, i, DAY);
    if (isnan(shift))
      continue;
    fst_moments_add(&levels, quarter_at(rhythm, i).mean);
    fst_moments_add(&shifts, shift);
  }
  return shifts.squares < levels.squares / 4;
}

void fst_rhythm_codec(fst_rhythm *rhythm, fst_codec *codec) {
  fst_codec_time(codec, &rhythm->open);
  FST_CODEC(codec, rhythm->sum);
  FST_CODEC(codec, rhythm->count);
  FST_CODEC(codec, rhythm->peak);
  fst_codec_time(codec, &rhythm->first);
  fst_codec_time(codec, &rhythm->last);
  fst_codec_size(codec, &rhythm->size, RING);
  if (codec->loading)
    rhythm->ring = FST_ARRAY(fst_quarter, rhythm->size);
  if (codec->loading && !fst_codec_allocated(codec, rhythm->ring))
    return;
  int64_t held = FST_MIN(rhythm->last - rhythm->first + 1, RING);
  fst_codec_require(codec, !rhythm->size ||
                               (held > 0 && held <= (int64_t)rhythm->size));
  for (size_t i = 0; i < rhythm->size; i++) {
    FST_CODEC(codec, rhythm->ring[i].mean);
    FST_CODEC(codec, rhythm->ring[i].peak);
  }
}
