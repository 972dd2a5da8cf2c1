/* Ways to judge a classifier on examples that it has not seen. */
#pragma once

#include "cli/common/compare_examples.h"

/* In place of a classifier: give every example the share of violations among
 * those that were learned. */
enum { COMPARE_MAJORITY = -1 };

typedef struct {
  const compare_examples *examples;
  float limit;    /* an outcome above it is a violation */
  int classifier; /* an fst_classifier_choice, or COMPARE_MAJORITY */
} compare_task;

/* A probability over one half counts as an alarm. The rates are from 0 to 1,
 * and NaN where no example of the class they need was tested. */
typedef struct {
  double detection;
  double false_alarm;
  double balanced_accuracy;
  double brier;
  double train_seconds;    /* CPU time for one model */
  double classify_seconds; /* CPU time for one example */
} compare_score;

const char *compare_name(int classifier);

/* Each of these returns 0 or -ENOMEM. */

/* Stratified 10-fold cross-validation, as in the paper. */
int compare_folds(const compare_task *task, compare_score *score);

/* Each tenth of the examples after the first two, by a model of the outcomes
 * that were known when it began. */
int compare_forward(const compare_task *task, compare_score *score);

/* Models of `size` examples drawn at random, which must leave some to test. */
int compare_small(const compare_task *task, size_t size, compare_score *score);
