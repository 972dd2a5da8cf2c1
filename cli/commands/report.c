#include "cli/report/report.h"

#include "cli/common/input.h"
#include "cli/common/output.h"
#include "core/base/array.h"
#include "core/base/file.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

/* A longer input's states get longer steps. */
enum { MOST_STATE_STEPS = 1 << 17 };

static const cli_flag flags[] = {
    {"output", "FILE", "where to write the page", 'o'},
    {"title", "TEXT", "what to call it (default: the input's or fleet's name)",
     0},
    {"data-dir", "DIR", "without INPUT: the daemon's DataDir", 0},
    {0}};

static int check_usage(const cli_args *args, fst_error *error) {
  const cli_flag *for_input[] = {cli_slo_flags, cli_input_flags,
                                 cli_range_flags};
  if (!cli_value(args, "output"))
    return fst_fail(error, CLI_USAGE,
                    "say where the page goes, such as -o report.html");
  if (cli_operand(args, 0))
    return cli_value(args, "data-dir")
               ? fst_fail(error, CLI_USAGE,
                          "give INPUT or --data-dir, not both")
               : 0;
  for (size_t i = 0; i < FST_COUNT(for_input); i++)
    for (const cli_flag *flag = for_input[i]; flag->name; flag++)
      if (cli_value(args, flag->name) && strcmp(flag->name, "fleet") != 0)
        return fst_fail(error, CLI_USAGE,
                        "--%s needs INPUT; the daemon's report follows the "
                        "daemon's configuration",
                        flag->name);
  return 0;
}

/* A long input takes minutes, and an older page outlives a failure. So the file
 * is checked first, and opened last. */
static int check_writable(const char *path, fst_error *error) {
  char copy[FST_PATH_SIZE];
  snprintf(copy, sizeof copy, "%s", path);
  if (strcmp(path, "-") == 0 || access(path, W_OK) == 0 ||
      (errno == ENOENT && access(dirname(copy), W_OK) == 0))
    return 0;
  return fst_file_refuse("write", path, -errno, error);
}

static int describe_input(const cli_args *args, fst_json *json,
                          fst_error *error) {
  cli_input *input;
  int status = cli_input_open(args, true, &input, error);
  if (status < 0)
    return status;
  fst_fleet_config *config = cli_input_fleet(input);
  config->whole_input = true;
  config->states.step = config->step;
  config->states.most_rows = MOST_STATE_STEPS;
  status = cli_input_run(input, &(fst_sink){0}, error);
  if (status == 0 && fst_fleet_finish(cli_input_engine(input)) < 0)
    status = fst_fail_memory(error);
  fst_journal *journal = NULL;
  if (status == 0)
    status = fst_journal_of_tracker(fst_fleet_tracker(cli_input_engine(input)),
                                    config->name, &journal, error);
  if (status >= 0) {
    fst_json_array(json, "fleets");
    fst_json_object(json, NULL);
    fst_json_object(json, "present");
    fst_fleet_describe(cli_input_engine(input), json, true);
    fst_json_end_object(json);
    status = fst_journal_list(
        journal, &(fst_journal_query){.most = REPORT_INCIDENTS, .whole = true},
        json, error);
    fst_json_end_object(json);
    fst_json_end_array(json);
  }
  fst_journal_close(journal);
  cli_input_free(input);
  return status;
}

static int describe(const cli_args *args, fst_json *json, fst_error *error) {
  const char *input = cli_operand(args, 0);
  report_daemon daemon = {.args = args};
  report_begin(args, input, json);
  int status = input ? describe_input(args, json, error)
                     : report_daemon_describe(&daemon, NULL, json, error);
  fst_json_end_object(json);
  report_daemon_release(&daemon);
  return status;
}

static int write_page(const char *path, const char *data, fst_error *error) {
  FILE *file;
  int status = cli_output_open(path, &file, error);
  if (status < 0)
    return status;
  report_write_page(data, file);
  return cli_output_close(file, path, 0, error);
}

static int run(const cli_args *args, fst_error *error) {
  const char *path = cli_value(args, "output");
  int status = check_usage(args, error);
  if (status < 0 || (status = check_writable(path, error)) < 0)
    return status;
  fst_json *json = fst_json_new(false);
  status = json ? describe(args, json, error) : fst_fail_memory(error);
  if (status == 0) {
    const char *data = fst_json_finish(json);
    status = data ? write_page(path, data, error) : fst_fail_memory(error);
  }
  fst_json_free(json);
  return status;
}

const cli_command cli_report = {
    .name = "report",
    .operands = "[INPUT] -o FILE",
    .most_operands = 1,
    .summary = "Write one HTML page about an input or the running daemon",
    .details = "The page needs no network. It shows the present, the states, "
               "and each SLO's warnings against what followed. Without INPUT "
               "it is about the running daemon.",
    .example = "report /var/lib/collectd/rrd --slo curl-shop/response_time "
               "--max 0.2 -o report.html",
    .flags = {flags, cli_slo_flags, cli_input_flags, cli_range_flags},
    .run = run};
