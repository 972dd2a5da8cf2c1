#include "core/slo/target_features.h"

#include "core/base/array.h"
#include "core/slo/average.h"

#include <string.h>

enum { FAST, MEDIUM, SLOW, SLOWEST };

/* Longer ago than this many steps is all the same. */
enum { LONG_AGO = 1000 };

static void begin(fst_target_features *course, float value) {
  course->last = course->peak = course->slow_peak = course->trough = value;
  course->since_violation = LONG_AGO;
  fst_seasons_start(&course->seasons);
}

static void follow_value(fst_target_features *course, float value,
                         const float *pulls) {
  /* Until a span is full, its level is the plain mean. */
  float first = 1 / ++course->count;
  course->previous = course->last;
  course->last = value;
  course->spread = fst_approach(course->spread, fabsf(value - course->previous),
                                FST_MAX(pulls[MEDIUM], first));
  for (size_t i = 0; i < FST_COURSE_SPANS; i++)
    course->levels[i] =
        fst_approach(course->levels[i], value, FST_MAX(pulls[i], first));
  course->peak =
      fst_approach(FST_MAX(course->peak, value), value, pulls[MEDIUM]);
  course->slow_peak =
      fst_approach(FST_MAX(course->slow_peak, value), value, pulls[SLOW]);
  course->trough =
      fst_approach(FST_MIN(course->trough, value), value, pulls[MEDIUM]);
  course->since_value = 0;
}

static void follow_verdict(fst_target_features *course, bool violated,
                           const float *pulls) {
  float first = 1 / (course->count + 1);
  for (size_t i = 0; i < FST_COURSE_SPANS; i++) {
    float rate =
        fst_approach(course->rates[i], violated, FST_MAX(pulls[i], first));
    course->rates[i] = rate < 1e-6F ? 0 : rate;
  }
  *(violated ? &course->since_violation : &course->since_met) = 0;
}

static void write_inputs(const fst_target_features *course,
                         const fst_target_features_point *point,
                         float *inputs) {
  const float *levels = course->levels;
  float room = point->limit - levels[FAST];
  float trend = levels[FAST] - levels[MEDIUM];
  float noise = course->spread + 1e-3F * fabsf(room) + 1e-30F;
  fst_season_outlook usual = fst_seasons_look(
      &course->seasons, point->time, point->step, point->horizon * point->step);
  /* Until a season comes round, it would only echo the last few steps. */
  float watched = course->count * point->step;
  bool knows_day = watched > 12 * FST_HOUR;
  bool knows_hour = watched > 3 * FST_HOUR;
  const float found[] = {point->value,
                         course->previous,
                         levels[FAST],
                         levels[MEDIUM],
                         levels[SLOW],
                         levels[SLOWEST],
                         course->last - levels[FAST],
                         trend,
                         levels[MEDIUM] - levels[SLOW],
                         levels[FAST] - levels[SLOWEST],
                         course->spread,
                         course->peak,
                         course->slow_peak,
                         course->trough,
                         course->last + 2 * trend,
                         asinhf(room / noise),
                         point->judged ? point->violated : NAN,
                         course->rates[FAST],
                         course->rates[MEDIUM],
                         course->rates[SLOW],
                         course->rates[SLOWEST],
                         logf(1 + FST_MIN(course->since_violation, LONG_AGO)),
                         logf(1 + FST_MIN(course->since_met, LONG_AGO)),
                         logf(1 + FST_MIN(course->since_value, LONG_AGO)),
                         knows_day ? usual.daily_peak : NAN,
                         knows_day ? levels[FAST] + usual.daily_rise : NAN,
                         knows_hour ? levels[SLOW] + usual.hourly_lift : NAN};
  _Static_assert(FST_COUNT(found) == FST_COURSE_INPUTS, "one for each input");
  memcpy(inputs, found, sizeof found);
}

void fst_target_features_step(fst_target_features *course,
                              const fst_target_features_point *point,
                              float *inputs) {
  bool known = !isnan(point->value);
  if (!course->count && !known) {
    for (size_t i = 0; i < FST_COURSE_INPUTS; i++)
      inputs[i] = NAN;
    return;
  }
  if (!course->count)
    begin(course, point->value);
  /* The further ahead a forecast looks, the further back it does. */
  float pace = 6.0F / FST_MAX(point->horizon, 6);
  float pulls[] = {0.4F * pace, 0.15F * pace, 0.04F * pace, 0.005F * pace};
  course->since_value++;
  course->since_violation++;
  course->since_met++;
  if (known) {
    follow_value(course, point->value, pulls);
    fst_seasons_learn(&course->seasons, point->time, point->step, point->value,
                      course->levels[SLOW]);
  }
  if (point->judged)
    follow_verdict(course, point->violated, pulls);
  write_inputs(course, point, inputs);
}

void fst_target_features_codec(fst_target_features *course, fst_codec *codec) {
  fst_codec_numbers(codec, course, sizeof *course / sizeof(float),
                    sizeof(float));
}
