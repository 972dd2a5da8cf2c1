/* Asking the daemon to do something. */
#pragma once

#include "cli/common/daemon.h"
#include "core/runtime/requests.h"

/* Leaves the request for the fleet that --fleet names, waits a little for the
 * daemon to take it, and prints `words` with what became of it. */
int cli_request(const cli_args *args, fst_request request, const char *words,
                fst_error *error);
