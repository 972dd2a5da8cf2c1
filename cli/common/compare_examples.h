/* The examples that an SLO would learn from, gathered from a whole input. */
#pragma once

#include "cli/common/input.h"
#include "core/learn/ensemble/auto_model.h"

/* In time order. Values, outcomes and limits are signed so that larger is
 * worse. */
typedef struct {
  size_t rows, columns;
  size_t seen;     /* the rows were drawn at random from this many */
  float *inputs;   /* row after row */
  float *values;   /* the SLO metric's in each row's step, or NaN */
  float *outcomes; /* the worst of them within the horizon */
  fst_time *times;
  fst_time horizon;
  fst_hints hints; /* without margins */
  fst_training training;
} compare_examples;

/* Reads the input for its first SLO, and keeps at most `most` examples. Release
 * them also after a failure. */
int compare_examples_read(cli_input *input, size_t most,
                          compare_examples *examples, fst_error *error);
void compare_examples_release(compare_examples *examples);

/* The limit that `share` of the values stay within; NaN if none is known. */
int compare_examples_quantile(const compare_examples *examples, double share,
                              float *limit);

size_t compare_examples_violations(const compare_examples *examples,
                                   float limit);
