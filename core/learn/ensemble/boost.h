/* Gradient-boosted trees. */
#pragma once

#include "core/learn/ensemble/grower.h"

/* The ensemble's sum is the log odds of class 1. Release it after a failure
 * too.
 */
int fst_boost_fit(const fst_grid_rows *table,
                  const fst_tree_ensemble_plan *plan,
                  const fst_training *training, fst_tree_ensemble *ensemble);

/* Trains a model of fst_boost to a plan of the caller's, on `levels` levels a
 * column. */
int fst_boost_train(const fst_dataset *data, const fst_tree_ensemble_plan *plan,
                    size_t levels, const fst_training *training, void **model);
