/* What table.c asks of each kind of sink. */
#pragma once

#include "sinks/table.h"

typedef struct {
  const fst_config *config;
  const char *cluster;
  fst_sinks *sinks; /* to add to */
} fst_sink_setup;

int fst_alertmanager_sinks_add(const fst_sink_setup *setup, fst_error *error);
int fst_command_sink_add(const fst_sink_setup *setup, fst_error *error);
int fst_events_sink_add(const fst_sink_setup *setup, fst_error *error);
