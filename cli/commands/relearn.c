#include "cli/common/input.h"
#include "cli/common/request.h"

static const cli_flag relearn_flags[] = {
    {"since", "T",
     "keep only what came from then on: epoch, ISO 8601, -2h or now", 0},
    {0}};

static int run_relearn(const cli_args *args, fst_error *error) {
  fst_request request = {.kind = FST_REQUEST_RELEARN};
  if (!cli_value(args, "since"))
    return fst_fail(error, CLI_USAGE, "--since is missing");
  if (cli_time(args, "since", &request.time, error) < 0)
    return CLI_USAGE;
  return cli_request(args, request, "Forgetting what came before", error);
}

const cli_command cli_relearn = {
    .name = "relearn",
    .operands = "",
    .summary = "Make the daemon forget what came before a deploy",
    .example = "relearn --since -2h",
    .flags = {cli_daemon_flags, relearn_flags},
    .run = run_relearn};
