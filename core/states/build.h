/* Builds a state model from a history: Montes and others, section 4. */
#pragma once

#include "core/states/model.h"

typedef struct {
  fst_stress_choice stress;
  uint64_t seed;
  const fst_state_model *last; /* whose borders to prefer; may be NULL */
  const fst_cancel *cancel;
} fst_build_options;

/* `history` has at least one row. Each row's cluster goes to `clusters`, as a
 * slot, or 0 for noise. The states are numbered by falling size. Returns 0,
 * -ENOMEM or -ECANCELED. */
int fst_state_model_build(const fst_feature_history *history,
                          const fst_build_options *options,
                          fst_state_model **model, uint8_t *clusters);
