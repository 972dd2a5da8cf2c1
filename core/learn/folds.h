/* Dealing examples into folds, for cross-validation. */
#pragma once

#include "core/learn/classifier.h"

/* The fold of each row, below `folds` (at most 255), at random but with every
 * class spread evenly. The caller frees it. NULL: out of memory. */
uint8_t *fst_folds_deal(const fst_dataset *data, size_t folds, uint64_t seed);
