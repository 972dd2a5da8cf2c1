/* The SLO metric's own present and past, as inputs of a forecast. */
#pragma once

#include "core/forecast/peak_model.h"
#include "core/slo/seasons.h"

enum { FST_TARGET_SPANS = 4, FST_TARGET_INPUTS = 27 };

/* Start it at zero. */
typedef struct {
  float count; /* of values so far; stops rising at 2^24 */
  float last, previous;
  /* In a float, the slowest would stall under a horizon of weeks. */
  double levels[FST_TARGET_SPANS];
  double rates[FST_TARGET_SPANS]; /* of violations */
  float spread, peak, slow_peak, trough;
  float since_violation, since_met, since_value; /* in steps */
  fst_seasons seasons;
} fst_target_features;

/* One step. Values and limits are signed so that larger is worse. */
typedef struct {
  fst_time time, step;
  int64_t horizon; /* in steps */
  double value;    /* NaN if unknown */
  double limit;    /* likewise */
  bool judged, violated;
  bool held; /* the value is no new sample */
} fst_target_features_point;

/* Takes the step in, and writes FST_TARGET_INPUTS inputs. */
void fst_target_features_step(fst_target_features *features,
                              const fst_target_features_point *point,
                              float *inputs);

/* What the forecast takes from those inputs. */
fst_peak_facts fst_target_features_facts(const float *inputs);

/* The same from its long-run level alone: for Horizon 0, or a long silence. */
fst_peak_facts
fst_target_features_background(const fst_target_features *features);

void fst_target_features_codec(fst_target_features *features, fst_codec *codec);
