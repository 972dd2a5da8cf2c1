/* A random forest. */
#pragma once

#include "core/learn/ensemble/grower.h"

/* The ensemble's sum is the probability of class 1. Release it after a failure
 * too. */
int fst_forest_fit(const fst_grid_rows *table,
                   const fst_tree_ensemble_plan *plan,
                   const fst_training *training, fst_tree_ensemble *ensemble);
