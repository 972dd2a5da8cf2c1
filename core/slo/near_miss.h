/* What can be learned before the first violation, if the SLO metric has come
 * close: the chance of passing a nearer limit, and how seldom that goes on to
 * the real one. */
#pragma once

#include "core/slo/training_set.h"

typedef struct {
  float limit;  /* the nearer one; NaN if the metric never came close */
  double share; /* of the outcomes beyond it, those expected to violate */
} fst_near_miss;

/* No outcome of the history may be above `limit`. Returns 0 or -ENOMEM. */
int fst_near_miss_find(const fst_training_set *history, float limit,
                       fst_near_miss *found);
