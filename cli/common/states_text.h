/* Prints a state model for people. */
#pragma once

#include "core/states/machine.h"
#include "core/states/outliers.h"

/* These give -ENOMEM if a rule could not be worded. */
int cli_states_print_text(const fst_state_model *model,
                          const fst_state_names *names,
                          const fst_outliers *outliers,
                          fst_forecast_losses losses);

/* For Graphviz. */
int cli_states_print_dot(const fst_state_model *model,
                         const fst_state_names *names);
