/* Ways to judge a classifier on examples that it has not seen.
 *
 * `auto` is blended with the forecast as in a daemon. The forecast learns in
 * time order, whatever the trial, so it never sees an example's future. */
#pragma once

#include "core/eval/example_table.h"

/* In place of a classifier: give every example the share of violations among
 * those that were learned. */
enum { FST_MAJORITY = -1 };

typedef struct {
  const fst_example_table *examples;
  float limit;    /* an outcome above it is a violation */
  int classifier; /* an fst_classifier_choice, or FST_MAJORITY */
  /* The examples' own probabilities are that classifier's, at that limit.
   * Forward in time, they are then what is scored. */
  bool as_given;
} fst_trial_task;

/* A probability over one half counts as an alarm. The rates are from 0 to 1,
 * and NaN where no example of the class they need was tested. */
typedef struct {
  double detection;
  double false_alarm;
  double balanced_accuracy;
  double brier;
  double train_seconds;    /* CPU time for one model */
  double classify_seconds; /* CPU time for one example */
} fst_trial_score;

const char *fst_trial_name(int classifier);

/* Each of these returns 0 or -ENOMEM. */

/* Stratified 10-fold cross-validation, as in the paper. */
int fst_trial_folds(const fst_trial_task *task, fst_trial_score *score);

/* Each tenth of the examples after the first two, by a model of the outcomes
 * that were known when it began. */
int fst_trial_forward(const fst_trial_task *task, fst_trial_score *score);

/* Models of `size` examples drawn at random, which must leave some to test. */
int fst_trial_small(const fst_trial_task *task, size_t size,
                    fst_trial_score *score);
