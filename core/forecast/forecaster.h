/* Where one series is heading, from its own past alone: a steady rise over any
 * span, what followed this time of day on earlier days, and its resets. Larger
 * values are worse, so negate a series that has a minimum, and its limit. */
#pragma once

#include "core/codec/codec.h"
#include "core/forecast/estimate.h"

/* What is not known is NaN. */
typedef struct {
  double probability; /* that the limit is passed within the horizon */
  /* Seconds until it is, also beyond the horizon. 0 if it is passed now; NaN
   * if the series is not heading there. */
  fst_estimate eta;
  double rise;       /* a second, on the way there */
  fst_estimate peak; /* within the horizon, on that way */
} fst_forecast;

/* That of a series that is heading nowhere. */
extern const fst_forecast fst_no_forecast;

/* What followed this time of day within the horizon, on the last 7 days. */
typedef struct {
  size_t days;     /* that are known; without any, the rest is NaN */
  float expected;  /* the median peak, if each day had begun at today's level */
  float spread;    /* of those peaks */
  float mean_peak; /* as they were */
  float mean_shift;           /* by which today is higher */
  float yesterday, last_week; /* their peaks; NaN if not known */
} fst_usual;

typedef struct fst_forecaster fst_forecaster;

/* It grows to about 7 kB in its first week. NULL: no memory. */
fst_forecaster *fst_forecaster_new(fst_time step, fst_time horizon);
void fst_forecaster_free(fst_forecaster *forecaster);

/* Takes the value of the step that starts at `time`. Steps may be left out,
 * and the clock may be set back. Returns 0 or -ENOMEM. */
int fst_forecaster_add(fst_forecaster *forecaster, fst_time time, double value);

/* As of the last value. Cheap enough for every step. */
fst_forecast fst_forecaster_look(const fst_forecaster *forecaster,
                                 double limit);

/* Accepts NULL, which knows no day. */
const fst_usual *fst_forecaster_usual(const fst_forecaster *forecaster);

/* Loading needs a new forecaster of the same step; the horizon may differ. */
void fst_forecaster_codec(fst_forecaster *forecaster, fst_codec *codec);
