#include "core/slo/seasons.h"

#include "core/base/array.h"

#include <math.h>

#define DAY_PART (5 * FST_MINUTE)
#define HOUR_PART FST_MINUTE

_Static_assert(FST_DAY_PARTS *DAY_PART == FST_DAY &&
                   FST_HOUR_PARTS * HOUR_PART == FST_HOUR,
               "the parts make a whole");

/* How far one day, or one hour, moves what is usual. */
#define DAY_PULL 0.3F
#define HOUR_PULL 0.1F

void fst_seasons_start(fst_seasons *seasons) {
  for (size_t i = 0; i < FST_DAY_PARTS; i++)
    seasons->levels[i] = NAN;
  for (size_t i = 0; i < FST_HOUR_PARTS; i++)
    seasons->lifts[i] = 0;
}

void fst_seasons_learn(fst_seasons *seasons, fst_time time, fst_time step,
                       float value, float recent_level) {
  float *level = &seasons->levels[time / DAY_PART % FST_DAY_PARTS];
  if (isnan(*level))
    *level = value;
  *level += DAY_PULL / DAY_PART * FST_MIN(step, DAY_PART) * (value - *level);
  float *lift = &seasons->lifts[time / HOUR_PART % FST_HOUR_PARTS];
  *lift += HOUR_PULL / HOUR_PART * FST_MIN(step, HOUR_PART) *
           (value - recent_level - *lift);
}

void fst_seasons_prefetch(const fst_seasons *seasons, fst_time time) {
  __builtin_prefetch(&seasons->levels[time / DAY_PART % FST_DAY_PARTS]);
  __builtin_prefetch(&seasons->lifts[time / HOUR_PART % FST_HOUR_PARTS]);
}

/* The largest of a cycle's parts that the horizon's steps fall in. */
static inline float peak_ahead(const float *parts, size_t count, fst_time part,
                               fst_time time, fst_time step, fst_time horizon) {
  fst_time stride = FST_MAX(step, part);
  fst_time ahead = horizon;
  float peak = -INFINITY;
  for (size_t i = 0; i < count && ahead > 0; i++, ahead -= stride) {
    float value = parts[(time + ahead) / part % count];
    peak = value > peak ? value : peak;
  }
  return peak > -INFINITY ? peak : NAN;
}

fst_season_outlook fst_seasons_look(const fst_seasons *seasons, fst_time time,
                                    fst_time step, fst_time horizon) {
  float peak =
      peak_ahead(seasons->levels, FST_DAY_PARTS, DAY_PART, time, step, horizon);
  return (fst_season_outlook){
      .daily_peak = peak,
      .daily_rise = peak - seasons->levels[time / DAY_PART % FST_DAY_PARTS],
      .hourly_lift = peak_ahead(seasons->lifts, FST_HOUR_PARTS, HOUR_PART, time,
                                step, horizon)};
}
