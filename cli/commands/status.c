#include "cli/common/concerns.h"
#include "cli/common/finding_lines.h"
#include "cli/common/output.h"
#include "core/base/array.h"
#include "core/forecast/time_left.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  NOTICES_SHOWN = 4,
  NAMES_SHOWN = 3,
  FINDINGS_SHOWN = 10,
  ROLES_SHOWN = 8
};

/* Up to the first number of SLOs, each is shown in full. Beyond it only those
 * that need attention are, up to the second. */
enum { FEW_SLOS = 5, MOST_SLOS_IN_FULL = 8 };

static const cli_flag flags[] = {
    {"slo", "NAME", "only this SLO", 0},
    {"all", NULL, "show every SLO and finding in full, however many", 0},
    {"states", NULL, "also list every state, with its rule", 0},
    {"json", NULL, "print all of it as JSON", 0},
    {0}};

#define TEXT(object, key) fst_json_get_string(object, key)
#define NUMBER(object, key) fst_json_get_number(object, key)

/* " for 5m", by the fleet's time, which is unknown until a step has closed. */
static fst_word lasted(yajl_val fleet, yajl_val object) {
  fst_time now = fst_json_get_time(fleet, "time");
  fst_time since = fst_json_get_time(object, "since");
  fst_time span = FST_MAX(now - since, fst_json_get_time(fleet, "step"));
  fst_word words = {""};
  if (now && since)
    fst_text_append(words.text, sizeof words.text, " for %s",
                    fst_duration_text(span).text);
  return words;
}

static void print_hosts(yajl_val slo) {
  yajl_val hosts = fst_json_get(slo, "hosts");
  size_t counts[CLI_CRITICAL + 1] = {0};
  cli_name_list silent = {0};
  for (size_t i = 0; i < fst_json_length(hosts); i++) {
    yajl_val host = fst_json_at(hosts, i);
    counts[cli_level_of(host)]++;
    if (fst_json_get_bool(host, "silent"))
      cli_name_list_add(&silent, TEXT(host, "host"));
  }
  if (!fst_json_length(hosts))
    return;
  printf("    hosts: %zu failing, %zu at risk, %zu okay", counts[CLI_CRITICAL],
         counts[CLI_WARNING], counts[CLI_OK]);
  if (counts[CLI_UNKNOWN])
    printf(", %zu unknown", counts[CLI_UNKNOWN]);
  printf("; worst: %s\n", TEXT(slo, "host"));
  if (silent.count)
    printf("    silent: %s\n", cli_name_list_end(&silent, silent.count));
}

static void print_value(yajl_val slo) {
  double value = NUMBER(slo, "value");
  double limit = NUMBER(slo, "limit");
  bool by_burn = fst_json_get_bool(slo, "by_burn");
  bool ratio = fst_json_get_bool(slo, "ratio");
  if (fst_json_get_bool(slo, "idle"))
    printf("    no traffic");
  else if (ratio && !isnan(value))
    printf("    %.4g%% are %s", 100 * value,
           fst_json_get_bool(slo, "good") ? "good" : "bad");
  else
    printf("    %s is %s", ratio ? "the ratio" : TEXT(slo, "metric"),
           isnan(value) ? "unknown" : fst_number_text(value).text);
  if (isnan(value) && !isnan(NUMBER(slo, "last_value")) && !ratio)
    printf(" (last %s)", fst_number_text(NUMBER(slo, "last_value")).text);
  const char *side = fst_json_get_bool(slo, "minimum") ? "minimum" : "limit";
  if (by_burn)
    printf(", target %.7g%% good", NUMBER(slo, "target"));
  else if (ratio && !isnan(limit))
    printf(", %s %.7g%%", side, 100 * limit);
  else if (!isnan(limit))
    printf(", %s %s", side, fst_number_text(limit).text);
}

static void print_budget(yajl_val slo) {
  double left = NUMBER(slo, "budget_left");
  if (left >= 0)
    printf("; %.0f%% of the budget left", left < 100 ? fmin(left, 99) : left);
  else if (left < 0)
    printf("; the budget is overspent by %.0f%%", -left);
  if (NUMBER(slo, "burn_rate") >= 1)
    printf(", burning at %sx", fst_number_text(NUMBER(slo, "burn_rate")).text);
  putchar('\n');
  if (NUMBER(slo, "budget_eta") > 0)
    printf("    at this pace the budget runs out in about %s\n",
           fst_rough_duration(NUMBER(slo, "budget_eta")).text);
}

