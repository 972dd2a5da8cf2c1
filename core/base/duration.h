/* Times and durations. */
#pragma once

#include "core/base/text.h"

#include <stdbool.h>
#include <stdint.h>

/* Milliseconds; as a moment, since the epoch. */
typedef int64_t fst_time;

#define FST_SECOND INT64_C(1000)
#define FST_MINUTE (60 * FST_SECOND)
#define FST_HOUR (60 * FST_MINUTE)
#define FST_DAY (24 * FST_HOUR)
#define FST_WEEK (7 * FST_DAY)

/* Moments lie in [0, FST_TIME_MAX], which ends in the year 2248. */
#define FST_TIME_MAX ((INT64_C(1) << 43) - 1)

static inline double fst_seconds(fst_time time) {
  return (double)time / FST_SECOND;
}

/* The start of the step that holds `time`. */
static inline fst_time fst_time_floor(fst_time time, fst_time step) {
  return time - time % step;
}

/* Reads "90", "1.5h" or "1h30m": units s, m, h, d, w; at most 100 years. */
bool fst_duration_parse(const char *text, fst_time *duration);

/* "45s", "5m", "1h30m": the two largest units, the second one rounded down. */
fst_word fst_duration_text(fst_time duration);

/* "2026-03-01 14:05:00 UTC" */
fst_word fst_time_text(fst_time time);

/* Seconds since the epoch, with a fraction only if there is one. */
fst_word fst_epoch_text(fst_time time);
