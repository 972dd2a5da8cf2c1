/* Where one series is heading, from its own past alone: a steady rise over any
 * span, what followed this time of day on earlier days, and its resets. Larger
 * values are worse, so negate a series that has a minimum, and its limit. */
#pragma once

#include "core/codec/codec.h"

#include <math.h>

/* An estimate, and the range meant to hold 8 outcomes of 10. */
typedef struct {
  double expected, low, high;
} fst_estimate;

#define FST_NO_ESTIMATE ((fst_estimate){NAN, NAN, NAN})

/* What is not known is NaN. */
typedef struct {
  double probability; /* that the limit is passed within the horizon */
  /* Seconds until it is, also beyond the horizon. 0 if it is passed now; NaN
   * if the series is not heading there. */
  fst_estimate eta;
  double rise; /* a second, on the way there */
} fst_forecast;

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

/* Loading needs a new forecaster of the same step; the horizon may differ. */
void fst_forecaster_codec(fst_forecaster *forecaster, fst_codec *codec);
