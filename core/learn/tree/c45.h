/* Training C4.5 decision trees. */
#pragma once

#include "core/learn/tree/cap.h"
#include "core/learn/tree/members.h"

/* Grows and prunes a tree. Rows of weight 0 are left out. Returns 0, -ENOMEM
 * or -ECANCELED. */
int fst_tree_train(const fst_dataset *data, const fst_tree_options *options,
                   fst_tree **tree);

/* Stratified cross-validation with 2 to 255 folds. `accuracy[k - 1]` becomes
 * the share of the weight that trees capped at k leaves classify rightly, for
 * each k up to `options->max_leaves`, which must be set; NaN without rows.
 * Returns 0, -ENOMEM or -ECANCELED. */
int fst_tree_cross_validate(const fst_dataset *data,
                            const fst_tree_options *options, size_t folds,
                            uint64_t seed, double *accuracy);
