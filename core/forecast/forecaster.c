#include "core/forecast/forecaster.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/forecast/rhythm.h"
#include "core/forecast/trend.h"

#include <stdlib.h>

/* A normal distribution holds 8 of 10 within this many deviations. */
#define RANGE 1.28

/* A rise counts once it has lasted a quarter of the horizon, or this long. A
 * shorter one is more often a copy or a deployment than a leak. */
#define LONG_ENOUGH (2 * FST_HOUR)

/* A rise has an even chance to go on for this many times as long as it has. No
 * time left is given beyond the second multiple. */
enum { STAYING_POWER = 3, REACH = 10 };

/* A first violation is most often the work of a day that rose more than usual,
 * so the risk leans toward the limit by so many deviations. */
#define RISE_LEAN 0.5
#define DAYS_LEAN 1.5

/* Earlier days foretell the limit if their rises differ by less than this
 * share, and if the series accumulates as a disk does: this share of its
 * changes go the way of the one before. */
#define AGREEMENT 0.3
#define ONWARD 0.85

struct fst_forecaster {
  fst_time step, horizon;
  fst_time time; /* of the last value */
  double value;
  float change;           /* the last one that was not 0 */
  float onward, movement; /* recent changes that went its way, and all */
  fst_usual usual;
  fst_rhythm rhythm;
  fst_trend trend;
};

static const fst_usual unknown = {0, NAN, NAN, NAN, NAN, NAN, NAN};
const fst_forecast fst_no_forecast = {
    .eta = {NAN, NAN, NAN}, .rise = NAN, .peak = {NAN, NAN, NAN}};

/* The median of the days' peaks, and a deviation that one odd day leaves be. */
static double median_peak(const fst_precedent *days, size_t count,
                          double *spread) {
  double peaks[FST_RHYTHM_DAYS];
  for (size_t i = 0; i < count; i++)
    peaks[i] = days[i].expected;
  double median = fst_quantile(peaks, count, 0.5);
  for (size_t i = 0; i < count; i++)
    peaks[i] = fabs(peaks[i] - median);
  *spread = fst_quantile(peaks, count, 0.7);
  return median;
}

static size_t recall(const fst_forecaster *forecaster, double limit,
                     fst_time horizon, fst_time rising_for,
                     fst_precedent *days) {
  fst_rhythm_query query = {.now = forecaster->time,
                            .horizon = horizon,
                            .limit = limit,
                            .rising_for = rising_for};
  return fst_rhythm_recall(&forecaster->rhythm, &query, days);
}

static void find_usual(fst_forecaster *forecaster) {
  fst_precedent days[FST_RHYTHM_DAYS];
  size_t count = recall(forecaster, INFINITY, forecaster->horizon, 0, days);
  fst_usual *usual = &forecaster->usual;
  *usual = unknown;
  if (!count)
    return;
  double spread;
  usual->days = count;
  usual->expected = median_peak(days, count, &spread);
  usual->spread = spread;
  usual->mean_peak = usual->mean_shift = 0;
  for (size_t i = 0; i < count; i++) {
    usual->mean_peak += days[i].peak / count;
    usual->mean_shift += days[i].shift / count;
  }
  if (days[0].days_ago == 1)
    usual->yesterday = days[0].peak;
  if (days[count - 1].days_ago == 7)
    usual->last_week = days[count - 1].peak;
}

fst_forecaster *fst_forecaster_new(fst_time step, fst_time horizon) {
  fst_forecaster *forecaster = FST_ARRAY(fst_forecaster, 1);
  if (!forecaster)
    return NULL;
  forecaster->step = step;
  forecaster->horizon = horizon;
  find_usual(forecaster);
  return forecaster;
}

void fst_forecaster_free(fst_forecaster *forecaster) {
  if (forecaster)
    fst_rhythm_release(&forecaster->rhythm);
  free(forecaster);
}

static void follow_changes(fst_forecaster *forecaster, float change) {
  if (change == 0)
    return;
  forecaster->movement += (1 - forecaster->movement) / 256;
  forecaster->onward +=
      (((change > 0) == (forecaster->change > 0)) - forecaster->onward) / 256;
  forecaster->change = change;
}

int fst_forecaster_add(fst_forecaster *forecaster, fst_time time,
                       double value) {
  int64_t tick = forecaster->trend.tick;
  int64_t steps = tick ? (time - forecaster->time) / forecaster->step : 1;
  if (tick)
    follow_changes(forecaster, value - forecaster->value);
  forecaster->time = time;
  forecaster->value = value;
  fst_trend_add(&forecaster->trend,
                FST_MIN(tick + FST_MAX(steps, 1), FST_TIME_MAX), value);
  int status = fst_rhythm_add(&forecaster->rhythm, time, value);
  if (status > 0)
    find_usual(forecaster);
  return FST_MIN(status, 0);
}

static fst_estimate around(double expected, double deviation) {
  return (fst_estimate){expected, expected - RANGE * deviation,
                        expected + RANGE * deviation};
}

/* That a normal peak passes the limit, leaning `lean` deviations toward it. */
static double chance_above(double limit, double peak, double deviation,
                           double lean) {
  return fst_normal_tail((limit - peak) / fmax(deviation, 1e-300) - lean);
}

/* The level at which a rise levels off, or ended on the days that rose alike.
 */
static double ceiling_of(const fst_forecaster *forecaster, const fst_rise *rise,
                         double steps_ahead) {
  double ceiling = rise->ceiling;
  double span = rise->steps * forecaster->step;
  double ahead = steps_ahead * forecaster->step;
  if (span > FST_DAY)
    return ceiling;
  fst_precedent days[FST_RHYTHM_DAYS];
  size_t count = recall(forecaster, INFINITY, ahead, span, days);
  double spread;
  double peak = count ? median_peak(days, count, &spread) : INFINITY;
  /* Days that went on rising for most of the way set no ceiling. */
  return peak - rise->level < rise->slope * steps_ahead * 0.8
             ? fmin(ceiling, peak)
             : ceiling;
}

