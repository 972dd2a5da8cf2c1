/* What is known about one series, and how strongly that points to a cause.
 * The live tracker and the comparison of two windows both arrive at this. */
#pragma once

#include "core/base/stats.h"

#include <stdbool.h>
#include <stdint.h>

/* From this score on, a series stands out from its noise. */
#define FST_NOTABLE_SCORE 3.0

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

typedef struct {
  double score;
  double usual;
  double now;      /* NaN: it went silent */
  double discount; /* the part of its score that it lost as a likely echo */
} fst_judgement;

/* A likely echo ranks lower, but it still stands out. */
static inline bool fst_is_notable(const fst_judgement *verdict) {
  return verdict->score >= FST_NOTABLE_SCORE * (1 - verdict->discount);
}

static inline fst_moments fst_moments_of(const double *values, size_t count) {
  fst_moments moments = {0};
  for (size_t i = 0; i < count; i++)
    fst_moments_add(&moments, values[i]);
  return moments;
}

static inline bool fst_departs(double value, double mean, double deviation) {
  /* Rounding, and a constant's jitter, are no departure. */
  double variance = deviation * deviation + 1e-4 * mean * mean;
  return (value - mean) * (value - mean) >
         FST_DEPARTURE * FST_DEPARTURE * variance;
}

/* Judges a series by itself. The score is roughly the shift in units of the
 * usual deviation, from 0 to about 100. */
fst_judgement fst_evidence_judge(const fst_evidence *evidence);
