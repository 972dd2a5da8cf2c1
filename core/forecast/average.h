/* The step of a moving average. */
#pragma once

#include <math.h>

/* Moves `average` the share `pull` of the way to `value`. It arrives in the
 * end, or a metric that stays at 0 would leave slow subnormal numbers. */
static inline float fst_approach(float average, float value, float pull) {
  float gap = value - average;
  return fabsf(gap) < 1e-30F ? value : average + pull * gap;
}