static fst_forecast follow_rise(const fst_forecaster *forecaster,
                                const fst_rise *rise, double limit) {
  double horizon = (double)forecaster->horizon / forecaster->step;
  double room = fmax(limit - rise->level + rise->noise / 2, 0);
  /* Noise may pass the limit ahead of the line, or not: halfway is told. */
  double steps = fmax(room / rise->slope, 0.5);
  double ages = steps / rise->steps;
  if (!(ages <= REACH))
    return fst_no_forecast;
  double ceiling = ceiling_of(forecaster, rise, fmax(steps, horizon));
  double doubt = hypot(rise->slope_error / rise->slope, 0.05 + 0.1 * ages);
  double climb = fmin(rise->slope * horizon, fmax(ceiling - rise->level, 0));
  double deviation = hypot(doubt * climb, rise->scatter);
  double lasts = 1 / (1 + ages * ages / (STAYING_POWER * STAYING_POWER));
  double reach = fst_trend_reach(&forecaster->trend, rise, limit);
  fst_forecast found = fst_no_forecast;
  found.peak = around(rise->level + climb, deviation);
  found.probability =
      lasts * reach *
      chance_above(limit, rise->level + climb, deviation, RISE_LEAN);
  if (ceiling < limit || reach < 0.5)
    return found;
  double seconds = fst_seconds(forecaster->step);
  double factor = exp(RANGE * doubt);
  double blur = RANGE * rise->scatter / rise->slope;
  found.eta =
      (fst_estimate){steps * seconds, fmax(steps / factor - blur, 0) * seconds,
                     (steps * factor + blur) * seconds};
  found.rise = rise->slope / seconds;
  return found;
}

static fst_forecast follow_days(const fst_forecaster *forecaster,
                                double limit) {
  const fst_usual *usual = &forecaster->usual;
  double rise = usual->expected - forecaster->value;
  double deviation = hypot(usual->spread, 0.02 * rise);
  fst_forecast found = fst_no_forecast;
  if (usual->days < 2 || usual->spread > AGREEMENT * rise || !(rise > 0) ||
      usual->expected + 6 * deviation < limit ||
      forecaster->onward < ONWARD * forecaster->movement ||
      !fst_rhythm_is_daily(&forecaster->rhythm))
    return found;
  found.probability =
      chance_above(limit, usual->expected, deviation, DAYS_LEAN);
  found.peak = around(usual->expected, deviation);
  fst_precedent days[FST_RHYTHM_DAYS];
  double etas[FST_RHYTHM_DAYS];
  size_t count =
      recall(forecaster, fmin(limit, usual->expected) - deviation / 4,
             forecaster->horizon, 0, days);
  size_t passing = 0;
  for (size_t i = 0; i < count; i++)
    if (isfinite(days[i].eta))
      etas[passing++] = days[i].eta;
  if (found.probability < 0.5 || !passing)
    return found;
  fst_sort(etas, passing);
  double eta = fst_quantile_of_sorted(etas, passing, 0.5);
  double blur = fst_seconds(10 * FST_MINUTE) + eta / 8;
  found.eta =
      (fst_estimate){eta, fmax(etas[0] - blur, 0), etas[passing - 1] + blur};
  found.rise = (limit - forecaster->value) / eta;
  return found;
}

/* Of two ways to the limit, the sooner is told; or the sharper, if their ranges
 * overlap. */
static bool is_better(const fst_forecast *one, const fst_forecast *other) {
  const fst_estimate *a = &one->eta;
  const fst_estimate *b = &other->eta;
  if (isnan(a->expected) || isnan(b->expected))
    return !isnan(a->expected);
  if (a->high < b->low || b->high < a->low)
    return a->high < b->low;
  return a->low / a->high > b->low / b->high;
}

fst_forecast fst_forecaster_look(const fst_forecaster *forecaster,
                                 double limit) {
  fst_forecast best = follow_days(forecaster, limit);
  double probability = best.probability;
  fst_rise rises[FST_TREND_SPANS];
  size_t count = fst_trend_rises(&forecaster->trend, rises);
  for (size_t i = 0; i < count; i++) {
    if (rises[i].steps * forecaster->step <
        FST_MIN(forecaster->horizon / 4, LONG_ENOUGH))
      continue;
    fst_forecast found = follow_rise(forecaster, &rises[i], limit);
    probability = fmax(probability, found.probability);
    if (is_better(&found, &best))
      best = found;
  }
  best.probability = probability;
  if (forecaster->trend.tick && forecaster->value > limit) {
    best.probability = 1;
    best.eta = (fst_estimate){0, 0, 0};
  }
  return best;
}

const fst_usual *fst_forecaster_usual(const fst_forecaster *forecaster) {
  return forecaster ? &forecaster->usual : &unknown;
}

void fst_forecaster_codec(fst_forecaster *forecaster, fst_codec *codec) {
  fst_codec_time(codec, &forecaster->time);
  FST_CODEC(codec, forecaster->value);
  FST_CODEC(codec, forecaster->change);
  FST_CODEC(codec, forecaster->onward);
  FST_CODEC(codec, forecaster->movement);
  fst_rhythm_codec(&forecaster->rhythm, codec);
  fst_trend_codec(&forecaster->trend, codec);
  if (codec->loading && !codec->status)
    find_usual(forecaster);
}
