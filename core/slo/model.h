/* A trained classifier of any choice, with the inputs that it picked. */
#pragma once

#include "core/config/config.h"
#include "core/learn/ensemble/auto_model.h"

typedef struct fst_model fst_model;

/* `auto` and `boost` pick their own inputs. The paper's classifiers are given
 * the few that tell most, without echoes of each other. */
int fst_model_train(fst_classifier_choice choice, const fst_dataset *data,
                    const fst_hints *hints, const fst_training *training,
                    fst_model **model);
void fst_model_free(fst_model *model);

fst_classifier_choice fst_model_choice(const fst_model *model);
const char *fst_classifier_name(fst_classifier_choice choice);

/* The columns that it was trained on. A row must have at least as many. */
size_t fst_model_width(const fst_model *model);

/* The probability of class 1. `auto` blends as before any outcome is known. */
double fst_model_predict(const fst_model *model, const float *row);

/* The candidates' votes, for a model of `auto`. */
fst_votes fst_model_vote(const fst_model *model, const float *row);

/* Learns one more example, if the classifier can. The row may be of any
 * width. */
void fst_model_update(fst_model *model, const float *row, size_t width,
                      bool label);

/* Marks the columns that it reads. */
void fst_model_mark_inputs(const fst_model *model, bool *used);

/* Loading makes `*model`, of at most `most_width`; the caller frees it, also
 * after a failure. */
void fst_model_codec(fst_model **model, size_t most_width, fst_codec *codec);
