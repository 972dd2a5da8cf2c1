#include "core/eval/calibration.h"

#include <math.h>

static void count(fst_calibration *calibration, double probability,
                  bool violated) {
  size_t bin = fmin(fmax(probability, 0) * FST_CALIBRATION_BINS,
                    FST_CALIBRATION_BINS - 1);
  calibration->bins[bin].steps++;
  calibration->bins[bin].probabilities += probability;
  calibration->bins[bin].violations += violated;
  calibration->squared_errors +=
      (probability - violated) * (probability - violated);
}

/* Counts the probabilities whose horizon ends by `time`, unless nothing in it
 * was judged. */
static void settle(fst_calibration *calibration, fst_pending_risks *pending,
                   fst_time time) {
  for (; pending->first < pending->end; pending->first++) {
    size_t oldest = pending->first % FST_MOST_PENDING;
    if (pending->times[oldest] + calibration->horizon > time)
      break;
    fst_time begins = pending->times[oldest] + (calibration->horizon > 0);
    if (pending->judged_before > begins)
      count(calibration, pending->probabilities[oldest],
            pending->violated_before > begins);
  }
}

static bool is_due(const fst_calibration *calibration,
                   const fst_pending_risks *pending, fst_time time) {
  fst_time latest = pending->times[(pending->end - 1) % FST_MOST_PENDING];
  return pending->first == pending->end ||
         (time - latest) * (FST_MOST_PENDING - 1) > calibration->horizon;
}

void fst_calibration_step(fst_calibration *calibration,
                          fst_pending_risks *pending, fst_time time,
                          double probability, fst_verdict verdict) {
  if (pending->judged_before > time) /* the clock was set back */
    *pending = (fst_pending_risks){0};
  settle(calibration, pending, time - 1);
  if (verdict != FST_UNJUDGED)
    pending->judged_before = time + 1;
  if (verdict == FST_VIOLATED)
    pending->violated_before = time + 1;
  if (!isnan(probability) && is_due(calibration, pending, time)) {
    pending->times[pending->end % FST_MOST_PENDING] = time;
    pending->probabilities[pending->end++ % FST_MOST_PENDING] =
        (float)probability;
  }
  settle(calibration, pending, time);
}

void fst_calibration_describe(const fst_calibration *calibration,
                              fst_json *json) {
  double steps = 0, violations = 0;
  fst_json_object(json, "calibration");
  fst_json_array(json, "bins");
  for (size_t i = 0; i < FST_CALIBRATION_BINS; i++) {
    double count = calibration->bins[i].steps;
    if (count == 0)
      continue;
    steps += count;
    violations += calibration->bins[i].violations;
    fst_json_object(json, NULL);
    fst_json_number(json, "from", (double)i / FST_CALIBRATION_BINS);
    fst_json_number(json, "to", (double)(i + 1) / FST_CALIBRATION_BINS);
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

void fst_calibration_codec(fst_calibration *calibration, fst_codec *codec) {
  for (size_t i = 0; i < FST_CALIBRATION_BINS; i++) {
    FST_CODEC(codec, calibration->bins[i].steps);
    FST_CODEC(codec, calibration->bins[i].probabilities);
    FST_CODEC(codec, calibration->bins[i].violations);
  }
  FST_CODEC(codec, calibration->squared_errors);
}
