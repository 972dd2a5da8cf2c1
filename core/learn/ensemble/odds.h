/* Probabilities and their log odds. */
#pragma once

#include <math.h>

/* Nothing that is learned from a few thousand examples is surer than this. */
#define FST_MOST_LOG_ODDS 12.0

/* NaN counts as the least. */
static inline double fst_clamp_log_odds(double log_odds) {
  if (log_odds > FST_MOST_LOG_ODDS)
    return FST_MOST_LOG_ODDS;
  return log_odds > -FST_MOST_LOG_ODDS ? log_odds : -FST_MOST_LOG_ODDS;
}

static inline double fst_probability(double log_odds) {
  return 1 / (1 + exp(-fst_clamp_log_odds(log_odds)));
}

static inline double fst_log_odds(double probability) {
  return probability < 1
             ? fst_clamp_log_odds(log(probability / (1 - probability)))
             : FST_MOST_LOG_ODDS;
}
