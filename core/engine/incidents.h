/* Gives a fleet's steps to its tracker of incidents. */
#pragma once

#include "core/engine/results.h"
#include "core/incidents/tracker.h"

/* Before a step's notices. After them comes fst_tracker_end_step. */
int fst_track_results(fst_tracker *tracker, const fst_results *results,
                      fst_causes causes);
