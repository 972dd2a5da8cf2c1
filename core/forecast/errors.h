/* The distribution of a forecast's errors, each in units of the size that was
 * expected of it. */
#pragma once

#include "core/codec/codec.h"
#include "core/forecast/estimate.h"

enum { FST_ERROR_BINS = 96 };

/* Plain data. Start it at zero, and then call fst_errors_settle. */
typedef struct {
  float counts[FST_ERROR_BINS];
  float log_odds[FST_ERROR_BINS]; /* of an error above each bin */
  fst_estimate range;
} fst_errors;

void fst_errors_add(fst_errors *errors, double error, double weight);

/* Keeps the share `keep` of what was added, and makes it count. */
void fst_errors_settle(fst_errors *errors, double keep);

/* The log odds of an error above `error`. */
double fst_errors_log_odds(const fst_errors *errors, double error);

void fst_errors_codec(fst_errors *errors, fst_codec *codec);
