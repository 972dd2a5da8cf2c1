/* The settings for an INPUT: those of --config, changed by the flags. */
#pragma once

#include "cli/common/command.h"
#include "core/config/config.h"

/* --slo and what goes with it. */
extern const cli_flag cli_slo_flags[];

/* What a command asks for besides its flags. Strings may be NULL. */
typedef struct {
  const char *path, *config, *fleet; /* for the operand, --config and --fleet */
  bool bounded;                      /* --from and --to limit what is read */
  bool all_slos;  /* keeps those of the configuration, whatever they match */
  bool fine_rows; /* only RRD rows near the step, as for an SLO */
} cli_input_choice;

/* Start it at zero, and release it also after a failure. */
typedef struct {
  fst_config *config; /* yet to be resolved */
  fst_fleet_config *fleet;
  size_t slo_count; /* with those that the fleet hides from this command */
} cli_settings;

int cli_settings_read(cli_settings *settings, const cli_args *args,
                      const cli_input_choice *choice, fst_error *error);
void cli_settings_release(cli_settings *settings);
