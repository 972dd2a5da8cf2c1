/* What a fleet's SLOs may ask for, before templates have become SLOs: in a
 * template's patterns, $1 stands for any text. */
#pragma once

#include "core/config/config.h"

typedef struct {
  const fst_fleet_config *config;
  fst_patterns *metrics; /* by SLO: its Metric, Bad, Good and Total */
  fst_patterns hosts;    /* of all the SLOs */
} fst_slo_patterns;

/* Release it also after a failure. */
int fst_slo_patterns_init(fst_slo_patterns *patterns,
                          const fst_fleet_config *config);
void fst_slo_patterns_release(fst_slo_patterns *patterns);

/* Whether an SLO takes the name, and does not also take `unless`, which may be
 * NULL. */
bool fst_slo_patterns_take(const fst_slo_patterns *patterns, const char *name,
                           const char *unless);

/* A bit for each ratio that the metric is part of. Ratios may share a bit. */
uint64_t fst_slo_patterns_ratios(const fst_slo_patterns *patterns,
                                 const char *metric);