/* Answers that are not `current` are never shown as OKAY. */
static void print_slo(yajl_val fleet, yajl_val slo, bool current) {
  cli_level level = cli_level_of(slo);
  fst_time horizon = fst_json_get_time(slo, "horizon");
  double risk = current ? 100 * NUMBER(slo, "probability") : NAN;
  bool unknown = level == CLI_UNKNOWN || (level == CLI_OK && !current);
  printf("  SLO %s: %s%s", TEXT(slo, "name"),
         unknown ? "UNKNOWN" : TEXT(slo, "condition"),
         unknown ? "" : lasted(fleet, slo).text);
  if (!isnan(risk) && !unknown)
    printf(", %.0f%% risk %s%s", fmin(risk, 99), horizon ? "within " : "now",
           horizon ? fst_duration_text(horizon).text : "");
  putchar('\n');
  if (*TEXT(slo, "unknown"))
    printf("    cannot be judged: %s\n", TEXT(slo, "unknown"));
  if (*TEXT(slo, "vanished"))
    printf("    went silent: %s\n", TEXT(slo, "vanished"));
  if (*TEXT(slo, "time_left") && current)
    printf("    %s\n", TEXT(slo, "time_left"));
  if (current)
    print_hosts(slo);
  print_value(slo);
  print_budget(slo);
  if (!isnan(risk) && !unknown && *TEXT(slo, "basis_text"))
    printf("    the risk rests on %s\n", TEXT(slo, "basis_text"));
  if (*TEXT(slo, "waiting") && !strstr(TEXT(slo, "unknown"), " matches "))
    printf("    still learning: waiting for %s\n", TEXT(slo, "waiting"));
  yajl_val causes = fst_json_get(cli_last_notice(fleet, slo), "causes");
  for (size_t i = 0, shown = 0; i < fst_json_length(causes); i++) {
    yajl_val cause = fst_json_at(causes, i);
    if (isnan(NUMBER(cause, "echo_of")) && shown < NAMES_SHOWN)
      printf("    %s %s\n",
             shown++ ? "        " : "look at:", TEXT(cause, "text"));
  }
}

static bool needs_attention(yajl_val slo) {
  return cli_level_of(slo) != CLI_OK || NUMBER(slo, "budget_left") <= 0 ||
         NUMBER(slo, "budget_eta") > 0 || *TEXT(slo, "time_left");
}

static int print_slos(const cli_args *args, yajl_val fleet, bool current) {
  static const char *const words[] = {"OKAY", "UNKNOWN", "in WARNING",
                                      "in FAILURE"};
  const char *wanted = cli_value(args, "slo");
  size_t count, shown = 0;
  yajl_val *slos = cli_slos_by_gravity(fleet, &count);
  if (!slos)
    return -ENOMEM;
  bool all = count <= FEW_SLOS || wanted || cli_value(args, "all");
  cli_name_list rest[CLI_CRITICAL + 1] = {0};
  for (size_t i = 0; i < count; i++) {
    cli_level level =
        FST_MAX(cli_level_of(slos[i]), current ? CLI_OK : CLI_UNKNOWN);
    if (wanted && strcmp(wanted, TEXT(slos[i], "name")) != 0)
      continue;
    if (all ||
        (current && needs_attention(slos[i]) && shown++ < MOST_SLOS_IN_FULL))
      print_slo(fleet, slos[i], current);
    else
      cli_name_list_add(&rest[level], TEXT(slos[i], "name"));
  }
  for (int level = CLI_CRITICAL; level >= CLI_OK; level--)
    if (rest[level].count)
      printf("  %zu %s%s %s: %s\n", rest[level].count, shown ? "more " : "",
             rest[level].count > 1 ? "SLOs are" : "SLO is", words[level],
             cli_name_list_end(&rest[level], rest[level].count));
  free((void *)slos);
  return 0;
}

static int print_findings(const cli_args *args, yajl_val fleet) {
  cli_finding_lines lines;
  if (cli_finding_lines_make(fst_json_get(fleet, "findings"), &lines) < 0)
    return -ENOMEM;
  size_t shown =
      cli_value(args, "all") ? lines.open : FST_MIN(lines.open, FINDINGS_SHOWN);
  if (shown)
    puts("  Findings:");
  cli_finding_lines_print(lines.items, shown, "    ");
  if (shown < lines.open)
    printf("    and %zu more: see \"fleetstate findings\"\n",
           lines.open - shown);
  free(lines.items);
  return 0;
}

static void print_roles(yajl_val roles) {
  size_t count = fst_json_length(roles);
  for (size_t i = 0; i < FST_MIN(count, ROLES_SHOWN); i++)
    printf("%s%s %.0f",
           i ? ", " : "  Roles: ", TEXT(fst_json_at(roles, i), "name"),
           NUMBER(fst_json_at(roles, i), "hosts"));
  if (count > ROLES_SHOWN)
    printf(" and %zu more", count - ROLES_SHOWN);
  if (count)
    putchar('\n');
}

