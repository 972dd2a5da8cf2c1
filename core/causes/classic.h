/* The three rankings of Correa and Cerqueira, section III-C. */
#pragma once

#include "core/base/stats.h"

#include <stdbool.h>

/* One series in time order, without its unknown values. Neither is empty. */
typedef struct {
  const double *reference;
  size_t reference_count;
  const double *warning;
  size_t warning_count;
} fst_two_samples;

fst_moments fst_moments_of(const double *values, size_t count);

/* The size of Welch's statistic, so that a collapse counts like a rise. */
double fst_z_score(const fst_two_samples *samples);

/* Pearson's statistic of the window against the value's level, of which there
 * are `bins` (at most 16). `scratch` has room for both samples. */
double fst_chi_squared(const fst_two_samples *samples, size_t bins,
                       double *scratch);

/* By how many standard deviations the warning's reverse arrangements fall
 * short of chance; 0 unless it rises at the two-sided level `alpha` while the
 * reference has no trend. */
double fst_rising_score(const fst_two_samples *samples, double alpha);
