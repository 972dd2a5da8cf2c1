/* A random forest. */
#pragma once

#include "core/learn/ensemble/grower.h"

/* The grove's sum is the probability of class 1. Release it after a failure
 * too. */
int fst_forest_fit(const fst_table *table, const fst_tree_ensemble_plan *plan,
                   const fst_training *training, fst_tree_ensemble *grove);
