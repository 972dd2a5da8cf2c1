/* Two views of a column that outliers cannot stretch. */
#pragma once

#include <stddef.h>

#define FST_SCALE_SAMPLE 512

typedef struct {
  double centre;
  double unit; /* above 0 */
  size_t count;
  double sorted[FST_SCALE_SAMPLE];
} fst_scale;

/* Fits the known ones of `values`, of which there is at least one. `scratch`
 * has room for them all. The unit is at least `least_unit`. */
void fst_scale_fit(fst_scale *scale, const float *values, size_t count,
                   double least_unit, double *scratch);

/* Linear within a unit of the centre and logarithmic far from it, so gaps
 * between groups stay and tails shrink. NaN stays NaN. */
float fst_scale_squash(const fst_scale *scale, float value);

/* The value's rank, from -0.5 to 0.5; 0 for NaN. */
float fst_scale_rank(const fst_scale *scale, float value);
