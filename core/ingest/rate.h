/* Counters become rates. */
#pragma once

#include "core/ingest/batch.h"

/* Over a longer gap a counter may have wrapped or been reset unseen. */
enum { FST_LONGEST_RATE_INTERVALS = 20 };

typedef struct {
  fst_value before;
  fst_value now;
  double seconds;      /* between them; above 0 */
  double earlier_rate; /* or NaN */
} fst_counter_change;

/* The change a second, or NaN if the counter was reset or the rate is outside
 * the type's bounds. Not for gauges. */
double fst_rate(const fst_series_type *type, const fst_counter_change *change);
