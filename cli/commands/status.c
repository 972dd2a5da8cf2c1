#include "cli/common/daemon.h"
#include "cli/common/output.h"
#include "core/base/array.h"

#include <math.h>
#include <string.h>

enum { NOTICES_SHOWN = 4, NAMES_SHOWN = 3 };

static const cli_flag flags[] = {
    {"states", NULL, "also list every state, with its rule", 0},
    {"json", NULL, "print all of it as JSON", 0},
    {0}};

#define TEXT(object, key) fst_json_get_string(object, key)
#define NUMBER(object, key) fst_json_get_number(object, key)

/* " for 5m", by the fleet's time, which is unknown until a step has closed. */
static fst_word lasted(yajl_val fleet, yajl_val object) {
  fst_time now = cli_json_time(fleet, "time");
  fst_time since = cli_json_time(object, "since");
  fst_time span = FST_MAX(now - since, cli_json_time(fleet, "step"));
  fst_word words = {""};
  if (now && since)
    fst_text_append(words.text, sizeof words.text, " for %s",
                    fst_duration_text(span).text);
  return words;
}

static void print_hosts_in_trouble(yajl_val slo) {
  yajl_val hosts = fst_json_get(slo, "hosts");
  size_t counts[3] = {0};
  for (size_t i = 0; i < fst_json_length(hosts); i++)
    counts[cli_json_condition(fst_json_at(hosts, i))]++;
  if (fst_json_length(hosts))
    printf("    hosts: %zu failing, %zu at risk, %zu okay; worst: %s\n",
           counts[2], counts[1], counts[0], TEXT(slo, "host"));
}

static void print_figures(yajl_val slo) {
  double value = NUMBER(slo, "value");
  double limit = NUMBER(slo, "limit");
  printf("    %s is %s", TEXT(slo, "metric"),
         isnan(value) ? "unknown" : fst_number_text(value).text);
  if (!isnan(limit))
    printf(", %s %s", fst_json_get_bool(slo, "minimum") ? "minimum" : "limit",
           fst_number_text(limit).text);
  if (!isnan(NUMBER(slo, "budget_left")))
    printf("; %.0f%% of the budget left", NUMBER(slo, "budget_left"));
  if (NUMBER(slo, "burn_rate") >= 1)
    printf(", burning at %sx", fst_number_text(NUMBER(slo, "burn_rate")).text);
  putchar('\n');
}

static void print_slo(yajl_val fleet, yajl_val slo) {
  printf("  SLO %s: %s%s", TEXT(slo, "name"), TEXT(slo, "condition"),
         lasted(fleet, slo).text);
  fst_time horizon = cli_json_time(slo, "horizon");
  if (!isnan(NUMBER(slo, "probability")))
    printf(", %.0f%% risk %s%s", fmin(100 * NUMBER(slo, "probability"), 99),
           horizon ? "within " : "now",
           horizon ? fst_duration_text(horizon).text : "");
  putchar('\n');
  print_hosts_in_trouble(slo);
  print_figures(slo);
  if (*TEXT(slo, "waiting"))
    printf("    still learning: waiting for %s\n", TEXT(slo, "waiting"));
  if (fst_json_get_bool(fst_json_get(slo, "model"), "from_near_misses"))
    puts("    still learning: waiting for a violation to learn from; the risk "
         "rests on near misses");
  yajl_val causes = fst_json_get(cli_json_last_notice(fleet, slo), "causes");
  for (size_t i = 0; i < FST_MIN(fst_json_length(causes), NAMES_SHOWN); i++)
    printf("    %s %s\n",
           i ? "        " : "look at:", TEXT(fst_json_at(causes, i), "text"));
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
  fst_time span = cli_json_time(states, "to") - cli_json_time(states, "from");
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
           fst_time_text(cli_json_time(notice, "time")).text + 5,
           TEXT(notice, "condition"), (int)strcspn(message, ";"), message,
           fst_json_get_bool(notice, "sent") ? "" : " (not sent)");
  }
}

static void print_fleet(const cli_daemon *daemon, yajl_val fleet) {
  fst_time time = cli_json_time(fleet, "time");
  printf("Fleet %s", TEXT(fleet, "name"));
  if (time)
    printf(" at %s: %.0f reporting, %.0f silent, %.0f metrics",
           fst_time_text(time).text, NUMBER(fleet, "reporting"),
           NUMBER(fleet, "silent"), NUMBER(fleet, "metrics"));
  putchar('\n');
  fst_error stale;
  if (cli_daemon_check_fresh(daemon, fleet, 0, &stale) < 0)
    printf("  Not current: %s\n", stale.message);
  if (cli_json_time(fleet, "silenced_until"))
    printf("  Silenced until %s\n",
           fst_time_text(cli_json_time(fleet, "silenced_until")).text);
  else if (fst_json_get_bool(fleet, "maintenance"))
    puts("  In a maintenance window");
  yajl_val slos = fst_json_get(fleet, "slos");
  for (size_t i = 0; i < fst_json_length(slos); i++)
    print_slo(fleet, fst_json_at(slos, i));
  print_states(fleet, fst_json_get(fleet, "states"));
  if (*TEXT(fleet, "history"))
    printf("  History: %s\n", TEXT(fleet, "history"));
  print_drops(fst_json_get(fleet, "drops"));
  print_notices(fst_json_get(fleet, "notices"));
}

static int print_json(const cli_daemon *daemon, fst_error *error) {
  fst_json *json = fst_json_new(true);
  if (!json)
    return fst_fail_memory(error);
  fst_json_object(json, NULL);
  fst_json_bool(json, "running", daemon->running);
  fst_json_number(json, "started", NUMBER(daemon->tree, "started"));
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
  bool json = cli_value(args, "json");
  if (status == 0 && json)
    status = print_json(&daemon, error);
  for (size_t i = 0; status == 0 && !json && i < daemon.fleet_count; i++) {
    if (i)
      putchar('\n');
    print_fleet(&daemon, daemon.fleets[i]);
    if (cli_value(args, "states"))
      print_rules(
          fst_json_get(fst_json_get(daemon.fleets[i], "states"), "states"));
  }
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
