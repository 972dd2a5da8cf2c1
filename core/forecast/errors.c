/* A histogram whose bins widen away from 0, so that it reaches errors of a
 * thousand units. */
#include "core/forecast/errors.h"

#include "core/base/array.h"

/* In units of the inverse hyperbolic sine. */
#define BIN_WIDTH 0.16F

/* Before any error is known, their log odds fall by this much a unit. That is a
 * power law: a heavy tail. It weighs as much as so many errors. */
#define PRIOR_SLOPE 4.0
#define PRIOR_WEIGHT 8.0

/* Bin i ends at the place i. */
static float place_of(float error) {
  float size = fabsf(error);
  float stretched = size < 1e9F ? logf(size + sqrtf(size * size + 1)) : 22;
  return copysignf(stretched, error) / BIN_WIDTH + (FST_ERROR_BINS - 1) / 2.0F;
}

static double stretched_at(double place) {
  return (place - (FST_ERROR_BINS - 1) / 2.0) * BIN_WIDTH;
}

/* An error is spread over its neighbours, which smooths a thin tail. */
void fst_errors_add(fst_errors *errors, double error, double weight) {
  static const float shares[] = {1 / 9.0F, 2 / 9.0F, 3 / 9.0F, 2 / 9.0F,
                                 1 / 9.0F};
  size_t bin = fminf(fmaxf(ceilf(place_of(error)), 2), FST_ERROR_BINS - 3);
  for (size_t i = 0; i < FST_COUNT(shares); i++)
    errors->counts[bin + i - 2] += weight * shares[i];
}

static double error_with(const fst_errors *errors, double log_odds) {
  size_t bin = 1;
  while (bin < FST_ERROR_BINS - 1 && errors->log_odds[bin] > log_odds)
    bin++;
  const float *at = errors->log_odds + bin;
  double back = (log_odds - at[0]) / fmax(at[-1] - at[0], 1e-6);
  return sinh(stretched_at(bin - fmax(fmin(back, 1), 0)));
}

void fst_errors_settle(fst_errors *errors, double keep) {
  double total = 0;
  for (size_t i = 0; i < FST_ERROR_BINS; i++) {
    errors->counts[i] =
        errors->counts[i] > 1e-20F ? errors->counts[i] * keep : 0;
    total += errors->counts[i];
  }
  double above = 0;
  double odds = exp(-PRIOR_SLOPE * stretched_at(FST_ERROR_BINS - 1));
  double factor = exp(PRIOR_SLOPE * BIN_WIDTH);
  for (size_t i = FST_ERROR_BINS; i--; odds *= factor) {
    double prior = PRIOR_WEIGHT / (1 + odds);
    errors->log_odds[i] =
        logf((above + prior * odds) / (fmax(total - above, 0) + prior));
    above += errors->counts[i];
  }
  errors->range = (fst_estimate){.expected = error_with(errors, 0),
                                 .low = error_with(errors, log(9)),
                                 .high = error_with(errors, -log(9))};
}

double fst_errors_log_odds(const fst_errors *errors, double error) {
  float place = fminf(fmaxf(place_of(error), 0), FST_ERROR_BINS - 1.001F);
  const float *at = errors->log_odds + (size_t)place;
  return at[0] + (at[1] - at[0]) * (place - (size_t)place);
}

void fst_errors_codec(fst_errors *errors, fst_codec *codec) {
  FST_CODEC_ARRAY(codec, errors->counts, FST_ERROR_BINS);
  FST_CODEC_ARRAY(codec, errors->log_odds, FST_ERROR_BINS);
  FST_CODEC(codec, errors->range.expected);
  FST_CODEC(codec, errors->range.low);
  FST_CODEC(codec, errors->range.high);
}
