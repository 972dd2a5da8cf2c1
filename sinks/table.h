/* The ways out that are not the host daemon's own. */
#pragma once

#include "core/config/config.h"
#include "core/runtime/sinks.h"

/* Makes the sinks that `config` asks for; nothing is sent yet. `cluster` is
 * gmond's, and NULL in another daemon. Both are borrowed. */
int fst_sinks_open(const fst_config *config, const char *cluster,
                   fst_logger logger, fst_sinks **sinks, fst_error *error);
