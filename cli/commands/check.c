/* A plugin for Nagios and its kin. */
#include "cli/common/concerns.h"
#include "cli/common/finding_lines.h"
#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the gravest level; the rest are counted. */
enum { MOST_TEXTS = 5 };

/* Nagios cuts off long output. The SLOs leave room for the fleet's figures. */
enum { PERFORMANCE_SIZE = 4096, SLO_PERFORMANCE = 3000 };

#define TEXT(object, key) fst_json_get_string(object, key)
#define NUMBER(object, key) fst_json_get_number(object, key)

static const struct {
  const char *name;
  int exit_status;
} levels[] = {{"OK", 0}, {"UNKNOWN", 3}, {"WARNING", 1}, {"CRITICAL", 2}};

static const cli_flag flags[] = {
    {"slo", "NAME", "only this SLO", 0},
    {"findings", NULL, "an open finding is a WARNING too", 0},
    {"max-age", "D",
     "answers older than this are UNKNOWN; default: two steps, Lateness and "
     "30s",
     0},
    {0}};

typedef struct {
  const cli_daemon *daemon;
  const char *wanted; /* an SLO's name, or NULL */
  bool findings;
  fst_time most_age;

  cli_level level;
  size_t counts[CLI_CRITICAL + 1];
  char text[1400]; /* of the gravest level so far */
  char performance[PERFORMANCE_SIZE];
} verdict;

static void find(void *context, cli_level level, const char *text) {
  verdict *result = context;
  if (level == result->level && strstr(result->text, text))
    return;
  if (level > result->level)
    result->text[0] = '\0';
  result->level = FST_MAX(result->level, level);
  if (result->counts[level]++ < MOST_TEXTS && level == result->level)
    fst_text_append(result->text, sizeof result->text, "%s%s",
                    *result->text ? ". " : "", text);
}

/* With no host left, nothing is known, whoever is at fault. */
static void find_unknown(void *context, cli_level level, const char *text) {
  find(context, level == CLI_CRITICAL ? level : CLI_UNKNOWN, text);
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

/* "FLEET/" if another fleet has an SLO of that name too, and otherwise "". */
static void qualify(const verdict *result, yajl_val fleet, const char *name,
                    char *prefix, size_t size) {
  *prefix = '\0';
  for (size_t i = 0; i < result->daemon->fleet_count; i++) {
    yajl_val other = result->daemon->fleets[i];
    yajl_val slos = other == fleet ? NULL : fst_json_get(other, "slos");
    for (size_t j = 0; j < fst_json_length(slos) && !*prefix; j++)
      if (strcmp(TEXT(fst_json_at(slos, j), "name"), name) == 0)
        fst_text_append(prefix, size, "%s/", TEXT(fleet, "name"));
  }
}

static cli_level word_slo(yajl_val fleet, yajl_val slo, fst_error *words) {
  const char *name = TEXT(slo, "name");
  const char *message = TEXT(cli_last_notice(fleet, slo), "message");
  double risk = 100 * NUMBER(slo, "probability");
  cli_level level = cli_level_of(slo);
  /* Burn rates need no model, and a template's next SLO may come any time. */
  bool needs_model =
      !fst_json_get_bool(slo, "by_burn") && !*TEXT(slo, "template");
  if (level > CLI_UNKNOWN) {
    /* The notice has the causes, if it is still listed. */
    fst_error_set(words, "%s", *message ? message : TEXT(slo, "message"));
  } else if (level == CLI_UNKNOWN) {
    fst_error_set(words, "%s: no values to judge by, %s", name,
                  TEXT(slo, "unknown"));
  } else if (*TEXT(slo, "waiting") && needs_model) {
    fst_error_set(words, "%s: not trained, waiting for %s", name,
                  TEXT(slo, "waiting"));
    level = CLI_UNKNOWN;
  } else if (fst_json_get_bool(slo, "idle")) {
    fst_error_set(words, "%s: no traffic", name);
  } else if (isnan(risk)) {
    fst_error_set(words, "%s: no alert, and no forecast yet", name);
  } else {
    fst_error_set(words, "%s: %.0f%% risk%s", name, fmin(risk, 99),
                  strcmp(TEXT(slo, "basis"), "guess") ? "" : " (a guess)");
  }
  return level;
}

static void measure_slo(verdict *result, const char *name, yajl_val slo) {
  char limit[400] = "";
  if (strlen(result->performance) > SLO_PERFORMANCE)
    return;
  if (!isnan(NUMBER(slo, "limit")))
    fst_text_append(limit, sizeof limit, ";;%f%s", NUMBER(slo, "limit"),
                    fst_json_get_bool(slo, "minimum") ? ":" : "");
  measure(result, name, "risk", 100 * NUMBER(slo, "probability"), "%;;;0;100");
  measure(result, name, "value", NUMBER(slo, "value"), limit);
  measure(result, name, "budget_left", NUMBER(slo, "budget_left"), "%");
}

/* Without --slo, the fleet's lost hosts are named anyway. */
static void check_hosts(verdict *result, yajl_val fleet, yajl_val slo) {
  yajl_val hosts = fst_json_get(slo, "hosts");
  cli_name_list lost = {0};
  for (size_t i = 0; i < fst_json_length(hosts); i++) {
    yajl_val host = fst_json_at(hosts, i);
    if (fst_json_get_bool(host, "silent") &&
        cli_host_is_lost(fleet, TEXT(host, "host")))
      cli_name_list_add(&lost, TEXT(host, "host"));
  }
  fst_error words;
  fst_error_set(&words, "%s: nothing is heard from %s", TEXT(slo, "name"),
                cli_name_list_end(&lost, lost.count));
  if (lost.count)
    find(result, CLI_WARNING, words.message);
}

/* Returns how many SLOs were asked about. */
static size_t check_slos(verdict *result, yajl_val fleet, bool current) {
  size_t count, asked = 0, well = 0;
  yajl_val *slos = cli_slos_by_gravity(fleet, &count);
  if (!slos)
    find(result, CLI_UNKNOWN, "out of memory");
  bool few = count < MOST_TEXTS || result->wanted;
  fst_error words, first;
  for (size_t i = 0; slos && i < count; i++) {
    const char *name = TEXT(slos[i], "name");
    if (result->wanted && strcmp(result->wanted, name) != 0)
      continue;
    asked++;
    /* This is the one answer that needs no values. */
    if (!current && !(result->daemon->running && NUMBER(fleet, "no_data") > 0 &&
                      strcmp(TEXT(slos[i], "reason"), "silence") == 0))
      continue;
    char label[200];
    qualify(result, fleet, name, label, sizeof label);
    cli_level level = word_slo(fleet, slos[i], &words);
    if (*label)
      fst_error_prefix(&words, "fleet %s", TEXT(fleet, "name"));
    if (level != CLI_OK || few)
      find(result, level, words.message);
    else if (!well++)
      first = words;
    if (result->wanted)
      check_hosts(result, fleet, slos[i]);
    fst_text_append(label, sizeof label, "%s", name);
    measure_slo(result, label, slos[i]);
  }
  if (well) {
    fst_error_set(&words, "%zu SLOs are OKAY, the worst being %s", well,
                  first.message);
    find(result, CLI_OK, words.message);
  }
  free((void *)slos);
  return asked;
}

static void check_findings(verdict *result, yajl_val fleet) {
  cli_finding_lines lines;
  if (cli_finding_lines_make(fst_json_get(fleet, "findings"), &lines) < 0) {
    find(result, CLI_UNKNOWN, "out of memory");
    return;
  }
  for (size_t i = 0; i < lines.open; i++) {
    fst_error words;
    fst_error_set(&words, "%s: %s", lines.items[i].hosts, lines.items[i].text);
    find(result, CLI_WARNING, words.message);
  }
  if (!lines.open)
    find(result, CLI_OK, "no findings");
  measure(result, TEXT(fleet, "name"), "findings", (double)lines.open, "");
  free(lines.items);
}

static void check_states(verdict *result, yajl_val fleet) {
  const char *name = TEXT(fleet, "name");
  yajl_val states = fst_json_get(fleet, "states");
  const char *waiting = TEXT(states, "waiting");
  double state = NUMBER(states, "state");
  bool alone =
      !fst_json_length(fst_json_get(fleet, "slos")) && !result->findings;
  bool deserted = NUMBER(fleet, "reporting") == 0;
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
                  TEXT(states, "name"));
  if (alone || deserted || !isnan(state))
    find(result, deserted || *waiting ? CLI_UNKNOWN : CLI_OK, words.message);
  measure(result, name, "state", state, "");
  measure(result, name, "reporting", NUMBER(fleet, "reporting"), "");
  measure(result, name, "silent", NUMBER(fleet, "silent"), "");
}

