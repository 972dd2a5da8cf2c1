/* Names each state by what sets it apart, such as "high cpu, uneven load". */
#pragma once

#include "core/states/features.h"

/* `slots` holds the slot of each row of `features`. No two names are equal.
 * Phrases that the `last` model used, if there is one, are preferred. */
void fst_name_states(fst_state_model *model, const fst_features *features,
                     const uint8_t *slots, const fst_state_model *last);
