/* Sets each probability against what followed it within the horizon. Of a long
 * horizon's steps only some are taken, evenly, so that memory is bounded. */
#pragma once

#include "core/slo/slo.h"

enum { FST_CALIBRATION_BINS = 10, FST_MOST_PENDING = 32 };

/* Start it at zero, with `horizon`. */
typedef struct {
  fst_time horizon;
  struct {
    double steps, probabilities, violations;
  } bins[FST_CALIBRATION_BINS];
  double squared_errors;
} fst_calibration;

/* The probabilities of the fleet or of one host that await their outcomes.
 * Start it at zero. */
typedef struct {
  fst_time times[FST_MOST_PENDING]; /* a ring */
  float probabilities[FST_MOST_PENDING];
  size_t first, end;
  fst_time judged_before, violated_before; /* just after the last such step */
} fst_pending_risks;

/* Takes one subject's step. `probability` may be NaN. */
void fst_calibration_step(fst_calibration *calibration,
                          fst_pending_risks *pending, fst_time time,
                          double probability, fst_verdict verdict);

/* Adds "calibration" to the open object. */
void fst_calibration_describe(const fst_calibration *calibration,
                              fst_json *json);

void fst_calibration_codec(fst_calibration *calibration, fst_codec *codec);
