#include "core/slo/course.h"

#include "core/base/array.h"

#include <math.h>

#define DAILY 1
#define HOURLY 1
#define CLOCK 1
#define DAY_PULL 0.3

static void follow_value(fst_course *course, float value, const float *pulls) {
  if (!course->count)
    course->last = course->peak = course->slow_peak = course->trough = value;
  /* Until a span is full, its level is the plain mean. */
  float first = 1 / ++course->count;
  course->previous = course->last;
  course->last = value;
  course->spread += FST_MAX(pulls[1], first) *
                    (fabsf(value - course->previous) - course->spread);
  for (size_t i = 0; i < FST_COURSE_SPANS; i++)
    course->levels[i] += FST_MAX(pulls[i], first) * (value - course->levels[i]);
  course->peak += value > course->peak ? value - course->peak
                                       : pulls[1] * (value - course->peak);
  course->slow_peak += value > course->slow_peak
                           ? value - course->slow_peak
                           : pulls[2] * (value - course->slow_peak);
  course->trough += value < course->trough
                        ? value - course->trough
                        : pulls[1] * (value - course->trough);
  course->since_value = 0;
}

static void follow_verdict(fst_course *course, bool violated,
                           const float *pulls) {
  for (size_t i = 0; i < FST_COURSE_SPANS; i++) {
    float pull = FST_MAX(pulls[i], 1 / (course->count + 1));
    course->rates[i] += pull * (violated - course->rates[i]);
    if (course->rates[i] < 1e-6F)
      course->rates[i] = 0;
  }
  *(violated ? &course->since_violation : &course->since_met) = 0;
}

static void seasons(fst_course *course, const fst_course_point *point,
                    float *inputs) {
  fst_time part = FST_DAY / FST_DAY_PARTS;
  size_t now = point->time / part;
  float pull = DAY_PULL * fmin(1, (double)point->step / part);
  if (!isnan(point->value)) {
    float *level = &course->daily_level[now % FST_DAY_PARTS];
    *level =
        *level == 0 ? point->value : *level + pull * (point->value - *level);
    float *hour = &course->hourly[point->time / FST_MINUTE % 60];
    *hour += 0.1 * fmin(1, (double)point->step / FST_MINUTE) *
             (point->value - course->levels[2] - *hour);
  }
  float most = -INFINITY;
  size_t last = (point->time + point->horizon * point->step) / part;
  for (size_t i = FST_MIN(now + 1, last); i <= last && i < now + FST_DAY_PARTS;
       i++)
    if (course->daily_level[i % FST_DAY_PARTS] != 0)
      most = fmaxf(most, course->daily_level[i % FST_DAY_PARTS]);
  bool known =
      DAILY && most > -INFINITY && course->count * point->step > FST_DAY / 2;
  inputs[0] = known ? most : NAN;
  inputs[1] = known ? most - course->daily_level[now % FST_DAY_PARTS] +
                          course->levels[0]
                    : NAN;
  most = -INFINITY;
  for (int64_t i = 1; i <= point->horizon; i++)
    most = fmaxf(
        most,
        course->hourly[(point->time + i * point->step) / FST_MINUTE % 60]);
  inputs[2] = HOURLY && point->step >= 30000 ? most + course->levels[2] : NAN;
  inputs[3] = CLOCK && course->count * point->step > FST_DAY
                  ? point->time % FST_DAY
                  : NAN;
}

void fst_course_step(fst_course *course, const fst_course_point *point,
                     float *inputs) {
  float stretch = FST_MAX(point->horizon, 6) / 6.0F;
  float pulls[] = {0.4F / stretch, 0.15F / stretch, 0.04F / stretch,
                   0.005F / stretch};
  if (!course->count && !course->since_value)
    course->since_violation = 1000;
  course->since_value++;
  course->since_violation++;
  course->since_met++;
  if (!isnan(point->value))
    follow_value(course, point->value, pulls);
  if (point->judged)
    follow_verdict(course, point->violated, pulls);
  if (!course->count) {
    for (size_t i = 0; i < FST_COURSE_INPUTS; i++)
      inputs[i] = NAN;
    return;
  }
  const float *levels = course->levels;
  float room = point->limit - levels[0];
  float trend = levels[0] - levels[1];
  float noise = course->spread + 1e-3F * fabsf(room) + 1e-30F;
  const float found[FST_COURSE_INPUTS] = {
      point->value,
      course->previous,
      levels[0],
      levels[1],
      levels[2],
      levels[3],
      course->last - levels[0],
      trend,
      levels[1] - levels[2],
      course->spread,
      course->peak,
      course->slow_peak,
      course->trough,
      course->last + 2 * trend,
      asinhf(room / noise),
      point->judged ? point->violated : NAN,
      course->rates[0],
      course->rates[1],
      course->rates[2],
      course->rates[3],
      logf(1 + FST_MIN(course->since_violation, 1000)),
      logf(1 + FST_MIN(course->since_met, 1000)),
      logf(1 + course->since_value),
      levels[0] - levels[3]};
  for (size_t i = 0; i < FST_COURSE_INPUTS; i++)
    inputs[i] = found[i];
  seasons(course, point, inputs + 24);
}

void fst_course_codec(fst_course *course, fst_codec *codec) {
  fst_codec_numbers(codec, course, sizeof *course / sizeof(float),
                    sizeof(float));
}
