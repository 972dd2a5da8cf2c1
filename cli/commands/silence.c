#include "cli/common/request.h"
#include "core/base/array.h"
#include "core/base/pattern.h"
#include "core/runtime/thread.h"

#include <string.h>

static const cli_flag silence_flags[] = {
    {"host", "HOST", "only this host, or those of a /regex/", 0},
    {"slo", "NAME", "only this SLO, or those of this template", 0},
    {"reason", "TEXT", "why, for status and --list", 0},
    {"list", NULL, "show the silences that hold", 0},
    {0}};

static int list_silences(const cli_args *args, fst_error *error) {
  cli_daemon daemon;
  int status = cli_daemon_read(args, FST_STORED_STATUS, &daemon, error);
  size_t shown = 0;
  for (size_t i = 0; status == 0 && i < daemon.fleet_count; i++) {
    yajl_val silences = fst_json_get(daemon.fleets[i], "silences");
    for (size_t j = 0; j < fst_json_length(silences); j++) {
      yajl_val silence = fst_json_at(silences, j);
      fst_time until = fst_json_get_time(silence, "until");
      const char *slo = fst_json_get_string(silence, "slo"),
                 *host = fst_json_get_string(silence, "host"),
                 *reason = fst_json_get_string(silence, "reason");
      if (until <= fst_wall_time())
        continue;
      printf("fleet %s%s%s%s%s: until %s%s%s\n",
             fst_json_get_string(daemon.fleets[i], "name"),
             *slo ? ", SLO " : "", slo, *host ? ", host " : "", host,
             fst_time_text(until).text, *reason ? ": " : "", reason);
      shown++;
    }
  }
  if (status == 0 && !shown)
    puts("Nothing is silenced.");
  cli_daemon_release(&daemon);
  return status;
}

static int check_words(const cli_args *args, fst_error *error) {
  static const char *const flags[] = {"host", "slo", "reason"};
  for (size_t i = 0; i < FST_COUNT(flags); i++) {
    const char *text = cli_value(args, flags[i]);
    if (text && (!*text || strlen(text) > 255))
      return fst_fail(error, CLI_USAGE, "--%s needs 1 to 255 bytes", flags[i]);
  }
  fst_patterns hosts = {0};
  int status = cli_value(args, "host")
                   ? fst_patterns_add(&hosts, cli_value(args, "host"), error)
                   : 0;
  fst_patterns_release(&hosts);
  return status < 0 ? CLI_USAGE : 0;
}

static int run_silence(const cli_args *args, fst_error *error) {
  const char *text = cli_operand(args, 0);
  if (cli_value(args, "list"))
    return text ? fst_fail(error, CLI_USAGE, "--list takes no DURATION")
                : list_silences(args, error);
  fst_time duration;
  if (!text)
    return fst_fail(error, CLI_USAGE, "DURATION is missing");
  if (!fst_duration_parse(text, &duration))
    return fst_fail(error, CLI_USAGE,
                    "\"%s\" is not a duration such as 30m or 2h", text);
  if (check_words(args, error) < 0)
    return CLI_USAGE;
  fst_request request = {.kind = FST_REQUEST_SILENCE,
                         .time = fst_wall_time() + duration,
                         .host = cli_value(args, "host"),
                         .slo = cli_value(args, "slo"),
                         .text = cli_value(args, "reason")};
  return cli_request(args, request,
                     duration ? "Silent until" : "The silence ends at", error);
}

const cli_command cli_silence = {
    .name = "silence",
    .operands = "DURATION",
    .most_operands = 1,
    .summary = "Begin maintenance now: no alerts, learning or budget use",
    .details = "It replaces an earlier silence of the same host and SLO, so 0 "
               "ends one. A host's silence holds back its findings, "
               "and its alerts under Scope \"host\". SLOs of the whole fleet "
               "go on counting it.",
    .example = "silence 30m --host db3 --reason \"kernel update\"",
    .flags = {cli_daemon_flags, silence_flags},
    .run = run_silence};
