/* Our configuration, completed from gmond's. */
#pragma once

#include "core/config/config.h"
#include "plugins/gmond/daemon.h"

/* Reads the file that `params` names, if any, and resolves the settings. A
 * fleet that names no server polls this gmond. */
int read_settings(fst_config *config, const mmodule *module, fst_error *error);

/* Makes DataDir for gmond's user while gmond is still root. The runtime tells
 * of a failure. */
void prepare_data_dir(const fst_config *config, cfg_t *gmond);

const char *cluster_name(cfg_t *gmond);
