/* Prints a state model for people, from its description in JSON. */
#pragma once

#include "core/codec/json.h"

void cli_states_print_text(yajl_val model);

/* For Graphviz. */
void cli_states_print_dot(yajl_val model);
