/* Shows on a terminal how far a long reading has come. */
#pragma once

#include "core/base/duration.h"

/* Start it at zero. */
typedef struct {
  fst_time due; /* on the monotonic clock */
  bool shown;
} cli_progress;

/* Fits fst_source_options; `context` is a cli_progress. */
void cli_progress_show(void *context, const char *task, double share);

void cli_progress_erase(cli_progress *progress);
