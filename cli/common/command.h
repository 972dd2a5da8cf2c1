/* A subcommand, and its parsed arguments. */
#pragma once

#include "core/base/duration.h"
#include "core/base/error.h"

#include <stdio.h>

typedef struct {
  const char *name;  /* without the dashes */
  const char *value; /* how the help calls its value; NULL for a switch */
  const char *help;
  char letter; /* a short form, or 0 */
} cli_flag;

typedef struct cli_args cli_args;

/* What `run` returns for wrong usage, which exits with 2. Any other negative
 * result exits with 1; both print the error. Others are the exit status. */
#define CLI_USAGE (-EDOM)

typedef struct {
  const char *name;
  const char *operands; /* for the usage line, such as "INPUT" */
  size_t least_operands, most_operands;
  const char *summary;      /* one line */
  const char *details;      /* a paragraph for --help, or NULL */
  const char *example;      /* what follows "fleetstate " */
  const cli_flag *flags[6]; /* lists, each ending in a row without a name */
  int failure_status;       /* replaces the exit statuses 1 and 2, unless 0 */
  int (*run)(const cli_args *args, fst_error *error);
} cli_command;

/* Parses `argv`, which starts at the command's name, and runs the command. */
int cli_run(const cli_command *command, int argc, char **argv,
            fst_error *error);

/* Whether the command has this list of flags. */
bool cli_takes(const cli_args *args, const cli_flag *list);

/* Whether writing `path`, which one of its flags names, would destroy another
 * of the running command's files. */
bool cli_is_in_use(const char *path);

/* NULL if there are not that many. */
const char *cli_operand(const cli_args *args, size_t index);

/* A flag's last value ("" for a switch), or NULL if it was not given. */
const char *cli_value(const cli_args *args, const char *flag);

/* Each value of a flag that may repeat; NULL after the last. */
const char *cli_value_at(const cli_args *args, const char *flag, size_t index);

/* These leave `*value` alone if the flag was not given. */
int cli_duration(const cli_args *args, const char *flag, fst_time *value,
                 fst_error *error);
int cli_count(const cli_args *args, const char *flag, size_t least, size_t most,
              size_t *value, fst_error *error);
