/* Reading a configuration for someone who wants it checked. */
#pragma once

#include "core/base/log.h"
#include "core/config/config.h"

/* Like fst_config_read, and it logs what in the rest of collectd.conf would
 * keep the settings from working. */
int fst_config_review(fst_config *config, const char *path, fst_logger logger,
                      fst_error *error);
