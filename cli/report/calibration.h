/* Sets each probability against what followed it within the horizon. */
#pragma once

#include "core/slo/slo.h"

enum { REPORT_BINS = 10 };

/* Start it at zero, with `horizon`. */
typedef struct {
  fst_time horizon;
  struct {
    double steps, probabilities, violations;
  } bins[REPORT_BINS];
  double squared_errors;
} report_calibration;

typedef struct {
  fst_time time;
  double probability;
} report_forecast;

/* The forecasts of the fleet or of one host that await their outcomes. Start it
 * at zero. */
typedef struct {
  report_forecast *items;
  size_t first, end, capacity;
  fst_time judged_before, violated_before; /* just after the last such step */
} report_forecasts;

void report_forecasts_release(report_forecasts *forecasts);

/* Takes one subject's steps in rising order. Returns 0 or -ENOMEM. */
int report_calibration_step(report_calibration *calibration,
                            report_forecasts *forecasts, report_forecast now,
                            fst_verdict verdict);

/* Adds "calibration" to the open object. */
void report_calibration_describe(const report_calibration *calibration,
                                 fst_json *json);
