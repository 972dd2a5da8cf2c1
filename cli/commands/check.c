/* A plugin for Nagios and its kin. */
#include "cli/common/daemon.h"
#include "core/base/text.h"

#include <math.h>
#include <string.h>

/* By rising gravity: a known problem outranks a lack of knowledge. */
typedef enum { OK, UNKNOWN, WARNING, CRITICAL } level;

static const struct {
  const char *name;
  int exit_status;
} levels[] = {{"OK", 0}, {"UNKNOWN", 3}, {"WARNING", 1}, {"CRITICAL", 2}};

static const cli_flag flags[] = {
    {"slo", "NAME", "only this SLO", 0},
    {"max-age", "D",
     "answers older than this are UNKNOWN; default: two steps, Lateness and "
     "30s",
     0},
    {0}};

typedef struct {
  level level;
  char text[1024]; /* of the gravest level so far */
  char performance[4096];
} verdict;

static void find(verdict *result, level gravity, const char *text) {
  if (gravity > result->level)
    result->text[0] = '\0';
  if (gravity < result->level)
    return;
  result->level = gravity;
  fst_text_append(result->text, sizeof result->text, "%s%s",
                  *result->text ? ". " : "", text);
}

static void measure(verdict *result, const char *name, const char *what,
                    double value, const char *rest) {
  char label[160] = "";
  fst_text_append(label, sizeof label, "%s_%s", name, what);
  for (char *at = label; (at = strpbrk(at, "'=|"));)
    *at = '_';
  if (!isnan(value) && strlen(result->performance) + 2 * sizeof label <
                           sizeof result->performance)
    fst_text_append(result->performance, sizeof result->performance,
                    " '%s'=%.*f%s", label, fabs(value) < 1 ? 6 : 2, value,
                    rest);
}

static void check_slo(verdict *result, yajl_val fleet, yajl_val slo) {
  const char *name = fst_json_get_string(slo, "name");
  const char *waiting = fst_json_get_string(slo, "waiting");
  const char *message =
      fst_json_get_string(cli_json_last_notice(fleet, slo), "message");
  double risk = 100 * fst_json_get_number(slo, "probability");
  int condition = cli_json_condition(slo);
  fst_error words;
  if (condition && *message)
    fst_error_set(&words, "%s", message);
  else if (condition)
    fst_error_set(&words, "%s: %s", name, condition > 1 ? "missed" : "at risk");
  else if (*waiting)
    fst_error_set(&words, "%s: not trained, waiting for %s", name, waiting);
  else if (isnan(risk))
    fst_error_set(&words, "%s: no values to judge by", name);
  else
    fst_error_set(&words, "%s: %.0f%% risk", name, fmin(risk, 99));
  level calm = *waiting || isnan(risk) ? UNKNOWN : OK;
  find(result,
       condition > 1 ? CRITICAL
       : condition   ? WARNING
                     : calm,
       words.message);

  char limit[400] = "";
  if (!isnan(fst_json_get_number(slo, "limit")))
    fst_text_append(limit, sizeof limit, ";;%f%s",
                    fst_json_get_number(slo, "limit"),
                    fst_json_get_bool(slo, "minimum") ? ":" : "");
  measure(result, name, "risk", risk, "%;;;0;100");
  measure(result, name, "value", fst_json_get_number(slo, "value"), limit);
  measure(result, name, "budget_left", fst_json_get_number(slo, "budget_left"),
          "%");
}

static void check_states(verdict *result, yajl_val fleet) {
  const char *name = fst_json_get_string(fleet, "name");
  yajl_val states = fst_json_get(fleet, "states");
  const char *waiting = fst_json_get_string(states, "waiting");
  double state = fst_json_get_number(states, "state");
  bool alone = !fst_json_length(fst_json_get(fleet, "slos"));
  bool deserted = fst_json_get_number(fleet, "reporting") == 0;
  fst_error words;
  if (deserted)
    fst_error_set(&words, "fleet %s: no host reports", name);
  else if (*waiting)
    fst_error_set(&words, "fleet %s: no states yet, waiting for %s", name,
                  waiting);
  else if (isnan(state))
    fst_error_set(&words, "fleet %s: reporting", name);
  else
    fst_error_set(&words, "fleet %s: state %.0f, %s", name, state,
                  fst_json_get_string(states, "name"));
  if (alone || !isnan(state))
    find(result, deserted || *waiting ? UNKNOWN : OK, words.message);
  measure(result, name, "state", state, "");
  measure(result, name, "reporting", fst_json_get_number(fleet, "reporting"),
          "");
  measure(result, name, "silent", fst_json_get_number(fleet, "silent"), "");
}

static void check_fleet(verdict *result, const cli_daemon *daemon,
                        yajl_val fleet, const char *wanted, fst_time most_age) {
  fst_error stale;
  bool fresh = cli_daemon_check_fresh(daemon, fleet, most_age, &stale) == 0;
  bool concerned = !wanted;
  yajl_val slos = fst_json_get(fleet, "slos");
  for (size_t i = 0; i < fst_json_length(slos); i++) {
    yajl_val slo = fst_json_at(slos, i);
    if (wanted && strcmp(wanted, fst_json_get_string(slo, "name")) != 0)
      continue;
    concerned = true;
    if (fresh)
      check_slo(result, fleet, slo);
  }
  if (concerned && !fresh && !strstr(result->text, stale.message))
    find(result, UNKNOWN, stale.message);
  if (fresh && !wanted)
    check_states(result, fleet);
}

static int run(const cli_args *args, fst_error *error) {
  fst_time most_age = 0;
  if (cli_duration(args, "max-age", &most_age, error) < 0)
    return CLI_USAGE;
  const char *wanted = cli_value(args, "slo");
  verdict result = {OK, "", ""};
  cli_daemon daemon;
  if (cli_daemon_read(args, FST_STORED_STATUS, &daemon, error) < 0 ||
      cli_daemon_check_slo(&daemon, wanted, error) < 0)
    find(&result, UNKNOWN, error->message);
  else
    for (size_t i = 0; i < daemon.fleet_count; i++)
      check_fleet(&result, &daemon, daemon.fleets[i], wanted, most_age);
  cli_daemon_release(&daemon);

  /* Nagios takes what follows a bar for performance data. */
  for (char *at = result.text; (at = strchr(at, '|'));)
    *at = '/';
  fst_text_clean(result.text);
  printf("FLEETSTATE %s - %s%s%s\n", levels[result.level].name, result.text,
         *result.performance ? " |" : "", result.performance);
  return levels[result.level].exit_status;
}

const cli_command cli_check = {
    .name = "check",
    .operands = "",
    .summary = "Check the daemon's SLOs, as a Nagios plugin",
    .details = "Exits with 0 for OK, 1 for WARNING, 2 for FAILURE, and 3 if "
               "the answers are stale, a model is not trained yet or the "
               "usage is wrong.",
    .example = "check --slo checkout",
    .flags = {cli_daemon_flags, flags},
    .failure_status = 3,
    .run = run};