static void check_fleet(verdict *result, yajl_val fleet) {
  fst_error stale;
  bool current = cli_fleet_check_current(result->daemon, fleet,
                                         result->most_age, &stale) == 0;
  if (!check_slos(result, fleet, current) && result->wanted)
    return;
  if (!current) {
    find(result, CLI_UNKNOWN, stale.message);
    return;
  }
  if (result->findings)
    check_findings(result, fleet);
  if (result->wanted)
    return;
  check_states(result, fleet);
  bool deserted = NUMBER(fleet, "reporting") == 0;
  cli_fleet_concerns(fleet,
                     &(cli_concerns){deserted ? find_unknown : find, result});
}

static int run(const cli_args *args, fst_error *error) {
  cli_daemon daemon;
  verdict result = {.daemon = &daemon,
                    .wanted = cli_value(args, "slo"),
                    .findings = cli_value(args, "findings")};
  if (cli_duration(args, "max-age", &result.most_age, error) < 0)
    return CLI_USAGE;
  if (cli_daemon_read(args, FST_STORED_STATUS, &daemon, error) < 0 ||
      cli_daemon_check_slo(&daemon, result.wanted, error) < 0) {
    find(&result, CLI_UNKNOWN, error->message);
  } else {
    for (size_t i = 0; i < daemon.fleet_count; i++)
      check_fleet(&result, daemon.fleets[i]);
    cli_daemon_concerns(&daemon, &(cli_concerns){find, &result});
  }
  cli_daemon_release(&daemon);

  if (result.counts[result.level] > MOST_TEXTS)
    fst_text_append(result.text, sizeof result.text, ". And %zu more",
                    result.counts[result.level] - MOST_TEXTS);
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
    .details = "Exits with 0 for OK; 1 for a WARNING, a lost host or a failing "
               "sink; 2 for a FAILURE or a lost site; and 3 if the answers are "
               "stale, an SLO has no values or no model yet, or the usage is "
               "wrong.",
    .example = "check --slo checkout",
    .flags = {cli_daemon_flags, flags},
    .failure_status = 3,
    .run = run};
