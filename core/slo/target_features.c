#include "core/slo/target_features.h"

#include "core/base/array.h"
#include "core/forecast/average.h"

#include <string.h>

enum { FAST, MEDIUM, SLOW, SLOWEST };

/* The places of the inputs that the forecast uses too. */
enum {
  VALUE,
  PREVIOUS,
  LEVELS,
  SPREAD = 10,
  PEAK,
  SLOW_PEAK,
  TROUGH,
  DAILY_PEAK = 24,
  DAILY_PATH,
  HOURLY_PEAK
};

/* Longer ago than this many steps is all the same. */
enum { LONG_AGO = 1000 };

static double approach(double average, double value, double pull) {
  return fabs(value - average) < 1e-30 ? value
                                       : average + pull * (value - average);
}

static void begin(fst_target_features *features, float value) {
  features->last = features->peak = features->slow_peak = features->trough =
      value;
  features->since_violation = LONG_AGO;
  fst_seasons_start(&features->seasons);
}

static void follow_value(fst_target_features *features, float value,
                         const float *pulls) {
  /* Until a span is full, its level is the plain mean. */
  float first = 1 / ++features->count;
  features->previous = features->last;
  features->last = value;
  features->spread =
      fst_approach(features->spread, fabsf(value - features->previous),
                   FST_MAX(pulls[MEDIUM], first));
  for (size_t i = 0; i < FST_TARGET_SPANS; i++)
    features->levels[i] =
        approach(features->levels[i], value, FST_MAX(pulls[i], first));
  features->peak =
      fst_approach(FST_MAX(features->peak, value), value, pulls[MEDIUM]);
  features->slow_peak =
      fst_approach(FST_MAX(features->slow_peak, value), value, pulls[SLOW]);
  features->trough =
      fst_approach(FST_MIN(features->trough, value), value, pulls[MEDIUM]);
  features->since_value = 0;
}

static void follow_verdict(fst_target_features *features, bool violated,
                           const float *pulls) {
  float first = 1 / (features->count + 1);
  for (size_t i = 0; i < FST_TARGET_SPANS; i++) {
    double rate =
        approach(features->rates[i], violated, FST_MAX(pulls[i], first));
    features->rates[i] = rate < 1e-9 ? 0 : rate;
  }
  *(violated ? &features->since_violation : &features->since_met) = 0;
}

static void write_inputs(const fst_target_features *features,
                         const fst_target_features_point *point,
                         float *inputs) {
  const double *levels = features->levels;
  float room = point->limit - levels[FAST];
  float trend = levels[FAST] - levels[MEDIUM];
  float noise = features->spread + 1e-3F * fabsf(room) + 1e-30F;
  fst_season_outlook usual =
      fst_seasons_look(&features->seasons, point->time, point->step,
                       point->horizon * point->step);
  /* Until a season comes round, it would only echo the last few steps. */
  float watched = features->count * point->step;
  bool knows_day = watched > 12 * FST_HOUR;
  bool knows_hour = watched > 3 * FST_HOUR;
  const float found[] = {
      [VALUE] = isnan(point->value) ? NAN : features->last,
      [PREVIOUS] = features->previous,
      [LEVELS] = levels[FAST],
      levels[MEDIUM],
      levels[SLOW],
      levels[SLOWEST],
      features->last - levels[FAST],
      trend,
      levels[MEDIUM] - levels[SLOW],
      levels[FAST] - levels[SLOWEST],
      [SPREAD] = features->spread,
      [PEAK] = features->peak,
      [SLOW_PEAK] = features->slow_peak,
      [TROUGH] = features->trough,
      features->last + 2 * trend,
      asinhf(room / noise),
      point->judged ? point->violated : NAN,
      features->rates[FAST],
      features->rates[MEDIUM],
      features->rates[SLOW],
      features->rates[SLOWEST],
      logf(1 + FST_MIN(features->since_violation, LONG_AGO)),
      logf(1 + FST_MIN(features->since_met, LONG_AGO)),
      logf(1 + FST_MIN(features->since_value, LONG_AGO)),
      [DAILY_PEAK] = knows_day ? usual.daily_peak : NAN,
      [DAILY_PATH] = knows_day ? levels[FAST] + usual.daily_rise : NAN,
      [HOURLY_PEAK] = knows_hour ? levels[SLOW] + usual.hourly_lift : NAN};
  _Static_assert(FST_COUNT(found) == FST_TARGET_INPUTS, "one for each input");
  memcpy(inputs, found, sizeof found);
}

