/* What the baseline knows about one series. */
#pragma once

#include "core/base/stats.h"

#include <stdbool.h>
#include <stdint.h>

/* A deviation is taken to be at least this share of the level, or the steadiest
 * series would win on any change. */
#define FST_LEVEL_FLOOR 0.02

typedef struct {
  uint32_t metric;
  fst_moments usual;  /* no values: the series has no past */
  fst_moments recent; /* since it left its band, or since the trouble began */
  double now;         /* the recent mean, or where a trend has got to */
  double low, high;   /* levels that did no harm before */
  double tail;        /* the height of its recent harmless spikes */
  double lasted;      /* steps since it left its band, or 0 */
  double centre;      /* steps since the middle of its shift, by weight */
  double trouble;     /* steps of its host's present trouble, or 0 */
  double gap;         /* steps in a row without a value, now or in trouble */
  double usual_gap;   /* the most that did no harm */
} fst_evidence;
