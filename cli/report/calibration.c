#include "cli/report/calibration.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void report_forecasts_release(report_forecasts *forecasts) {
  free(forecasts->items);
}

static void count(report_calibration *calibration, double probability,
                  bool violated) {
  size_t bin = fmin(fmax(probability, 0) * REPORT_BINS, REPORT_BINS - 1);
  calibration->bins[bin].steps++;
  calibration->bins[bin].probabilities += probability;
  calibration->bins[bin].violations += violated;
  calibration->squared_errors +=
      (probability - violated) * (probability - violated);
}

/* Counts the forecasts whose horizon ends by `time`, unless nothing in it was
 * judged. */
static void settle(report_calibration *calibration, report_forecasts *forecasts,
                   fst_time time) {
  for (; forecasts->first < forecasts->end; forecasts->first++) {
    report_forecast oldest = forecasts->items[forecasts->first];
    if (oldest.time + calibration->horizon > time)
      break;
    fst_time begins = oldest.time + (calibration->horizon > 0);
    if (forecasts->judged_before > begins)
      count(calibration, oldest.probability,
            forecasts->violated_before > begins);
  }
}

static int enqueue(report_forecasts *forecasts, report_forecast forecast) {
  if (forecasts->first > forecasts->end / 2) {
    forecasts->end -= forecasts->first;
    memmove(forecasts->items, forecasts->items + forecasts->first,
            forecasts->end * sizeof forecast);
    forecasts->first = 0;
  }
  if (FST_RESERVE(forecasts->items, forecasts->capacity, forecasts->end + 1) <
      0)
    return -ENOMEM;
  forecasts->items[forecasts->end++] = forecast;
  return 0;
}

int report_calibration_step(report_calibration *calibration,
                            report_forecasts *forecasts, report_forecast now,
                            fst_verdict verdict) {
  settle(calibration, forecasts, now.time - 1);
  if (verdict != FST_UNJUDGED)
    forecasts->judged_before = now.time + 1;
  if (verdict == FST_VIOLATED)
    forecasts->violated_before = now.time + 1;
  if (!isnan(now.probability) && enqueue(forecasts, now) < 0)
    return -ENOMEM;
  settle(calibration, forecasts, now.time);
  return 0;
}

void report_calibration_describe(const report_calibration *calibration,
                                 fst_json *json) {
  double steps = 0, violations = 0;
  fst_json_object(json, "calibration");
  fst_json_array(json, "bins");
  for (size_t i = 0; i < REPORT_BINS; i++) {
    double count = calibration->bins[i].steps;
    if (count == 0)
      continue;
    steps += count;
    violations += calibration->bins[i].violations;
    fst_json_object(json, NULL);
    fst_json_number(json, "from", (double)i / REPORT_BINS);
    fst_json_number(json, "to", (double)(i + 1) / REPORT_BINS);
    fst_json_number(json, "steps", count);
    fst_json_rounded(json, "said", calibration->bins[i].probabilities / count,
                     4);
    fst_json_rounded(json, "followed", calibration->bins[i].violations / count,
                     4);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  double rate = violations / steps;
  fst_json_rounded(json, "brier", calibration->squared_errors / steps, 4);
  fst_json_rounded(json, "constant_brier", rate * (1 - rate), 4);
  fst_json_end_object(json);
}
