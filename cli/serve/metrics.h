/* The daemon's answers in Prometheus's text format. */
#pragma once

#include "cli/common/daemon.h"

/* A fleet whose answers are out of date gives only that fact. */
void serve_metrics(const cli_daemon *daemon, FILE *file);
