/* The log odds are averaged, with weights that fall exponentially with each
 * candidate's recent squared errors. */
#include "core/learn/ensemble/blend.h"

#include "core/learn/ensemble/odds.h"

/* A candidate's weight falls by the factor e for each 1 / KEENNESS of loss. */
#define KEENNESS 2.5

/* How far back the losses reach, in independent examples. */
#define LOSS_MEMORY 30.0

static void reweigh(fst_blend *blend) {
  size_t first = blend->persistence ? 0 : FST_PERSISTENCE + 1;
  double total = 0;
  double least = INFINITY;
  for (size_t i = first; i < FST_CANDIDATES; i++)
    least = fmin(least, blend->losses[i]);
  for (size_t i = first; i < FST_CANDIDATES; i++)
    total += blend->weights[i] = exp(KEENNESS * (least - blend->losses[i]));
  for (size_t i = first; i < FST_CANDIDATES; i++)
    blend->weights[i] /= total;
}

fst_blend fst_blend_start(bool persistence) {
  fst_blend blend = {.persistence = persistence};
  reweigh(&blend);
  return blend;
}

double fst_blend_probability(const fst_blend *blend, const fst_votes *votes) {
  double sum = 0;
  for (size_t i = 0; i < FST_CANDIDATES; i++)
    sum += blend->weights[i] * votes->log_odds[i];
  return fst_probability(sum);
}

void fst_blend_learn(fst_blend *blend, const fst_votes *votes, bool label,
                     double weight) {
  weight = fmin(weight, 1);
  for (size_t i = 0; i < FST_CANDIDATES; i++) {
    double miss = label - fst_probability(votes->log_odds[i]);
    blend->losses[i] += weight * (miss * miss - blend->losses[i] / LOSS_MEMORY);
  }
  reweigh(blend);
}

void fst_blend_codec(fst_codec *codec, fst_blend *blend) {
  FST_CODEC_ARRAY(codec, blend->losses, FST_CANDIDATES);
  for (size_t i = 0; i < FST_CANDIDATES; i++)
    fst_codec_require(codec, isfinite(blend->losses[i]));
  reweigh(blend);
}
