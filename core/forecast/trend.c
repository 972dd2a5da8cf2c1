#include "core/forecast/trend.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/forecast/estimate.h"

#include <math.h>
#include <string.h>

/* The mean gain of a block must be this many times the gains' deviation. */
#define STEADINESS 1.5F

/* A bend counts from this many standard errors. */
#define SURE_BEND 4

enum { LAST = FST_SPAN_BLOCKS - 1 };

static bool is_steady(const float *means) {
  float gain = (means[LAST] - means[0]) / LAST;
  if (!(gain > 0))
    return false;
  float squares = 0;
  for (size_t i = 0; i < LAST; i++) {
    float share = (means[i + 1] - means[i]) / gain - 1;
    squares += share * share;
  }
  return squares * STEADINESS * STEADINESS < LAST - 1;
}

/* Least squares, by the orthogonal polynomials of 8 points. */
static void fit_line(fst_span *span) {
  static const double line[] = {-3.5, -2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 3.5};
  static const double parabola[] = {7, 1, -3, -5, -5, -3, 1, 7};
  const double line_norm = 42;
  const double parabola_norm = 168;
  double mean = 0;
  double slope = 0;
  double bend = 0;
  for (size_t i = 0; i <= LAST; i++) {
    mean += span->means[i] / FST_SPAN_BLOCKS;
    slope += span->means[i] * line[i] / line_norm;
    bend += span->means[i] * parabola[i] / parabola_norm;
  }
  double squares = 0;
  for (size_t i = 0; i <= LAST; i++) {
    double miss = span->means[i] - mean - slope * line[i];
    squares += miss * miss;
  }
  span->scatter = sqrt(squares / (FST_SPAN_BLOCKS - 2));
  /* Twice the textbook's, since the misses of a real series hang together. */
  span->slope_error = 2 * span->scatter / sqrt(line_norm);
  span->slope = slope;
  span->end = mean + slope * line[LAST];
  span->rest = INFINITY;
  double bent = bend * bend * parabola_norm;
  if (bent * (FST_SPAN_BLOCKS - 3) > SURE_BEND * SURE_BEND * (squares - bent)) {
    span->slope = span->means[LAST] - span->means[LAST - 1];
    span->end = span->means[LAST];
    /* The gains are taken to keep shrinking at the rate of the last four. */
    double ratio =
        cbrtf(span->slope / (span->means[LAST - 3] - span->means[LAST - 4]));
    if (bend < 0 && ratio > 0 && ratio < 1)
      span->rest = span->slope * ratio / (1 - ratio);
  }
}

static void gather(fst_span *span, float sum, float count, float peak) {
  span->peak = span->count > 0 ? FST_MAX(span->peak, peak) : peak;
  span->sum += sum;
  span->count += count;
}

/* `blocks` is 1, or more if empty ones followed. */
static void close_block(fst_trend *trend, size_t index, int64_t blocks) {
  fst_span *span = &trend->spans[index];
  if (index + 1 < FST_TREND_SPANS && span->count > 0)
    gather(span + 1, span->sum, span->count, span->peak);
  float mean = span->count > 0 ? span->sum / span->count : NAN;
  float gain = mean - span->means[LAST];
  if (!isnan(gain)) {
    float crest = span->peak - mean - fabsf(gain) / 2;
    span->crest += (crest - span->crest) / 4;
    span->crest = span->crest > 1e-30F ? span->crest : 0;
  }
  for (int64_t i = 0; i < FST_MIN(blocks, FST_SPAN_BLOCKS); i++) {
    memmove(span->means, span->means + 1, LAST * sizeof(float));
    span->means[LAST] = i ? NAN : mean;
  }
  span->sum = span->count = 0;
  bool was_steady = trend->steady >> index & 1;
  bool steady = is_steady(span->means);
  if (steady)
    fit_line(span);
  span->top = was_steady ? FST_MAX(span->top, span->peak) : span->peak;
  if (was_steady && !steady) {
    memmove(span->tops + 1, span->tops, (FST_SPAN_TOPS - 1) * sizeof(float));
    span->tops[0] = span->top;
  }
  trend->steady ^= (uint32_t)(steady != was_steady) << index;
}

static void start(fst_trend *trend, int64_t tick, double value) {
  *trend = (fst_trend){.tick = tick - 1, .origin = value};
  for (size_t i = 0; i < FST_TREND_SPANS; i++) {
    for (size_t j = 0; j <= LAST; j++)
      trend->spans[i].means[j] = NAN;
    for (size_t j = 0; j < FST_SPAN_TOPS; j++)
      trend->spans[i].tops[j] = NAN;
  }
}

