/* The trouble that is to be explained: which metric suffered, how much, and
 * since when. */
#pragma once

#include "core/causes/ranking.h"

typedef enum { FST_USE_CAUSE, FST_USE_SYMPTOM, FST_USE_NONE } fst_metric_use;

typedef struct {
  const fst_causes *causes;
  const fst_frame *frame;
  int host;      /* the only one that is asked about, or -1 */
  uint8_t *uses; /* an fst_metric_use for each metric */
  int metric;    /* the SLO's that moved most; -1 if none moved */
  double shift;  /* by so much, on the host where it moved most */
  double steps;  /* since its onset, or 0 if that is not known */
} fst_symptom;

int fst_symptom_find(fst_symptom *symptom, const fst_causes *causes,
                     const fst_frame *frame, int host);
void fst_symptom_release(fst_symptom *symptom);

/* Whether the trouble is measured on this host. */
bool fst_symptom_is_on(const fst_symptom *symptom, size_t host);

/* How far a host's own series of that metric moved, as a share of the
 * symptom's shift. NaN if it has none that could tell. */
double fst_symptom_share(const fst_symptom *symptom, size_t host);

/* From 1 for a change, or a silence, that came with the trouble, down for an
 * older one. */
double fst_symptom_timeliness(const fst_symptom *symptom, const fst_evidence *e,
                              bool silent);

/* Scores a series in the light of the symptom. */
fst_judgement fst_symptom_score(const fst_symptom *symptom,
                                fst_evidence evidence);
