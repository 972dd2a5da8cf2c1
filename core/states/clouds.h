/* Divides the islands that are wide clouds, as a daily load makes them. */
#pragma once

#include "core/states/features.h"

/* `labels` holds the islands, and afterwards the clusters; thin borders between
 * the parts of an island become noise. `earlier` may be NULL, or holds each
 * step's slot under the last model, whose borders are kept if they still
 * serve. Completes the grouping, and returns the number of clusters. */
int fst_clouds_divide(const fst_features *features, const uint8_t *earlier,
                      uint64_t seed, uint8_t *labels, fst_grouping *grouping,
                      const fst_cancel *cancel);
