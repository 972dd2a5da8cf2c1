/* `silence` and `relearn`. */
#include "cli/common/daemon.h"
#include "cli/common/input.h"
#include "core/runtime/requests.h"
#include "core/runtime/thread.h"

#include <unistd.h>

#define PATIENCE (5 * FST_SECOND)

static bool is_taken_soon(const char *path) {
  for (fst_time end = fst_steady_time() + PATIENCE; fst_steady_time() < end;) {
    if (access(path, F_OK) < 0)
      return true;
    usleep(50000);
  }
  return false;
}

static int leave(const cli_args *args, fst_request request, const char *words,
                 fst_error *error) {
  cli_daemon daemon;
  char path[FST_PATH_SIZE];
  request.fleet = cli_value(args, "fleet");
  int status = cli_daemon_read(args, FST_STORED_STATUS, &daemon, error);
  if (status == 0)
    status = fst_request_leave(daemon.folder, &request, path, error);
  if (status == 0)
    printf("%s %s%s\n", words, fst_time_text(request.time).text,
           !daemon.running       ? "; the daemon is not running, and takes "
                                   "this up when it starts"
           : is_taken_soon(path) ? ""
                                 : "; the daemon has not taken this up yet");
  cli_daemon_release(&daemon);
  return status;
}

static int run_silence(const cli_args *args, fst_error *error) {
  fst_time duration;
  if (!fst_duration_parse(cli_operand(args, 0), &duration))
    return fst_fail(error, CLI_USAGE,
                    "\"%s\" is not a duration such as 30m or 2h",
                    cli_operand(args, 0));
  fst_request request = {FST_REQUEST_SILENCE, fst_wall_time() + duration, NULL};
  return leave(args, request, duration ? "Silent until" : "The silence ends at",
               error);
}

const cli_command cli_silence = {
    .name = "silence",
    .operands = "DURATION",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Begin maintenance now: no alerts, learning or budget use",
    .details = "It replaces an earlier silence, so 0 ends one.",
    .example = "silence 30m --fleet shop",
    .flags = {cli_daemon_flags},
    .run = run_silence};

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
  return leave(args, request, "Forgetting what came before", error);
}

const cli_command cli_relearn = {
    .name = "relearn",
    .operands = "",
    .summary = "Make the daemon forget what came before a deploy",
    .example = "relearn --since -2h",
    .flags = {cli_daemon_flags, relearn_flags},
    .run = run_relearn};
