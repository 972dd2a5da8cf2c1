/* How strongly one series points to a cause. */
#pragma once

#include "core/baseline/evidence.h"

/* From this score on, a series stands out from its noise. */
#define FST_NOTABLE_SCORE 3.0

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

/* Judges a series by itself. The score is roughly the shift in units of the
 * usual deviation, from 0 to about 100. */
fst_judgement fst_evidence_judge(const fst_evidence *evidence);
