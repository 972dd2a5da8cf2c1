/* The SLO metric's own present and past, as inputs of a forecast. */
#pragma once

#include "core/codec/codec.h"
#include "core/slo/seasons.h"

enum { FST_COURSE_SPANS = 4, FST_COURSE_INPUTS = 27 };

/* Floats alone. Start it at zero. */
typedef struct {
  float count; /* of values so far; stops rising at 2^24 */
  float last, previous;
  float levels[FST_COURSE_SPANS];
  float rates[FST_COURSE_SPANS]; /* of violations */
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
} fst_target_features_point;

/* Takes the step in, and writes FST_COURSE_INPUTS inputs. */
void fst_target_features_step(fst_target_features *course,
                              const fst_target_features_point *point,
                              float *inputs);

void fst_target_features_codec(fst_target_features *course, fst_codec *codec);
