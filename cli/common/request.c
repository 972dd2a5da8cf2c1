#include "cli/common/request.h"

#include "core/runtime/thread.h"

#include <string.h>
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

int cli_request(const cli_args *args, fst_request request, const char *words,
                fst_error *error) {
  cli_daemon daemon;
  char path[FST_PATH_SIZE];
  bool dated = request.kind == FST_REQUEST_SILENCE ||
               request.kind == FST_REQUEST_RELEARN;
  request.fleet = cli_value(args, "fleet");
  int status = cli_daemon_read(args, FST_STORED_STATUS, &daemon, error);
  if (status == 0 && !(request.slo && strstr(request.slo, "$1")))
    status = cli_daemon_check_slo(&daemon, request.slo, error);
  if (status == 0)
    status = fst_request_leave(daemon.folder, &request, path, error);
  bool taken = status == 0 && daemon.running && is_taken_soon(path);
  char aside[FST_PATH_SIZE + 8];
  if (taken && snprintf(aside, sizeof aside, "%s.aside", path) > 0 &&
      access(aside, F_OK) == 0)
    status = fst_fail(error, -ENOTSUP,
                      "the running daemon is too old for this; restart it");
  if (status == 0)
    printf("%s%s%s%s\n", words, dated ? " " : "",
           dated ? fst_time_text(request.time).text : "",
           !daemon.running
               ? "; the daemon is not running, and takes this up when it starts"
           : taken ? ""
                   : "; the daemon has not taken this up yet");
  cli_daemon_release(&daemon);
  return status;
}
