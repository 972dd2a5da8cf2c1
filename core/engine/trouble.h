/* Tells the fleet's baseline which steps an SLO holds to be trouble. */
#pragma once

#include "core/engine/results.h"

/* Call it for each SLO before fst_baseline_step. `streak` starts at 0, and is
 * the SLO's own. */
int fst_mark_trouble(fst_baseline *baseline, const fst_frame *frame,
                     const fst_slo_results *results, size_t *streak);
