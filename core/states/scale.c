#include "core/states/scale.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/learn/cluster/sampling.h"

#include <float.h>

static double span(const fst_scale *scale, double tail) {
  return fst_quantile_of_sorted(scale->sorted, scale->count, 1 - tail) -
         fst_quantile_of_sorted(scale->sorted, scale->count, tail);
}

void fst_scale_fit(fst_scale *scale, const float *values, size_t count,
                   double least_unit, double *scratch) {
  size_t known = 0;
  double low = INFINITY, high = -INFINITY;
  for (size_t i = 0; i < count; i++)
    if (!isnan(values[i])) {
      scratch[known++] = values[i];
      low = FST_MIN(low, values[i]);
      high = FST_MAX(high, values[i]);
    }
  fst_random random = {0};
  scale->count = FST_MIN(known, (size_t)FST_SCALE_SAMPLE);
  for (size_t i = 0; i < scale->count; i++)
    scale->sorted[i] =
        scratch[fst_sample_part(&random, i, scale->count, known)];
  fst_sort(scale->sorted, scale->count);
  scale->centre = fst_quantile_of_sorted(scale->sorted, scale->count, 0.5);
  /* The quartiles of a column that mostly rests at one value say nothing. */
  double unit = fmax(span(scale, 0.25) / 1.35, span(scale, 0.005) / 20);
  unit = fmax(unit > 0 ? unit : (high - low) / 20, least_unit);
  scale->unit = fmax(unit, FLT_MIN);
}

float fst_scale_squash(const fst_scale *scale, float value) {
  double distance = (value - scale->centre) / scale->unit;
  /* The inverse hyperbolic sine, without libm's slow care for tiny values. */
  double size = fabs(distance) > 1e4 ? 1e4 : fabs(distance);
  return copysignf(logf(size + sqrt(size * size + 1)), distance);
}

static size_t count_below(const fst_scale *scale, double value) {
  const double *first = scale->sorted;
  for (size_t left = scale->count; left > 1; left -= left / 2)
    first += first[left / 2] < value ? left / 2 : 0;
  return first - scale->sorted + (*first < value);
}

float fst_scale_rank(const fst_scale *scale, float value) {
  if (isnan(value))
    return 0;
  size_t below = count_below(scale, value), up_to = below;
  if (below < scale->count && scale->sorted[below] == value)
    up_to = count_below(scale, nextafterf(value, INFINITY));
  return (float)(below + up_to) / (2 * scale->count) - 0.5F;
}
