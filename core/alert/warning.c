/* Algorithm 1 of Correa and Cerqueira, "Statistical Approaches to Predicting
 * and Diagnosing Performance Problems in Component-Based Distributed Systems".
 *
 * Departures: a tie counts as half a reverse arrangement, so that a flat
 * sequence is no trend; the weights fall geometrically; a falling trend ends
 * the warning only below the lower threshold, or a load that hovers at the
 * limit would make it flap; and under a long horizon the calm must last. */
#include "core/alert/warning.h"

#include "core/base/array.h"
#include "core/base/stats.h"

#include <string.h>

enum {
  MOST_PAIRS = FST_MOST_WARNING_LENGTH * (FST_MOST_WARNING_LENGTH - 1) / 2
};

/* The most arrangements that a two-sided test takes for a rise, or -1. */
static double critical_arrangements(size_t length, double alpha) {
  /* In a random order, the nth value is below 0 to n - 1 earlier ones, each as
   * likely. */
  double chances[MOST_PAIRS + 1] = {1};
  size_t pairs = length * (length - 1) / 2;
  for (size_t n = 2; n <= length; n++)
    for (size_t count = pairs + 1; count--;) {
      double sum = 0;
      for (size_t added = 0; added < n && added <= count; added++)
        sum += chances[count - added];
      chances[count] = sum / n;
    }
  size_t inside = 0;
  double tail = chances[0];
  while (tail <= alpha / 2 && 2 * inside + 1 < pairs)
    tail += chances[++inside];
  return inside - 1.0;
}

fst_warning_rules fst_warning_rules_for(const fst_tuning *tuning,
                                        size_t horizon) {
  size_t length = tuning->warning_length;
  double rising = critical_arrangements(length, tuning->warning_alpha);
  return (fst_warning_rules){.tuning = tuning,
                             .rising = rising,
                             .falling = length * (length - 1) / 2.0 - rising,
                             .hold = tuning->warning_hold *
                                     FST_MAX(horizon / 6, 1)};
}

static void remember(fst_warning *warning, size_t length, double probability) {
  size_t kept = FST_MIN(warning->count, length - 1);
  memmove(warning->recent, warning->recent + warning->count - kept,
          kept * sizeof *warning->recent);
  warning->recent[kept] = lrint(probability * UINT16_MAX);
  warning->count = kept + 1;
}

double fst_warning_step(fst_warning *warning, const fst_warning_rules *rules,
                        double probability) {
  const fst_tuning *tuning = rules->tuning;
  remember(warning, tuning->warning_length, probability);
  double recent[FST_MOST_WARNING_LENGTH] = {0};
  double sum = 0;
  double weight = 0;
  for (size_t i = 0; i < warning->count; i++) {
    recent[i] = (double)warning->recent[i] / UINT16_MAX;
    sum = sum * tuning->warning_decay + recent[i];
    weight = weight * tuning->warning_decay + 1;
  }
  double smoothed = sum / weight;

  /* The test is the dear part, and a quiet host has no need of it. */
  double arrangements = NAN;
  if (warning->count == tuning->warning_length &&
      (warning->on || probability >= tuning->warning_trend))
    arrangements = fst_reverse_arrangements(recent, warning->count);

  if (smoothed >= tuning->warning_upper ||
      (probability >= tuning->warning_trend && arrangements <= rules->rising)) {
    warning->on = true;
    warning->calm = 0;
  } else if (smoothed <= tuning->warning_lower ||
             (probability <= tuning->warning_lower &&
              arrangements >= rules->falling)) {
    warning->on = warning->on && ++warning->calm < rules->hold;
  } else {
    warning->calm = 0;
  }
  return smoothed;
}

void fst_warning_codec(fst_warning *warning, fst_codec *codec) {
  FST_CODEC(codec, warning->count);
  if (!fst_codec_require(codec, warning->count <= FST_MOST_WARNING_LENGTH))
    return;
  FST_CODEC_ARRAY(codec, warning->recent, warning->count);
  fst_codec_bool(codec, &warning->on);
  FST_CODEC(codec, warning->calm);
}
