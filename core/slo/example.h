/* A row of inputs, and what came of it.
 *
 * A tick numbers a step. Ticks always rise, also when the fleet's clock is set
 * back. Values and outcomes are signed so that larger is worse: those of an SLO
 * with a minimum are negated. */
#pragma once

#include "core/forecast/peak_model.h"
#include "core/learn/ensemble/auto_model.h"

enum { FST_MOST_INPUTS = 4096 };

typedef struct fst_example {
  struct fst_example *next; /* in a list */
  fst_time time;
  int64_t tick;
  double wear;  /* the training set's, when it took the example */
  float weight; /* how many steps it stands for */
  float value;  /* the SLO metric's, or NaN */
  /* The worst value within the horizon; under Horizon 0, `value`. Infinite if
   * silence counted as a violation, and NaN while nothing was judged. */
  float outcome;
  float probability; /* as it was given, or NaN */
  fst_votes votes;   /* behind it; NaN for a candidate that had none */
  float
      announced; /* its trend's probability, if that was well above the rest */
  uint32_t subject; /* its hash */
  bool excused;     /* a person said that this was no violation */
  fst_peak peak;
  size_t width; /* inputs beyond it are missing */
  float inputs[];
} fst_example;

/* Zeroed, with room for `width` inputs; the caller frees it. NULL: no memory.
 */
fst_example *fst_example_new(size_t width);
fst_example *fst_example_copy(const fst_example *example);

/* Frees the examples at the head of a list that are from before `time`. */
void fst_examples_drop_before(fst_example **list, fst_time time);

/* Sets `excused`, if the example is from [from, to), and of `subject` unless
 * that is NULL. Returns whether it changed. */
bool fst_example_excuse(fst_example *example, const uint32_t *subject,
                        fst_time from, fst_time to, bool excused);

/* Loading allocates `*example`; the caller frees it, also after a failure. */
void fst_example_codec(fst_example **example, fst_codec *codec);
