#include "core/forecast/forecaster.h"

#include "core/base/array.h"

#include <stdlib.h>

struct fst_forecaster {
  fst_time step, horizon;
  double count, value, fast, slow;
};

fst_forecaster *fst_forecaster_new(fst_time step, fst_time horizon) {
  fst_forecaster *forecaster = FST_ARRAY(fst_forecaster, 1);
  if (forecaster)
    *forecaster = (fst_forecaster){.step = step, .horizon = horizon};
  return forecaster;
}

void fst_forecaster_free(fst_forecaster *forecaster) { free(forecaster); }

/* Brown's double exponential smoothing. */
#define PULL 0.05

int fst_forecaster_add(fst_forecaster *forecaster, fst_time time,
                       double value) {
  (void)time;
  double pull = forecaster->count++ ? PULL : 1;
  forecaster->value = value;
  forecaster->fast += pull * (value - forecaster->fast);
  forecaster->slow += pull * (forecaster->fast - forecaster->slow);
  return 0;
}

fst_forecast fst_forecaster_look(const fst_forecaster *forecaster,
                                 double limit) {
  double rise = (forecaster->fast - forecaster->slow) * PULL / (1 - PULL) /
                fst_seconds(forecaster->step);
  double room = limit - forecaster->value;
  double eta = room < 0 ? 0 : rise > 0 ? room / rise : NAN;
  return (fst_forecast){.probability = eta <= fst_seconds(forecaster->horizon),
                        .eta = {eta, eta / 2, eta * 2},
                        .rise = rise};
}

void fst_forecaster_codec(fst_forecaster *forecaster, fst_codec *codec) {
  FST_CODEC(codec, forecaster->count);
  FST_CODEC(codec, forecaster->value);
  FST_CODEC(codec, forecaster->fast);
  FST_CODEC(codec, forecaster->slow);
}
