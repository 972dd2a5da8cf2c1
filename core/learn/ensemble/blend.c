#include "core/learn/ensemble/blend.h"

#include "core/learn/ensemble/odds.h"

static void reweigh(fst_blend *blend) {
  double total = 0;
  double least = INFINITY;
  for (size_t i = 0; i < FST_CANDIDATES; i++)
    if (blend->prior[i] > 0)
      least = fmin(least, blend->losses[i]);
  for (size_t i = 0; i < FST_CANDIDATES; i++)
    total += blend->weights[i] =
        blend->prior[i] * exp(fmin(0, least - blend->losses[i]));
  for (size_t i = 0; i < FST_CANDIDATES; i++)
    blend->weights[i] /= total;
}

fst_blend fst_blend_start(bool persistence) {
  fst_blend blend = {.prior = {persistence, 1, 1, 1}};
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
  for (size_t i = 0; i < FST_CANDIDATES; i++) {
    double miss = label - fst_probability(votes->log_odds[i]);
    blend->losses[i] += weight * (miss * miss - blend->losses[i] / 100);
  }
  reweigh(blend);
}

void fst_blend_codec(fst_codec *codec, fst_blend *blend) {
  FST_CODEC_ARRAY(codec, blend->losses, FST_CANDIDATES);
  for (size_t i = 0; i < FST_CANDIDATES; i++)
    fst_codec_require(codec, isfinite(blend->losses[i]));
  reweigh(blend);
}
