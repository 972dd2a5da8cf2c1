#include "cli/common/daemon.h"
#include "cli/common/finding_lines.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OPEN_LINES = 40, MOST_CLOSED_LINES = 10 };

static const cli_flag flags[] = {
    {"kind", "KIND",
     "only filling, silent, growing, odd or unusual; may repeat", 0},
    {"all", NULL, "every line, also of those that ended long ago", 0},
    {"json", NULL, "print JSON, with all of them", 0},
    {"data-dir", "DIR", "without INPUT: the daemon's DataDir", 0},
    {0}};

static const cli_flag settings[] = {
    {"horizon", "DURATION",
     "how far ahead a full resource is looked for; default: 2d", 0},
    {"capacity", "PATTERN=N", "metrics that are full at N; may repeat", 0},
    {0}};

static int read_kinds(const cli_args *args, unsigned *kinds, fst_error *error) {
  const char *name;
  for (size_t i = 0; (name = cli_value_at(args, "kind", i)); i++) {
    fst_finding_type kind = fst_finding_type_find(name);
    if (kind == FST_FINDING_KINDS)
      return fst_fail(error, CLI_USAGE,
                      "--kind cannot be \"%.100s\": use filling, silent, "
                      "growing, odd or unusual",
                      name);
    *kinds |= 1U << kind;
  }
  if (!*kinds)
    *kinds = ~0U;
  return 0;
}

static int by_id(const void *left, const void *right) {
  return FST_COMPARE(fst_json_get_number(*(const yajl_val *)left, "id"),
                     fst_json_get_number(*(const yajl_val *)right, "id"));
}

static bool agree(yajl_val a, yajl_val b, const char *key) {
  return !strcmp(fst_json_get_string(a, key), fst_json_get_string(b, key));
}

/* Whether it is growth that ended because a filling finding took over. */
static bool was_taken_over(yajl_val one, yajl_val all) {
  fst_time end = fst_json_get_time(one, "to");
  if (!end || strcmp(fst_json_get_string(one, "kind"), "growing") != 0)
    return false;
  for (size_t i = 0; i < fst_json_length(all); i++) {
    yajl_val other = fst_json_at(all, i);
    if (agree(one, other, "host") && agree(one, other, "metric") &&
        agree(one, other, "instance") &&
        fst_json_get_number(other, "eta") >= 0 &&
        llabs(end - fst_json_get_time(other, "from")) <= FST_HOUR)
      return true;
  }
  return false;
}

/* The findings of the chosen kinds, by id, as an array that borrows them. */
static int choose(yajl_val fleet, unsigned kinds, bool brief,
                  struct yajl_val_s *chosen) {
  yajl_val all = fst_json_get(fleet, "findings");
  yajl_val *values = FST_ARRAY(yajl_val, fst_json_length(all));
  if (!values)
    return -ENOMEM;
  size_t count = 0;
  for (size_t i = 0; i < fst_json_length(all); i++) {
    yajl_val one = fst_json_at(all, i);
    if (YAJL_IS_OBJECT(one) &&
        kinds >> fst_finding_type_find(fst_json_get_string(one, "kind")) & 1 &&
        !(brief && was_taken_over(one, all)))
      values[count++] = one;
  }
  qsort(values, count, sizeof(yajl_val), by_id);
  *chosen =
      (struct yajl_val_s){.type = yajl_t_array, .u.array = {values, count}};
  return 0;
}

static void add_json(yajl_val findings, yajl_val fleet, fst_json *json) {
  for (size_t i = 0; i < fst_json_length(findings); i++) {
    yajl_val one = fst_json_at(findings, i);
    fst_json_object(json, NULL);
    fst_json_string(json, "fleet", fst_json_get_string(fleet, "name"));
    for (size_t j = 0; j < one->u.object.len; j++)
      fst_json_copy(json, one->u.object.keys[j], one->u.object.values[j]);
    fst_json_end_object(json);
  }
}

static void print_some(const cli_finding_line *lines, size_t count,
                       size_t most) {
  cli_finding_lines_print(lines, FST_MIN(count, most), "");
  if (count > most)
    printf("and %zu more lines: see --all\n", count - most);
}

static int print_text(yajl_val findings, yajl_val fleet, bool all) {
  cli_finding_lines lines;
  if (cli_finding_lines_make(findings, &lines) < 0)
    return -ENOMEM;
  fst_time watched = fst_json_get_time(fleet, "findings_watched");
  if (isnan(fst_json_get_number(fleet, "findings_watched")))
    puts("Findings are not enabled.");
  else if (!lines.open)
    printf("No open findings, after watching for %s.\n",
           fst_duration_text(watched).text);
  print_some(lines.items, lines.open, all ? SIZE_MAX : MOST_OPEN_LINES);
  if (watched && watched < 2 * FST_DAY)
    printf("Only %s of values so far: %s%sgrowing needs 2d.\n",
           fst_duration_text(watched).text,
           watched < 12 * FST_HOUR ? "odd needs 12h, " : "",
           watched < 26 * FST_HOUR ? "unusual needs 26h, and " : "");
  if (lines.count > lines.open)
    puts("\nEnded:");
  print_some(lines.items + lines.open, lines.count - lines.open,
             all ? SIZE_MAX : MOST_CLOSED_LINES);
  free(lines.items);
  return 0;
}

