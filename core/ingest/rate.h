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

double fst_counter_rate(const fst_counter_change *change);

/* The change a second, or NaN if the counter was reset or the rate is outside
 * the type's bounds. Not for gauges. */
static inline double fst_rate(const fst_series_type *type,
                              const fst_counter_change *change) {
  double rate;
  if (type->kind == FST_DERIVE)
    rate = (int64_t)(change->now.counter - change->before.counter) /
           change->seconds;
  else if (type->kind == FST_COUNTER)
    rate = fst_counter_rate(change);
  else
    rate = change->now.counter / change->seconds;
  return rate < type->min || rate > type->max ? NAN : rate;
}
