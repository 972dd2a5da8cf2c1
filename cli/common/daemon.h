/* The running daemon, as its DataDir shows it. */
#pragma once

#include "cli/common/command.h"
#include "core/codec/json.h"
#include "core/runtime/store.h"

/* --data-dir and --fleet. */
extern const cli_flag cli_daemon_flags[];

typedef struct {
  const char *folder;
  bool running;
  yajl_val tree;    /* the whole file */
  yajl_val *fleets; /* those that --fleet chooses */
  size_t fleet_count;
} cli_daemon;

/* Reads FST_STORED_STATUS or FST_STORED_REPORT. Release it also after a
 * failure. */
int cli_daemon_read(const cli_args *args, fst_stored file, cli_daemon *daemon,
                    fst_error *error);
void cli_daemon_release(cli_daemon *daemon);

const char *cli_data_dir(const cli_args *args);

/* Fails, and says why, unless the fleet's answers are of the present.
 * `most_age` of 0 allows a few steps. */
int cli_daemon_check_fresh(const cli_daemon *daemon, yajl_val fleet,
                           fst_time most_age, fst_error *error);

/* Fails unless one of the fleets has an SLO of that name, or `name` is NULL. */
int cli_daemon_check_slo(const cli_daemon *daemon, const char *name,
                         fst_error *error);

/* 0 for OKAY, 1 for WARNING and 2 for FAILURE. */
int cli_json_condition(yajl_val object);
