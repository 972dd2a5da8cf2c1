/* Chooses what a model reads from a history, and how much each column counts.
 */
#pragma once

#include "core/roles/familiar.h"
#include "core/states/model.h"
#include "core/states/scale.h"

/* The history under the chosen features. */
typedef struct {
  fst_matrix raw;    /* every feature, in its own units */
  fst_matrix usable; /* those that the tree may use, weighted; has NaN */
  /* The same without the roles' means, which the fleet's means and deviations
   * already hold: in the clustering they would count twice. */
  fst_matrix squashed;
  fst_matrix ranked; /* those as weighted ranks; has no NaN */
  fst_scale *scales; /* one for each feature */
  size_t familiar;   /* the first so many are ones that operators know */
} fst_features;

/* What is known of a feature's metric, also of a role's. */
fst_familiar fst_feature_familiar(const char *name);

/* Fills in the model's features and its counts of dropped ones. Release
 * `features` also after a failure. */
int fst_features_choose(fst_features *features, fst_state_model *model,
                        const fst_feature_history *history,
                        const fst_cancel *cancel);
void fst_features_release(fst_features *features);
