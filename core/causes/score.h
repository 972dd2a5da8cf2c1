/* How strongly one series, taken alone, points to a cause. */
#pragma once

#include "core/baseline/evidence.h"

/* From this score on, a series stands out from its noise. */
#define FST_NOTABLE_SCORE 3.0

typedef struct {
  double score;    /* its place in the ranking */
  double strength; /* the same, before it was marked down as an echo */
  double usual;
  double now; /* NaN: it went silent */
} fst_judgement;

/* The score is roughly the shift in units of the usual deviation, from 0 to
 * about 100. That deviation is at least the share `floor` of the level. */
fst_judgement fst_score(const fst_evidence *evidence, double floor);

/* From 1 if a single step makes its shift, to 0 if three or more do. */
double fst_spikiness(const fst_evidence *evidence);
