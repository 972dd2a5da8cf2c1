/* Reads what an SLO is about from a frame: a statistic of its metrics, or the
 * sums of its ratio. */
#pragma once

#include "core/roles/roles.h"

/* Whether a step has a value, and if not, why. */
typedef enum {
  FST_SAMPLED,   /* a new sample */
  FST_HELD,      /* the last sample, repeated */
  FST_IDLE,      /* a ratio without traffic: neither good nor bad */
  FST_RESET,     /* a ratio whose counters began again */
  FST_INVALID,   /* a ratio that cannot be one */
  FST_NO_VALUE,  /* the metric is not reported */
  FST_HOST_DOWN, /* nor is anything else, by this host */
} fst_presence;

typedef struct {
  fst_presence presence;
  double value;       /* NaN unless sampled or held */
  double part, total; /* of a ratio: the sums of Bad or Good, and of Total */
  size_t hosts;       /* that have a value */
  int metric;         /* the frame's, if the SLO takes exactly one; or -1 */
} fst_measurement;

typedef struct {
  uint32_t *items; /* indexes into the frame's metrics */
  size_t count;
  size_t capacity;
} fst_selection;

/* Set `config`, and `roles` if the SLO has a Role. Start the rest at zero. */
typedef struct {
  const fst_fleet_config *fleet;
  const fst_slo_config *config;
  const fst_role_list *roles;

  const fst_frame *frame;
  uint64_t layout, role_layout;
  fst_selection values; /* what Metric, Bad or Good selects */
  fst_selection totals;
  bool *covered; /* by host */
  size_t covered_capacity;
  bool paired;    /* a host has been seen with both sides of the ratio */
  bool has_part;  /* some host has Bad or Good in this frame */
  bool says_zero; /* Bad has been reported while there were no bad events */
  double *scratch;
  size_t scratch_capacity;
} fst_measurer;

void fst_measure_release(fst_measurer *measure);

/* The other functions are about the frame that was given last. */
int fst_measure_follow(fst_measurer *measure, const fst_frame *frame);

fst_measurement fst_measure_host(fst_measurer *measure, size_t host);

/* Over all the hosts that the SLO covers. */
fst_measurement fst_measure_fleet(fst_measurer *measure);

/* "Metric", "Bad", "Good" or "Total", if that option matches none of the
 * frame's metrics; otherwise NULL. */
const char *fst_measure_unmatched(const fst_measurer *measure,
                                  const fst_patterns **patterns);

typedef struct {
  char text[300];
} fst_quantity;

/* What the SLO is about, as it was written: its Metric, or "BAD over TOTAL". */
fst_quantity fst_quantity_of(const fst_slo_config *config);
