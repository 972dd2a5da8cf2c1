/* Turns the tree of a <Plugin fleetstate> block into settings. */
#pragma once

#include "core/config/config.h"
#include "core/config/syntax.h"

/* Applies the children of `plugin`. An error names the line if it is known,
 * and otherwise the blocks that lead there. */
int fst_config_apply(fst_config *config, const fst_item *plugin,
                     fst_error *error);
