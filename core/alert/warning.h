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
  uint32_t calm; /* steps in a row that spoke for ending it */
} fst_warning;

/* What all the warnings of one SLO share. */
typedef struct {
  const fst_tuning *tuning;
  /* The reverse arrangements test's exact critical values: at most `rising`
   * arrangements are a rise, and at least `falling` a fall. */
  double rising, falling;
  size_t hold; /* calm steps that end the warning */
} fst_warning_rules;

/* `horizon` is in steps. */
fst_warning_rules fst_warning_rules_for(const fst_tuning *tuning,
                                        size_t horizon);

/* Takes the next probability, and returns the smoothed one. */
double fst_warning_step(fst_warning *warning, const fst_warning_rules *rules,
                        double probability);

void fst_warning_codec(fst_warning *warning, fst_codec *codec);
