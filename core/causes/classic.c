/* Correa and Cerqueira, section III-C. Departures: z loses its sign;
 * chi-squared's class is the window, and its levels are quantiles of both
 * windows together; reverse arrangements are standardised, so that series with
 * gaps compare, and are tested by the normal approximation. */
#include "core/causes/classic.h"

#include "core/base/array.h"

#include <string.h>

/* Counting arrangements is quadratic, so a longer sample is thinned. */
enum { MOST_BINS = 16, MOST_ARRANGED = 500 };

fst_moments fst_moments_of(const double *values, size_t count) {
  fst_moments moments = {0};
  for (size_t i = 0; i < count; i++)
    fst_moments_add(&moments, values[i]);
  return moments;
}

static double squared_error(const fst_moments *sample) {
  return sample->count > 1
             ? sample->squares / (sample->count - 1) / sample->count
             : 0;
}

double fst_z_score(const fst_two_samples *samples) {
  fst_moments usual =
      fst_moments_of(samples->reference, samples->reference_count);
  fst_moments recent = fst_moments_of(samples->warning, samples->warning_count);
  double shift = fabs(recent.mean - usual.mean);
  double error = sqrt(squared_error(&usual) + squared_error(&recent));
  /* One constant against another would be infinite. */
  return shift > 0 ? fmin(shift / error, 1e9) : 0;
}

static void count_levels(const double *values, size_t count,
                         const double *edges, size_t edge_count,
                         double *counts) {
  for (size_t i = 0; i < count; i++) {
    size_t bin = 0;
    while (bin < edge_count && values[i] > edges[bin])
      bin++;
    counts[bin]++;
  }
}

double fst_chi_squared(const fst_two_samples *samples, size_t bins,
                       double *scratch) {
  const size_t sizes[2] = {samples->reference_count, samples->warning_count};
  size_t total = sizes[0] + sizes[1];
  memcpy(scratch, samples->reference, sizes[0] * sizeof *scratch);
  memcpy(scratch + sizes[0], samples->warning, sizes[1] * sizeof *scratch);
  fst_sort(scratch, total);
  double edges[MOST_BINS] = {0};
  for (size_t i = 1; i < bins; i++) {
    double edge = fst_quantile_of_sorted(scratch, total, (double)i / bins);
    /* An edge at the maximum would part nothing from a saturated series. */
    edges[i - 1] =
        edge < scratch[total - 1] ? edge : nextafter(edge, -INFINITY);
  }

  double counts[2][MOST_BINS] = {0};
  count_levels(samples->reference, sizes[0], edges, bins - 1, counts[0]);
  count_levels(samples->warning, sizes[1], edges, bins - 1, counts[1]);
  double statistic = 0;
  for (size_t bin = 0; bin < bins; bin++) {
    for (size_t window = 0; window < 2; window++) {
      double expected =
          (counts[0][bin] + counts[1][bin]) * sizes[window] / total;
      double excess = counts[window][bin] - expected;
      statistic += expected > 0 ? excess * excess / expected : 0;
    }
  }
  return statistic;
}

/* Above 0 for a rising sequence; a standard normal one under no trend. */
static double trend(const double *values, size_t count) {
  double thinned[MOST_ARRANGED];
  size_t kept = FST_MIN(count, MOST_ARRANGED);
  if (kept < 2)
    return 0;
  for (size_t i = 0; i < kept; i++)
    thinned[i] = values[i * count / kept];
  double pairs = kept * (kept - 1.0) / 2;
  return (pairs / 2 - fst_reverse_arrangements(thinned, kept)) /
         sqrt(pairs * (2.0 * kept + 5) / 36);
}

static bool significant(double deviate, double alpha) {
  return erfc(fabs(deviate) / M_SQRT2) <= alpha;
}

double fst_rising_score(const fst_two_samples *samples, double alpha) {
  double rise = trend(samples->warning, samples->warning_count);
  if (rise <= 0 || !significant(rise, alpha) ||
      significant(trend(samples->reference, samples->reference_count), alpha))
    return 0;
  return rise;
}
