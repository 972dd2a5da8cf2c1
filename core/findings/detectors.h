/* The detectors, a file for each kind. They claim findings in the ledger. */
#pragma once

#include "core/findings/ledger.h"
#include "core/findings/tracks.h"
#include "core/roles/roles.h"

/* What they see at the end of a tick. */
typedef struct {
  const fst_findings_config *config;
  const fst_frame *frame;
  const fst_role_list *roles;
  fst_tracks *tracks;
  fst_ledger *ledger;
  fst_time now, tick;
} fst_view;

/* Whether a period of this length has ended since `before`. */
static inline bool fst_period_ended(fst_time before, fst_time now,
                                    fst_time period) {
  return before / period != now / period;
}

/* Each tick, for one host, while its tracks hold the tick's values and its
 * `heard` is still the tick before. The bar is `strictness` times as high.
 * Returns 1 if a finding opened. */
int fst_detect_unusual(const fst_view *view, size_t index, double strictness);

/* The gauges of the last frame. Start it at zero. */
typedef struct {
  fst_gauge *items; /* by its metrics */
  size_t capacity;
  uint64_t layout;
  size_t forecasters;
  float bar; /* the urgency that earns a forecaster */
} fst_gauges;

/* At the end of each fst_resource_period. */
int fst_detect_filling(const fst_view *view, fst_gauges *gauges);

/* Each hour: takes forecasters from those that need them least. */
int fst_share_forecasters(fst_tracks *tracks, fst_gauges *gauges);

/* Each hour. `block_ended`: so has a block of the levels. */
int fst_detect_growing(const fst_view *view, bool block_ended);

/* Each hour. */
int fst_detect_odd(const fst_view *view);

/* Each step. */
int fst_detect_silent(const fst_view *view);

/* For the findings' texts. */

/* From 1 for the best known metric down to 0, to choose which to name. */
static inline float fst_familiarity(const fst_familiar *metric) {
  return metric->words ? fmaxf(1 - (float)metric->rank / 60, 0) : 0;
}

/* "disk writes", or else a short form of its name. */
const char *fst_metric_label(const fst_tracks *tracks, uint32_t metric);
bool fst_label_is_plural(const fst_tracks *tracks, uint32_t metric);

/* The disk or other instance that weighs most in a host's value, or "". */
const char *fst_view_instance(const fst_view *view, size_t host,
                              const char *metric);

/* "1.7x", "12x", "0.25x" */
fst_word fst_ratio_text(double ratio);

/* "05:30 UTC" on the day of `now`, "Tuesday 14:10 UTC" in the days before, and
 * then the date. */
fst_word fst_moment_text(fst_time time, fst_time now);

/* "web hosts" */
fst_word fst_peers_text(const fst_role *role);
