/* Descriptive statistics. No function here accepts NaN among its values. */
#pragma once

#include <math.h>
#include <stddef.h>

/* Welford's running mean and variance. Start it at zero. */
typedef struct {
  double count;
  double mean;
  double squares; /* the sum of squared distances from the mean */
} fst_moments;

static inline void fst_moments_add(fst_moments *moments, double value) {
  double distance = value - moments->mean;
  moments->mean += distance / ++moments->count;
  moments->squares += distance * (value - moments->mean);
}

void fst_moments_merge(fst_moments *moments, const fst_moments *other);

/* The population's deviation (divided by n); NaN without values. */
static inline double fst_moments_deviation(const fst_moments *moments) {
  return moments->count > 0 ? sqrt(moments->squares / moments->count) : NAN;
}

void fst_sort(double *values, size_t count);

/* The quantile `share` (0 to 1), interpolated; NaN without values. */
double fst_quantile_of_sorted(const double *values, size_t count, double share);

/* The same in linear time, for values in any order. Reorders them. */
double fst_quantile(double *values, size_t count, double share);

/* The pairs i < j with values[i] > values[j]; a tie counts one half. Few
 * mean a rising sequence. */
double fst_reverse_arrangements(const double *values, size_t count);
