/* What `compare` found, as text and as JSON. */
#pragma once

#include "core/base/error.h"
#include "core/eval/trials.h"

enum { COMPARE_CLASSIFIERS = 9, COMPARE_POINTS = 7 };

/* Every classifier's score at each value of one setting. */
typedef struct {
  size_t count;
  double settings[COMPARE_POINTS];
  fst_trial_score scores[COMPARE_CLASSIFIERS][COMPARE_POINTS];
} compare_sweep;

typedef struct {
  const char *metric;
  double limit;
  bool minimum;
  const fst_example_table *examples;
  size_t violations;
  size_t count;
  int classifiers[COMPARE_CLASSIFIERS];
  fst_trial_score cv[COMPARE_CLASSIFIERS];
  fst_trial_score forward[COMPARE_CLASSIFIERS];
  compare_sweep percentiles, sizes;
} compare_results;

void compare_print_tables(const compare_results *results);
void compare_print_sweeps(const compare_results *results);
int compare_print_json(const compare_results *results, fst_error *error);
