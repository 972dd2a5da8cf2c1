/* Samples as PUTVAL commands, the plain text protocol of collectd. */
#pragma once

#include "sources/source.h"

typedef struct {
  char text[FST_NAME_SIZE];
} cli_name;

/* The metric that a daemon makes of a series. A name that is not collectd's
 * own becomes csv/gauge-NAME. If collectd cannot carry NAME, it is mended and
 * ends in a hash of itself. */
cli_name cli_putval_metric(const char *series, bool identifier);

typedef struct cli_putval cli_putval;

/* The fleet's Host and Exclude patterns choose what is sent. */
cli_putval *cli_putval_new(fst_source *source, const fst_fleet_config *fleet);
void cli_putval_free(cli_putval *putval);

typedef struct {
  const char *line; /* ends in a newline */
  size_t length;
  fst_time time;
  const char *host, *series; /* as in the input; of the first value */
  const char *metric;        /* see cli_putval_metric */
} cli_putval_command;

/* Returns 1 and a command that is valid until the next call, or 0 at the end.
 */
int cli_putval_next(cli_putval *putval, cli_putval_command *command,
                    fst_error *error);
