/* What the baseline knows about one series. */
#pragma once

#include "core/base/stats.h"

#include <stdbool.h>
#include <stdint.h>

/* A value further than this many deviations from its mean has departed. */
#define FST_DEPARTURE 2.5

/* A deviation is taken to be at least this share of the level, or the steadiest
 * series would win on any change. */
#define FST_LEVEL_FLOOR 0.02

typedef struct {
  uint32_t metric;
  fst_moments usual;  /* no values: the series has no past */
  fst_moments recent; /* no values: it said nothing */
  double now;         /* the recent level, as people are told it */
  double low, high;   /* levels that did no harm before; NaN if unknown */
  double lasted;      /* steps since it departed from the usual, or 0 */
  double steps;       /* of the incident; 0 if it has no known start */
  double gap;         /* the most recent steps in a row without a value */
  double usual_gap;   /* the same among the usual steps */
  double statistic;   /* the score, under one of the paper's methods */
} fst_evidence;

static inline bool fst_departs(double value, double mean, double deviation) {
  /* Rounding, and a constant's jitter, are no departure. */
  double variance = deviation * deviation + 1e-4 * mean * mean;
  return (value - mean) * (value - mean) >
         FST_DEPARTURE * FST_DEPARTURE * variance;
}