/* Beyond the limit, a sample can at most triple the distance from the usual
 * level. One wild value would otherwise fill the averages for long. */
static double tamed(const fst_target_features *features,
                    const fst_target_features_point *point) {
  if (!(point->value > point->limit))
    return point->value;
  double from = fmax(point->limit, features->last);
  if (point->held && from > point->limit)
    return fmin(point->value, from);
  return fmin(
      point->value,
      from + 2 * (fabs(from - features->levels[SLOWEST]) + features->spread) +
          1e-3 * fabs(from) + 1e-30);
}

void fst_target_features_step(fst_target_features *features,
                              const fst_target_features_point *point,
                              float *inputs) {
  bool known = !isnan(point->value);
  if (!features->count && !known) {
    for (size_t i = 0; i < FST_TARGET_INPUTS; i++)
      inputs[i] = NAN;
    return;
  }
  if (!features->count)
    begin(features, point->value);
  /* The further ahead a forecast looks, the further back it does. */
  float pace = 6.0F / FST_MAX(point->horizon, 6);
  float pulls[] = {0.4F * pace, 0.15F * pace, 0.04F * pace, 0.005F * pace};
  features->since_value++;
  features->since_violation++;
  features->since_met++;
  if (known) {
    follow_value(features,
                 features->count ? tamed(features, point) : point->value,
                 pulls);
    fst_seasons_learn(&features->seasons, point->time, point->step,
                      features->last, features->levels[SLOW]);
  }
  if (point->judged)
    follow_verdict(features, point->violated, pulls);
  write_inputs(features, point, inputs);
}

fst_peak_facts fst_target_features_facts(const float *inputs) {
  fst_peak_facts facts = {.value = inputs[VALUE],
                          .previous = inputs[PREVIOUS],
                          .spread = inputs[SPREAD],
                          .peak = inputs[PEAK],
                          .slow_peak = inputs[SLOW_PEAK],
                          .trough = inputs[TROUGH],
                          .daily_peak = inputs[DAILY_PEAK],
                          .daily_rise = inputs[DAILY_PATH] - inputs[LEVELS],
                          .hourly_peak = inputs[HOURLY_PEAK]};
  memcpy(facts.levels, inputs + LEVELS, sizeof facts.levels);
  return facts;
}

fst_peak_facts
fst_target_features_background(const fst_target_features *features) {
  float inputs[FST_TARGET_INPUTS];
  for (size_t i = 0; i < FST_TARGET_INPUTS; i++)
    inputs[i] = features->levels[SLOWEST];
  inputs[SPREAD] = features->spread;
  return fst_target_features_facts(inputs);
}

static void code_averages(double *averages, fst_codec *codec) {
  if (codec->version >= 2) {
    FST_CODEC_ARRAY(codec, averages, FST_TARGET_SPANS);
    return;
  }
  for (size_t i = 0; i < FST_TARGET_SPANS; i++) {
    float narrow = 0;
    FST_CODEC(codec, narrow);
    averages[i] = narrow;
  }
}

void fst_target_features_codec(fst_target_features *features,
                               fst_codec *codec) {
  FST_CODEC(codec, features->count);
  FST_CODEC(codec, features->last);
  FST_CODEC(codec, features->previous);
  code_averages(features->levels, codec);
  code_averages(features->rates, codec);
  FST_CODEC(codec, features->spread);
  FST_CODEC(codec, features->peak);
  FST_CODEC(codec, features->slow_peak);
  FST_CODEC(codec, features->trough);
  FST_CODEC(codec, features->since_violation);
  FST_CODEC(codec, features->since_met);
  FST_CODEC(codec, features->since_value);
  FST_CODEC_ARRAY(codec, features->seasons.levels, FST_DAY_PARTS);
  FST_CODEC_ARRAY(codec, features->seasons.lifts, FST_HOUR_PARTS);
}
