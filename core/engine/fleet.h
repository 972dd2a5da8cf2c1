/* Everything that is learned about one fleet: frames in, results out. It has
 * no thread and no clock, so a replay and a daemon get the same answers. */
#pragma once

#include "core/base/log.h"
#include "core/engine/results.h"

typedef struct fst_fleet fst_fleet;

fst_fleet *fst_fleet_new(const fst_fleet_config *config, fst_logger logger);
void fst_fleet_free(fst_fleet *fleet);

/* Takes a frame through every stage, and gives the outcome to `sink`. Without
 * a trainer, training that falls due is done before this returns. */
int fst_fleet_step(fst_fleet *fleet, const fst_frame *frame,
                   const fst_sink *sink);