static void print_present_state(yajl_val fleet, yajl_val states) {
  double now = NUMBER(states, "state");
  yajl_val known = fst_json_get(states, "states");
  if (now == 0)
    printf("  State 0%s: like none of the %zu known\n",
           lasted(fleet, states).text, fst_json_length(known));
  for (size_t i = 0; i < fst_json_length(known); i++) {
    yajl_val state = fst_json_at(known, i);
    if (NUMBER(state, "id") != now)
      continue;
    printf("  State %.0f%s: %s\n    one of %zu, and %.0f%% of the time", now,
           lasted(fleet, states).text, TEXT(state, "name"),
           fst_json_length(known), 100 * NUMBER(state, "probability"));
    if (!isnan(NUMBER(state, "violation_rate")))
      printf("; an SLO is missed in %.0f%% of it",
             100 * NUMBER(state, "violation_rate"));
    putchar('\n');
  }
}

static void print_states(yajl_val fleet, yajl_val states) {
  if (*TEXT(states, "waiting"))
    printf("  States: still learning: waiting for %s\n",
           TEXT(states, "waiting"));
  print_present_state(fleet, states);
  fst_time span =
      fst_json_get_time(states, "to") - fst_json_get_time(states, "from");
  if (fst_json_get_bool(states, "provisional"))
    printf("    still learning: the model is provisional, from only %s\n",
           fst_duration_text(FST_MAX(span, 0)).text);
  yajl_val odd = fst_json_get(states, "odd_hosts");
  size_t shown = FST_MIN(fst_json_length(odd), NAMES_SHOWN);
  for (size_t i = 0; i < shown; i++)
    printf("%s%s (%s)%s",
           i ? ", " : "  Odd hosts: ", TEXT(fst_json_at(odd, i), "host"),
           TEXT(fst_json_at(odd, i), "metric"), i + 1 == shown ? "\n" : "");
}

static void print_rules(yajl_val states) {
  for (size_t i = 0; i < fst_json_length(states); i++) {
    yajl_val state = fst_json_at(states, i);
    printf("%s    %.0f: %s (%.0f%% of the time)\n       when %s\n",
           i ? "" : "  All states:\n", NUMBER(state, "id"), TEXT(state, "name"),
           100 * NUMBER(state, "probability"), TEXT(state, "rule"));
  }
}

static void print_drops(yajl_val drops) {
  bool any = false;
  for (size_t i = 0; YAJL_IS_OBJECT(drops) && i < drops->u.object.len; i++) {
    const char *reason = drops->u.object.keys[i];
    if (NUMBER(drops, reason) > 0) {
      printf("%s%.0f %s", any ? ", " : "  Values dropped since the start: ",
             NUMBER(drops, reason), reason);
      any = true;
    }
  }
  if (any)
    putchar('\n');
}

static void print_notices(yajl_val notices) {
  size_t count = fst_json_length(notices);
  if (count)
    puts("  Last notifications:");
  for (size_t i = count - FST_MIN(count, NOTICES_SHOWN); i < count; i++) {
    yajl_val notice = fst_json_at(notices, i);
    const char *message = TEXT(notice, "message");
    /* Without the year, the zone and the causes, so that it fits a line. */
    printf("    %.11s %-7s %.*s%s\n",
           fst_time_text(fst_json_get_time(notice, "time")).text + 5,
           TEXT(notice, "condition"), (int)strcspn(message, ";"), message,
           fst_json_get_bool(notice, "sent") ? "" : " (not sent)");
  }
}

/* `indent` is a string. */
static void print_concern(void *indent, cli_level level, const char *text) {
  static const char *const titles[] = {"Note", "Unknown", "Problem", "Problem"};
  printf("%s%s: %s\n", (const char *)indent, titles[level], text);
}

static void print_absences(yajl_val fleet) {
  cli_fleet_concerns(fleet, &(cli_concerns){print_concern, (char[]){"  "}});
  yajl_val absences = fst_json_get(fleet, "absences");
  cli_name_list left = {0};
  for (size_t i = 0; i < fst_json_length(absences); i++)
    if (!fst_json_get_bool(fst_json_at(absences, i), "lost"))
      cli_name_list_add(&left, TEXT(fst_json_at(absences, i), "host"));
  if (left.count)
    printf("  Silent, as if scaled in or replaced: %s\n",
           cli_name_list_end(&left, left.count));
  yajl_val outage = fst_json_get(fleet, "last_outage");
  fst_time end = fst_json_get_time(outage, "to");
  if (end && fst_json_get_time(fleet, "time") - end < FST_DAY)
    printf("  No values for %s, until %s\n",
           fst_duration_text(end - fst_json_get_time(outage, "from")).text,
           fst_time_text(end).text);
}

