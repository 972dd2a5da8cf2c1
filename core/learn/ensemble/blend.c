/* A candidate's weight falls exponentially with its recent squared errors. */
#include "core/learn/ensemble/blend.h"

#include "core/learn/ensemble/odds.h"

/* A candidate's weight falls by the factor e for each 1 / KEENNESS of loss. */
#define KEENNESS 2.5

/* The losses fade by the factor e while the blend itself loses this much. So
 * what rare violations have taught is not forgotten in the calm between them.
 */
#define LOSS_MEMORY 3.0

/* The classifiers' weight together, but for their losses. It is held back, as
 * they learn from the same few violations and err alike. The first part is half
 * earned with the first violation, and the second with dozens. */
#define EARLY_SHARE 0.6
#define EARLY_VIOLATIONS 0.7
#define LATE_SHARE 0.25
#define LATE_VIOLATIONS 40

/* This much of the weight stays as it was at first. */
#define FIXED_SHARE 0.1

/* A mean of log odds is less sure than it may be. */
#define SHARPNESS 1.2

static double prior_of(const fst_blend *blend, size_t candidate) {
  if (!blend->ahead)
    return candidate == FST_PERSISTENCE || candidate == FST_FORECAST
               ? 0
               : 1.0 / (FST_CANDIDATES - 2);
  double seen = blend->violations + 0.01;
  double classifiers = EARLY_SHARE * seen / (seen + EARLY_VIOLATIONS) +
                       LATE_SHARE * seen / (seen + LATE_VIOLATIONS);
  return candidate == FST_FORECAST ? 1 - classifiers
                                   : classifiers / (FST_CANDIDATES - 1);
}

static void reweigh(fst_blend *blend) {
  double total = 0;
  double least = INFINITY;
  for (size_t i = 0; i < FST_CANDIDATES; i++)
    if (prior_of(blend, i) > 0)
      least = fmin(least, blend->losses[i]);
  for (size_t i = 0; i < FST_CANDIDATES; i++)
    total += blend->weights[i] =
        prior_of(blend, i) * exp(KEENNESS * fmin(least - blend->losses[i], 0));
  for (size_t i = 0; i < FST_CANDIDATES; i++)
    blend->weights[i] = (1 - FIXED_SHARE) * blend->weights[i] / total +
                        FIXED_SHARE * prior_of(blend, i);
}

fst_blend fst_blend_start(bool ahead) {
  fst_blend blend = {.ahead = ahead};
  reweigh(&blend);
  return blend;
}

void fst_blend_assume(fst_blend *blend, double violations) {
  blend->violations = violations;
  reweigh(blend);
}

/* With the forecast, which is unlike the rest: half way between the mean of the
 * log odds, which is sharper, and that of the probabilities, in which no
 * candidate can silence the others. */
double fst_blend_probability(const fst_blend *blend, const fst_votes *votes) {
  float log_odds = 0;
  float probability = 0;
  float total = 0;
  for (size_t i = 0; i < FST_CANDIDATES; i++) {
    float weight = blend->weights[i];
    if (isnan(votes->log_odds[i]))
      continue;
    log_odds += weight * votes->log_odds[i];
    probability += weight / (1 + expf(-votes->log_odds[i]));
    total += weight;
  }
  if (!(total > 0))
    return 0.5;
  if (!blend->ahead)
    return fst_probability(log_odds / total);
  return (fst_probability(SHARPNESS * log_odds / total) +
          fmin(probability / total, 1)) /
         2;
}

void fst_blend_learn(fst_blend *blend, const fst_votes *votes, bool label,
                     double weight) {
  weight = fmin(weight, 1);
  blend->violations += label * weight;
  double own_miss = label - fst_blend_probability(blend, votes);
  double fading = own_miss * own_miss / LOSS_MEMORY;
  for (size_t i = 0; i < FST_CANDIDATES; i++) {
    double miss = isnan(votes->log_odds[i])
                      ? own_miss
                      : label - fst_probability(votes->log_odds[i]);
    blend->losses[i] += weight * (miss * miss - blend->losses[i] * fading);
  }
  reweigh(blend);
}

void fst_blend_codec(fst_codec *codec, fst_blend *blend) {
  FST_CODEC_ARRAY(codec, blend->losses, FST_FORECAST);
  if (codec->version >= 2) {
    FST_CODEC(codec, blend->losses[FST_FORECAST]);
    FST_CODEC(codec, blend->violations);
  } else {
    blend->losses[FST_FORECAST] = blend->losses[FST_BOOST];
    blend->violations = 100;
  }
  fst_codec_require(codec,
                    blend->violations >= 0 && isfinite(blend->violations));
  for (size_t i = 0; i < FST_CANDIDATES; i++)
    fst_codec_require(codec, isfinite(blend->losses[i]));
  reweigh(blend);
}
