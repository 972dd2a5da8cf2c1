/* The warning algorithm: turns a restless probability into a steady yes or
 * no. */
#pragma once

#include "core/codec/codec.h"
#include "core/config/tuning.h"

/* Plain data that owns nothing. Start it at zero. */
typedef struct {
  uint16_t recent[FST_MOST_WARNING_LENGTH]; /* probabilities, oldest first */
  uint8_t count;
  bool on;
  uint16_t calm; /* steps in a row that spoke for ending it */
} fst_warning;

/* The reverse arrangements test's critical values: of `length` probabilities,
 * at most `rising` arrangements are a rise, and at least `falling` a fall. */
typedef struct {
  double rising, falling;
} fst_trend_test;

/* The exact two-sided test at the significance `alpha`. */
fst_trend_test fst_trend_test_for(size_t length, double alpha);

/* Takes the next probability, and returns the smoothed one. */
double fst_warning_step(fst_warning *warning, const fst_tuning *tuning,
                        fst_trend_test test, double probability);

void fst_warning_codec(fst_warning *warning, fst_codec *codec);