static void print_silences(yajl_val fleet) {
  yajl_val silences = fst_json_get(fleet, "silences");
  for (size_t i = 0; i < fst_json_length(silences); i++) {
    yajl_val silence = fst_json_at(silences, i);
    const char *slo = TEXT(silence, "slo"), *host = TEXT(silence, "host");
    printf("  Silenced until %s%s%s%s%s%s%s\n",
           fst_time_text(fst_json_get_time(silence, "until")).text,
           *slo ? ", SLO " : "", slo, *host ? ", host " : "", host,
           *TEXT(silence, "reason") ? ": " : "", TEXT(silence, "reason"));
  }
  if (!fst_json_get_time(fleet, "silenced_until") &&
      fst_json_get_bool(fleet, "maintenance"))
    puts("  In a maintenance window");
}

static int print_fleet(const cli_args *args, const cli_daemon *daemon,
                       yajl_val fleet) {
  fst_time time = fst_json_get_time(fleet, "time");
  printf("Fleet %s", TEXT(fleet, "name"));
  if (time)
    printf(" at %s: %.0f reporting, %.0f silent, %.0f metrics",
           fst_time_text(time).text, NUMBER(fleet, "reporting"),
           NUMBER(fleet, "silent"), NUMBER(fleet, "metrics"));
  putchar('\n');
  fst_error stale;
  bool current = cli_fleet_check_current(daemon, fleet, 0, &stale) == 0;
  if (!current)
    printf("  Not current: %s\n", stale.message);
  print_absences(fleet);
  print_silences(fleet);
  if (print_slos(args, fleet, current) < 0)
    return -ENOMEM;
  if (cli_value(args, "slo"))
    return 0;
  if (print_findings(args, fleet) < 0)
    return -ENOMEM;
  print_roles(fst_json_get(fleet, "roles"));
  print_states(fleet, fst_json_get(fleet, "states"));
  if (*TEXT(fleet, "history"))
    printf("  History: %s\n", TEXT(fleet, "history"));
  print_drops(fst_json_get(fleet, "drops"));
  print_notices(fst_json_get(fleet, "notices"));
  if (cli_value(args, "states"))
    print_rules(fst_json_get(fst_json_get(fleet, "states"), "states"));
  return 0;
}

static int print_text(const cli_args *args, const cli_daemon *daemon,
                      fst_error *error) {
  cli_daemon_concerns(daemon, &(cli_concerns){print_concern, (char[]){""}});
  for (size_t i = 0; i < daemon->fleet_count; i++) {
    if (i)
      putchar('\n');
    if (print_fleet(args, daemon, daemon->fleets[i]) < 0)
      return fst_fail_memory(error);
  }
  yajl_val sinks = fst_json_get(daemon->tree, "sinks");
  for (size_t i = 0; daemon->running && i < fst_json_length(sinks); i++) {
    yajl_val sink = fst_json_at(sinks, i);
    printf("%s: %.0f sent, %.0f waiting, %.0f dropped\n", TEXT(sink, "name"),
           NUMBER(sink, "sent"), NUMBER(sink, "queued"),
           NUMBER(sink, "dropped"));
  }
  return 0;
}

static int print_json(const cli_daemon *daemon, fst_error *error) {
  fst_json *json = fst_json_new(true);
  if (!json)
    return fst_fail_memory(error);
  fst_json_object(json, NULL);
  fst_json_bool(json, "running", daemon->running);
  fst_json_number(json, "started", NUMBER(daemon->tree, "started"));
  fst_json_copy(json, "troubles", fst_json_get(daemon->tree, "troubles"));
  fst_json_copy(json, "sinks", fst_json_get(daemon->tree, "sinks"));
  fst_json_array(json, "fleets");
  for (size_t i = 0; i < daemon->fleet_count; i++)
    fst_json_copy(json, NULL, daemon->fleets[i]);
  fst_json_end_array(json);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

static int run(const cli_args *args, fst_error *error) {
  cli_daemon daemon;
  int status = cli_daemon_read(args, FST_STORED_STATUS, &daemon, error);
  if (status == 0)
    status = cli_daemon_check_slo(&daemon, cli_value(args, "slo"), error);
  if (status == 0)
    status = cli_value(args, "json") ? print_json(&daemon, error)
                                     : print_text(args, &daemon, error);
  cli_daemon_release(&daemon);
  return status;
}

const cli_command cli_status = {
    .name = "status",
    .operands = "",
    .summary = "Show what the daemon knows now, and what it is still learning",
    .example = "status --fleet shop",
    .flags = {cli_daemon_flags, flags},
    .run = run};
