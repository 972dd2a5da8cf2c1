/* collectd's parsed configuration, as ours. */
#pragma once

#include "plugins/collectd/daemon.h"

#include "core/config/config.h"

/* Applies one <Plugin fleetstate> block. */
int apply_settings(fst_config *config, const oconfig_item_t *block,
                   fst_error *error);
