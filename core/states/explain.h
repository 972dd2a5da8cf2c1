/* Learns the small tree that explains the clusters in the metrics' own units.
 */
#pragma once

#include "core/states/features.h"

/* Fills in the model's tree, accuracy and number of states. A cluster that no
 * leaf stands for becomes noise in `clusters`, and the rest are numbered anew
 * by falling size: they are the slots. */
int fst_explain_clusters(fst_state_model *model, const fst_features *features,
                         uint8_t *clusters, uint64_t seed,
                         const fst_cancel *cancel);
