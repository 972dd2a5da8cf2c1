/* An input as the state model sees it. */
#pragma once

#include "cli/common/input.h"
#include "core/states/build.h"
#include "core/states/outliers.h"

typedef struct {
  cli_input *input;
  const fst_feature_history *history; /* these two are the engine's */
  const fst_outliers *outliers;
  fst_build_options options;
} cli_states_input;

/* Runs all of INPUT through the engine, in steps of `step` if they fit and else
 * in its own. Release `read` also after a failure. */
int cli_states_read(const cli_args *args, fst_time step, cli_states_input *read,
                    fst_error *error);
void cli_states_release(cli_states_input *read);
