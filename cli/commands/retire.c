#include "cli/common/request.h"
#include "core/runtime/thread.h"

#include <stdint.h>
#include <string.h>

static const cli_flag flags[] = {
    {"slo", "NAME", "a template's SLO, whose service has gone", 0}, {0}};

/* The status lists the first of the silent hosts, which may not be all. */
static bool is_listed_as_silent(const cli_daemon *daemon, const char *host,
                                fst_nearest *nearest) {
  for (size_t i = 0; i < daemon->fleet_count; i++) {
    yajl_val absences = fst_json_get(daemon->fleets[i], "absences");
    for (size_t j = 0; j < fst_json_length(absences); j++) {
      const char *name = fst_json_get_string(fst_json_at(absences, j), "host");
      if (strcmp(name, host) == 0)
        return true;
      fst_nearest_offer(nearest, name);
    }
  }
  return false;
}

static int retire_host(const cli_args *args, const cli_daemon *daemon,
                       const char *host, fst_error *error) {
  if (!*host || strlen(host) > 255)
    return fst_fail(error, CLI_USAGE, "a host's name has 1 to 255 bytes");
  char words[1024] = "";
  fst_nearest nearest = {.wanted = host};
  if (is_listed_as_silent(daemon, host, &nearest)) {
    fst_text_append(words, sizeof words, "%s is retired", host);
  } else {
    fst_text_append(words, sizeof words,
                    "%s is not listed as silent; if it is a host of the fleet, "
                    "it is retired once it stops, within an hour",
                    host);
    fst_nearest_append(&nearest, words, sizeof words);
  }
  return cli_request(args,
                     (fst_request){.kind = FST_REQUEST_RETIRE,
                                   .time = fst_wall_time(),
                                   .host = host},
                     words, error);
}

static int run(const cli_args *args, fst_error *error) {
  const char *slo = cli_value(args, "slo");
  if (!slo == !cli_operand(args, 0))
    return fst_fail(error, CLI_USAGE, "give either HOST or --slo");
  if (slo)
    return cli_request(
        args,
        (fst_request){
            .kind = FST_REQUEST_RETIRE, .time = fst_wall_time(), .slo = slo},
        "If a template made it, it ends as soon as its metrics are forgotten",
        error);
  cli_daemon daemon;
  int status = cli_daemon_read(args, FST_STORED_STATUS, &daemon, error);
  for (size_t i = 0; status == 0 && cli_operand(args, i); i++)
    status = retire_host(args, &daemon, cli_operand(args, i), error);
  cli_daemon_release(&daemon);
  return status;
}

const cli_command cli_retire = {
    .name = "retire",
    .operands = "HOST...",
    .most_operands = SIZE_MAX,
    .summary = "Say that a host has gone on purpose",
    .details = "It is no longer missed, and its alerts and findings are "
               "closed. HOST may also be a merged site. "
               "One that reports again is a member again.",
    .example = "retire db4",
    .flags = {cli_daemon_flags, flags},
    .run = run};
