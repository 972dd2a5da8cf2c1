/* The INPUT operand, and the flags that all commands with one share. */
#pragma once

#include "cli/common/input_settings.h"
#include "core/engine/fleet.h"
#include "sources/source.h"

/* --config, --fleet, --step, --host, --exclude and the readers' overrides. */
extern const cli_flag cli_input_flags[];
/* --from and --to, as bounds on what is read. */
extern const cli_flag cli_range_flags[];

typedef struct cli_input cli_input;

/* Opens the first operand, and builds its settings from --config and the
 * flags. With `bounded`, --from and --to limit what is read. */
int cli_input_open(const cli_args *args, bool bounded, cli_input **input,
                   fst_error *error);
int cli_input_open_as(const cli_args *args, const cli_input_choice *choice,
                      cli_input **input, fst_error *error);
void cli_input_free(cli_input *input);

/* The samples themselves, for a command that wants no frames. */
fst_source *cli_input_source(cli_input *input);

/* The resolved settings, which may be changed until the frames are read. With
 * --slo, that is the only SLO; without it, a command that lacks cli_slo_flags
 * has none. */
fst_fleet_config *cli_input_fleet(cli_input *input);

/* Calls `visit` for each frame, once. A negative return stops the reading and
 * is passed on; `error` is then filled only for -ENOMEM. An input without any
 * value is an error. */
int cli_input_frames(cli_input *input,
                     int (*visit)(void *context, const fst_frame *frame),
                     void *context, fst_error *error);

/* The same through the daemon's engine, which gives each step to `sink`. Turn
 * off what is not needed in the fleet's settings first. */
int cli_input_run(cli_input *input, const fst_sink *sink, fst_error *error);

/* The engine of that run, during it and until the input is freed. */
fst_fleet *cli_input_engine(cli_input *input);

/* These fail with a message: the input has no values, or `wanted` is not among
 * its `metrics`. */
int cli_input_empty(const cli_input *input, fst_error *error);
int cli_input_lacks(const cli_input *input, const char *wanted,
                    const fst_names *metrics, fst_error *error);

/* Reads a flag's time: epoch, ISO 8601 or "-2h". Leaves `*moment` alone if the
 * flag was not given. */
int cli_time(const cli_args *args, const char *flag, fst_time *moment,
             fst_error *error);