/* Closes the blocks that end between the steps `from` and `to`. */
static void close_blocks(fst_trend *trend, int64_t from, int64_t to) {
  for (size_t i = 0; i < FST_TREND_SPANS && from >> i != to >> i; i++)
    close_block(trend, i, (to >> i) - (from >> i));
}

void fst_trend_add(fst_trend *trend, int64_t tick, double value) {
  if (!trend->tick)
    start(trend, tick, value);
  close_blocks(trend, trend->tick + 1, tick);
  float shifted = value - trend->origin;
  /* One jump, such as a reset, is no noise. */
  float change = fabsf(shifted - trend->last);
  if (trend->noise > 0)
    change = FST_MIN(change, 4 * trend->noise);
  trend->noise += (change - trend->noise) / 16;
  trend->noise = trend->noise > 1e-30F ? trend->noise : 0;
  trend->last = shifted;
  trend->tick = tick;
  gather(trend->spans, shifted, 1, shifted);
  close_blocks(trend, tick, tick + 1);
}

size_t fst_trend_rises(const fst_trend *trend, fst_rise *rises) {
  size_t count = 0;
  for (uint32_t left = trend->steady; left; left &= left - 1) {
    int index = __builtin_ctz(left);
    const fst_span *span = &trend->spans[index];
    int64_t block = INT64_C(1) << index;
    double since = (trend->tick + 1) % block + (block - 1) / 2.0;
    double slope = span->slope / block;
    double line = span->end + slope * since;
    double slack = 2 * (span->crest + fmax(trend->noise - slope, 0));
    if (!(slope > 0) ||
        line - trend->last > slack + 3 * span->scatter + span->slope / 2)
      continue;
    double level = fmax(fmin(line, trend->last + slack), trend->last - slack);
    rises[count++] = (fst_rise){.steps = FST_SPAN_BLOCKS * block,
                                .level = trend->origin + level + span->crest,
                                .slope = slope,
                                .slope_error = span->slope_error / block,
                                .scatter = span->scatter + span->crest / 2,
                                .noise = fminf(span->crest, 3 * trend->noise),
                                .ceiling = trend->origin + span->end +
                                           span->crest + span->rest,
                                .span = span};
  }
  /* A somewhat shorter span is the first to see a rise level off. */
  for (size_t i = count; i-- > 1;)
    for (size_t j = 0; j < i; j++)
      if (4 * rises[j].steps >= rises[i].steps)
        rises[i].ceiling = fmin(rises[i].ceiling, rises[j].ceiling);
  return count;
}

double fst_trend_reach(const fst_trend *trend, const fst_rise *rise,
                       double level) {
  double tops[FST_SPAN_TOPS];
  size_t count = 0;
  for (; count < FST_SPAN_TOPS && !isnan(rise->span->tops[count]); count++)
    tops[count] = trend->origin + rise->span->tops[count];
  if (!count)
    return 1;
  fst_sort(tops, count);
  double blur = fst_quantile_of_sorted(tops, count, 0.75) -
                fst_quantile_of_sorted(tops, count, 0.25);
  double climb = rise->slope * rise->steps;
  blur = fmin(fmax(blur, 0.05 * climb), 0.3 * climb);
  /* One more rise is imagined that never ends. */
  double got_there = 1;
  double got_here = 1;
  for (size_t i = 0; i < count; i++) {
    got_there += fst_normal_tail((level - tops[i]) / blur);
    got_here += fst_normal_tail((rise->level - tops[i]) / blur);
  }
  return fmin(got_there / got_here, 1);
}

void fst_trend_codec(fst_trend *trend, fst_codec *codec) {
  fst_codec_time(codec, &trend->tick);
  FST_CODEC(codec, trend->origin);
  FST_CODEC(codec, trend->last);
  FST_CODEC(codec, trend->noise);
  FST_CODEC(codec, trend->steady);
  fst_codec_require(codec, trend->steady >> FST_TREND_SPANS == 0);
  for (size_t i = 0; i < FST_TREND_SPANS; i++) {
    fst_span *span = &trend->spans[i];
    FST_CODEC(codec, span->sum);
    FST_CODEC(codec, span->count);
    FST_CODEC(codec, span->peak);
    FST_CODEC_ARRAY(codec, span->means, FST_SPAN_BLOCKS);
    FST_CODEC(codec, span->crest);
    FST_CODEC(codec, span->top);
    FST_CODEC_ARRAY(codec, span->tops, FST_SPAN_TOPS);
    if (codec->loading && trend->steady >> i & 1)
      fit_line(span);
  }
}