static int print_fleets(const cli_args *args, const yajl_val *fleets,
                        size_t count, unsigned kinds, fst_error *error) {
  fst_json *json = NULL;
  if (cli_value(args, "json")) {
    if (!(json = fst_json_new(true)))
      return fst_fail_memory(error);
    fst_json_object(json, NULL);
    fst_json_array(json, "findings");
  }
  bool brief =
      !json && !cli_value(args, "all") && kinds >> FST_FINDING_FILLING & 1;
  int status = 0;
  for (size_t i = 0; i < count && status == 0; i++) {
    struct yajl_val_s chosen;
    if ((status = choose(fleets[i], kinds, brief, &chosen)) < 0)
      break;
    if (!json && count > 1)
      printf("%sFleet %s\n", i ? "\n" : "",
             fst_json_get_string(fleets[i], "name"));
    if (json)
      add_json(&chosen, fleets[i], json);
    else
      status = print_text(&chosen, fleets[i], cli_value(args, "all"));
    free(chosen.u.array.values);
  }
  if (status < 0 || !json) {
    fst_json_free(json);
    return status < 0 ? fst_fail_memory(error) : 0;
  }
  fst_json_end_array(json);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

static int ask_daemon(const cli_args *args, unsigned kinds, fst_error *error) {
  const cli_flag *const lists[] = {cli_input_flags, cli_range_flags, settings};
  for (size_t i = 0; i < FST_COUNT(lists); i++)
    for (const cli_flag *flag = lists[i]; flag->name; flag++)
      if (strcmp(flag->name, "fleet") != 0 && cli_value(args, flag->name))
        return fst_fail(error, CLI_USAGE, "--%s needs an INPUT", flag->name);
  cli_daemon daemon;
  int status = cli_daemon_read(args, FST_STORED_STATUS, &daemon, error);
  for (size_t i = 0; status == 0 && i < daemon.fleet_count; i++)
    status = cli_daemon_check_fresh(&daemon, daemon.fleets[i], 0, error);
  if (status == 0)
    status =
        print_fleets(args, daemon.fleets, daemon.fleet_count, kinds, error);
  cli_daemon_release(&daemon);
  return status;
}

static int configure(const cli_args *args, fst_fleet_config *fleet,
                     fst_error *error) {
  fleet->states.enable = false;
  fleet->findings.enable = true;
  const char *value = cli_value(args, "horizon");
  if (value && fst_config_set(FST_BLOCK_FINDINGS, &fleet->findings, "Horizon",
                              value, error) < 0)
    return CLI_USAGE;
  for (size_t i = 0; (value = cli_value_at(args, "capacity", i)); i++) {
    const char *sign = strrchr(value, '=');
    if (!sign)
      return fst_fail(error, CLI_USAGE,
                      "write --capacity PATTERN=N, as in queue_length=100000");
    char *pattern = strndup(value, sign - value);
    if (!pattern)
      return fst_fail_memory(error);
    int status = fst_lines_add(&fleet->findings.capacities,
                               (const char *[]){pattern, sign + 1}, 2,
                               fst_line_read_capacity, error);
    free(pattern);
    if (status < 0)
      return CLI_USAGE;
  }
  return 0;
}

/* The engine forgets those that closed long ago. */
static int keep_closed(void *json, const fst_results *results) {
  fst_finding_list changes = fst_findings_changes(results->findings);
  for (size_t i = 0; i < changes.count; i++)
    if (changes.items[i]->to)
      fst_finding_describe(changes.items[i], json);
  return 0;
}

/* Describes the input as a daemon's status does a fleet. */
static int replay(cli_input *input, fst_json *json, fst_error *error) {
  fst_json_object(json, NULL);
  fst_json_string(json, "name", cli_input_fleet(input)->name);
  fst_json_array(json, "findings");
  int status = cli_input_run(
      input, &(fst_sink){.results = keep_closed, .context = json}, error);
  if (status < 0)
    return status;
  const fst_findings *findings = fst_fleet_findings(cli_input_engine(input));
  fst_finding_list all = fst_findings_all(findings);
  for (size_t i = 0; i < all.count; i++)
    if (!all.items[i]->to)
      fst_finding_describe(all.items[i], json);
  fst_json_end_array(json);
  fst_json_number(json, "findings_watched",
                  fst_seconds(fst_findings_watched(findings)));
  fst_json_end_object(json);
  return 0;
}

static int read_input(const cli_args *args, unsigned kinds, fst_error *error) {
  cli_input *input;
  int status = cli_input_open(args, true, &input, error);
  if (status < 0)
    return status;
  fst_json *json = fst_json_new(false);
  status = json ? configure(args, cli_input_fleet(input), error)
                : fst_fail_memory(error);
  if (status == 0)
    status = replay(input, json, error);
  cli_input_free(input);
  yajl_val fleet = NULL;
  if (status == 0) {
    const char *text = fst_json_finish(json);
    status =
        text ? fst_json_parse(text, &fleet, error) : fst_fail_memory(error);
  }
  if (status == 0)
    status = print_fleets(args, &fleet, 1, kinds, error);
  yajl_tree_free(fleet);
  fst_json_free(json);
  return status;
}

static int run(const cli_args *args, fst_error *error) {
  unsigned kinds = 0;
  if (read_kinds(args, &kinds, error) < 0)
    return CLI_USAGE;
  return cli_operand(args, 0) ? read_input(args, kinds, error)
                              : ask_daemon(args, kinds, error);
}

const cli_command cli_findings = {
    .name = "findings",
    .operands = "[INPUT]",
    .most_operands = 1,
    .summary = "List what fills up, grows, is odd or unusual, or is silent",
    .details =
        "It needs no SLO and no settings. With INPUT, it lists what a "
        "daemon would have raised; without, the running daemon's findings.",
    .example = "findings /var/lib/collectd/rrd --from -2w",
    .flags = {flags, settings, cli_input_flags, cli_range_flags},
    .run = run};
