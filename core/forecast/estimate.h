/* Numbers that are known only roughly. */
#pragma once

#include <math.h>

/* An estimate, and the range meant to hold 8 outcomes of 10. */
typedef struct {
  double expected, low, high;
} fst_estimate;

#define FST_NO_ESTIMATE ((fst_estimate){NAN, NAN, NAN})

/* The chance that a normal value is more than `deviations` above its mean. */
static inline double fst_normal_tail(double deviations) {
  return erfc(deviations / M_SQRT2) / 2;
}
