/* The classifiers behind `auto`, trained side by side on one grid. */
#pragma once

#include "core/learn/classifier.h"

typedef enum {
  FST_PERSISTENCE, /* a logistic model of the outcome's own past */
  FST_LOGISTIC,
  FST_FOREST,
  FST_BOOST,
  FST_FORECAST, /* of the metric itself: the caller casts this vote */
  FST_CANDIDATES
} fst_candidate;

const char *fst_candidate_name(fst_candidate candidate);

/* Each candidate's log odds of class 1; NaN if it has no say. */
typedef struct {
  float log_odds[FST_CANDIDATES];
} fst_votes;

/* What is known about a dataset beyond its labels. Zero says nothing. */
typedef struct {
  size_t own_columns; /* the first ones, which tell the outcome's own past */
} fst_hints;

/* Makes a model of fst_auto. */
int fst_auto_model_train(const fst_dataset *data, const fst_hints *hints,
                         const fst_training *training, void **model);

fst_votes fst_auto_model_vote(const void *model, const float *row);

/* Marks the columns that the model reads. */
void fst_auto_model_mark_inputs(const void *model, bool *used);

/* The classifiers, blended with the weights that hold before any outcome is
 * known. */
extern const fst_classifier fst_auto;
