/* The settings for an INPUT: those of --config, changed by the flags. */
#pragma once

#include "cli/common/command.h"
#include "core/config/config.h"

/* --slo and what goes with it. */
extern const cli_flag cli_slo_flags[];

/* Start it at zero, and release it also after a failure. */
typedef struct {
  fst_config *config; /* yet to be resolved */
  fst_fleet_config *fleet;
  size_t slo_count; /* with those that the fleet hides from this command */
} cli_settings;

int cli_settings_read(cli_settings *settings, const cli_args *args,
                      fst_error *error);
void cli_settings_release(cli_settings *settings);
