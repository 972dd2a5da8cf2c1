#include "core/findings/rise.h"

#include <math.h>

enum { BLOCKS_A_DAY = FST_DAY / FST_LEVEL_BLOCK };

/* So many rising daily means are proof enough, however noisy the hours. */
enum { TELLING_DAYS = 6 };

fst_levels fst_levels_new(float level) {
  fst_levels levels = {.now = level, .crest = FST_SHORT_NAN};
  for (size_t i = 0; i < FST_LEVEL_BLOCKS; i++)
    levels.blocks[i] = FST_SHORT_NAN;
  for (size_t i = 0; i < FST_LEVEL_DAYS - 1; i++)
    levels.days[i] = FST_SHORT_NAN;
  return levels;
}

/* Of the day that ended so many blocks ago. */
static float mean_of_day(const fst_levels *levels, size_t ago) {
  float sum = 0, count = 0;
  for (size_t i = ago; i < ago + BLOCKS_A_DAY; i++)
    if (!isnan(fst_widen(levels->blocks[i]))) {
      sum += fst_widen(levels->blocks[i]);
      count++;
    }
  return count > 0 ? sum / count : NAN;
}

static void push(fst_short_float *values, size_t count, float value) {
  memmove(values + 1, values, (count - 1) * sizeof *values);
  *values = isnan(value) ? FST_SHORT_NAN : fst_shorten(value);
}

void fst_levels_end_block(fst_levels *levels, fst_time time, bool known) {
  push(levels->blocks, FST_LEVEL_BLOCKS, known ? levels->now : NAN);
  float crest = fst_widen(levels->crest);
  if (time % FST_DAY == 0) {
    push(levels->days, FST_LEVEL_DAYS - 1, mean_of_day(levels, BLOCKS_A_DAY));
    crest *= 0.99F;
  }
  /* The level takes two blocks to follow a drop. */
  float before = fst_widen(levels->blocks[2]);
  if (known && levels->now < 0.85F * before)
    crest = fmaxf(crest, before);
  levels->crest = isnan(crest) ? FST_SHORT_NAN : fst_shorten(crest);
}

bool fst_levels_are_empty(const fst_levels *levels) {
  return isnan(mean_of_day(levels, 0)) &&
         isnan(mean_of_day(levels, BLOCKS_A_DAY));
}

float fst_levels_last_day(const fst_levels *levels) {
  return isnan(mean_of_day(levels, 1)) ? NAN : mean_of_day(levels, 0);
}

float fst_levels_past(const fst_levels *levels) {
  for (size_t i = FST_LEVEL_DAYS - 1; i-- > 0;)
    if (!isnan(fst_widen(levels->days[i])))
      return fst_widen(levels->days[i]);
  return mean_of_day(levels, BLOCKS_A_DAY);
}

float fst_levels_daily_rise(const fst_levels *levels) {
  return fst_widen(levels->blocks[0]) - fst_widen(levels->blocks[BLOCKS_A_DAY]);
}

/* `points` are evenly spaced and latest first. A step is no rise, nor is a
 * curve that flattens. */
static bool is_steady_rise(const float *points, size_t count, double share) {
  size_t last = count - 1, half = count / 2;
  double total = points[0] - points[last];
  if (!(total > 0 && total >= share * fabsf(points[last])))
    return false;
  size_t slowing = 0;
  for (size_t i = 0; i < last; i++) {
    double rise = points[i] - points[i + 1];
    if (!(rise > -0.1 * total && rise < fmax(0.45, 1.3 / (double)last) * total))
      return false;
    slowing += i + 2 <= last && rise <= points[i + 1] - points[i + 2];
    double line = points[0] - total * (double)i / (double)last;
    if (fabs(points[i] - line) > 0.22 * total)
      return false;
  }
  double late = points[0] - points[half];
  double early = points[last - half] - points[last];
  bool flattens = last >= 4 && slowing + 2 >= last;
  return late >= (flattens ? 0.85 : last >= 4 ? 0.5 : 0.7) * early;
}

static size_t longest_rise(const float *points, size_t count, size_t fewest,
                           double share) {
  for (; fewest && count >= fewest; count--)
    if (is_steady_rise(points, count, share))
      return count;
  return 0;
}

/* Whether the last day is above the one before at every hour, by about `daily`.
 * This tells a rise from a burst, a step, a daily wave and a cache that fills.
 */
static bool keeps_pace(const fst_levels *levels, float daily) {
  float rises[BLOCKS_A_DAY];
  for (size_t i = 0; i < BLOCKS_A_DAY; i++) {
    rises[i] = fst_widen(levels->blocks[i]) -
               fst_widen(levels->blocks[i + BLOCKS_A_DAY]);
    if (!(rises[i] > 0 && rises[i] < 2.5F * daily))
      return false;
  }
  float late = rises[0] + rises[1], early = rises[2] + rises[3];
  return rises[0] > 0.3F * daily && late >= daily && late >= 0.6F * early;
}

bool fst_levels_are_slowing(const fst_levels *levels) {
  float late = fst_widen(levels->blocks[0]) - fst_widen(levels->blocks[2]);
  float early = fst_widen(levels->blocks[2]) - fst_widen(levels->blocks[4]);
  return early > 0 && late < 0.7F * early &&
         levels->now - fst_widen(levels->blocks[0]) < early / 2;
}

/* Whether it is the tail of a steeper rise on the days before. */
static bool was_steeper(const fst_levels *levels) {
  float later = mean_of_day(levels, BLOCKS_A_DAY),
        pace = mean_of_day(levels, 0) - later;
  for (size_t i = 0; i < 3; i++) {
    float day = fst_widen(levels->days[i]);
    if (later - day > 2 * pace)
      return true;
    later = day;
  }
  return false;
}

fst_rise fst_levels_rise(const fst_levels *levels, fst_time time,
                         const fst_rise_rule *rule) {
  float points[FST_LEVEL_BLOCKS] = {mean_of_day(levels, 0)};
  if (!(fst_levels_daily_rise(levels) > 0) ||
      levels->now < 1.1F * fst_widen(levels->crest) || was_steeper(levels))
    return (fst_rise){0};
  for (size_t i = 1; i < FST_LEVEL_DAYS; i++)
    points[i] = fst_widen(levels->days[i - 1]);
  size_t count = time % FST_DAY ? 0
                                : longest_rise(points, FST_LEVEL_DAYS,
                                               rule->days, rule->share);
  if (count >= TELLING_DAYS ||
      (count && keeps_pace(levels, (points[0] - points[count - 1]) /
                                       (float)(count - 1))))
    return (fst_rise){(fst_time)count * FST_DAY - FST_DAY / 2,
                      points[count - 1]};
  for (size_t i = 0; i < FST_LEVEL_BLOCKS; i++)
    points[i] = fst_widen(levels->blocks[i]);
  count = longest_rise(points, FST_LEVEL_BLOCKS, rule->blocks, rule->share);
  if (count && keeps_pace(levels, (points[0] - points[count - 1]) *
                                      BLOCKS_A_DAY / (float)(count - 1)))
    return (fst_rise){(fst_time)count * FST_LEVEL_BLOCK - FST_LEVEL_SMOOTHING,
                      points[count - 1]};
  return (fst_rise){0};
}

void fst_levels_codec(fst_levels *levels, fst_codec *codec) {
  FST_CODEC(codec, levels->now);
  FST_CODEC_ARRAY(codec, levels->blocks, FST_LEVEL_BLOCKS);
  FST_CODEC_ARRAY(codec, levels->days, FST_LEVEL_DAYS - 1);
  FST_CODEC(codec, levels->crest);
}
