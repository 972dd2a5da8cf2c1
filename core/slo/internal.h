/* The inside of an fst_slo, for the files of this folder alone. */
#pragma once

#include "core/slo/learner.h"
#include "core/slo/percentile.h"
#include "core/slo/slo.h"
#include "core/slo/subjects.h"

struct fst_slo {
  const fst_fleet_config *fleet;
  const fst_slo_config *config;
  int64_t horizon; /* in steps */
  double sign;     /* -1 if the limit is a minimum, and otherwise 1 */
  fst_labeller *labeller;
  fst_slo_watcher watcher;

  fst_learner learner;
  fst_percentile percentile;
  fst_subject whole; /* under Scope "fleet" */
  fst_roll roll;
  bool has_reported; /* any subject, the SLO metric */

  /* Room for one step's work. */
  fst_example *example;
  fst_outlook *outlooks;
  size_t outlook_capacity;
};

/* NaN while a percentile has too few values. */
double fst_slo_limit(const fst_slo *slo);
