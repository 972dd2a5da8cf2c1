/* What an SLO judges: the fleet, or one of its hosts. */
#pragma once

#include "core/slo/example.h"
#include "core/slo/label.h"
#include "core/slo/target_features.h"

typedef struct {
  uint32_t hash;              /* of the host's name; 0 for the fleet */
  fst_example *waiting;       /* for their outcomes; oldest first */
  fst_forecaster *forecaster; /* NULL until its first value */
  fst_peak_record record;
  /* Of the violations that its trends alone announced: how many were to be
   * expected, and how many came. */
  float announced, came;
  fst_label_state label;
  fst_target_features features;
} fst_subject;

/* A NULL name is the fleet's. */
fst_subject fst_subject_start(const char *name);
void fst_subject_release(fst_subject *subject);

/* How far to believe its trends, from 0 to 1. */
double fst_subject_trust(const fst_subject *subject);

/* Learns from an example whose outcome is known. `weight` is the share of an
 * independent outcome that it is worth. */
void fst_subject_learn(fst_subject *subject, const fst_example *example,
                       bool violated, double weight);
