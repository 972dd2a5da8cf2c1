/* Runs the user's program for a notice: no shell, no arguments, and the details
 * in its environment. */
#pragma once

#include "core/base/job.h"
#include "core/engine/publish.h"

/* Waits for the program, so that notices keep their order, and ends one that
 * hangs. If cancelled, it leaves the program to finish by itself. */
int run_command(const char *program, const fst_notice *notice,
                const fst_cancel *cancel, fst_error *error);
