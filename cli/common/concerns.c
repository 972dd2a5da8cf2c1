#include "cli/common/concerns.h"

#include "core/base/array.h"
#include "core/base/pattern.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAMES_SHOWN = 5 };

#define TEXT(object, key) fst_json_get_string(object, key)
#define NUMBER(object, key) fst_json_get_number(object, key)

void cli_name_list_add(cli_name_list *list, const char *name) {
  if (list->count++ < NAMES_SHOWN)
    fst_text_append(list->text, sizeof list->text, "%s%s",
                    *list->text ? ", " : "", name);
}

const char *cli_name_list_end(cli_name_list *list, size_t count) {
  size_t shown = FST_MIN(list->count, NAMES_SHOWN);
  if (count > shown)
    fst_text_append(list->text, sizeof list->text, " and %zu more",
                    count - shown);
  return list->text;
}

void cli_daemon_concerns(const cli_daemon *daemon, const cli_concerns *to) {
  if (!daemon->running)
    return;
  yajl_val troubles = fst_json_get(daemon->tree, "troubles");
  for (size_t i = 0; i < fst_json_length(troubles); i++)
    to->take(to->context, CLI_WARNING, TEXT(fst_json_at(troubles, i), NULL));
  yajl_val sinks = fst_json_get(daemon->tree, "sinks");
  for (size_t i = 0; i < fst_json_length(sinks); i++) {
    yajl_val sink = fst_json_at(sinks, i);
    if (fst_json_get_bool(sink, "ok"))
      continue;
    fst_error words;
    fst_error_set(&words, "%s has been failing since %s: %s",
                  TEXT(sink, "name"),
                  fst_time_text(fst_json_get_time(sink, "failing_since")).text,
                  TEXT(sink, "error"));
    to->take(to->context, CLI_WARNING, words.message);
  }
}

/* Whether a silence or a maintenance window covers all that the host does. */
static bool is_expected(yajl_val fleet, const char *host) {
  yajl_val silences = fst_json_get(fleet, "silences");
  fst_patterns hosts = {0};
  for (size_t i = 0; i < fst_json_length(silences); i++) {
    yajl_val silence = fst_json_at(silences, i);
    if (*TEXT(silence, "host") && !*TEXT(silence, "slo"))
      fst_patterns_add(&hosts, TEXT(silence, "host"), &(fst_error){""});
  }
  bool named = fst_patterns_match(&hosts, host);
  fst_patterns_release(&hosts);
  return named || fst_json_get_bool(fleet, "maintenance");
}

bool cli_host_is_lost(yajl_val fleet, const char *host) {
  yajl_val absences = fst_json_get(fleet, "absences");
  for (size_t i = 0; i < fst_json_length(absences); i++)
    if (strcmp(TEXT(fst_json_at(absences, i), "host"), host) == 0)
      return fst_json_get_bool(fst_json_at(absences, i), "lost") &&
             !is_expected(fleet, host);
  return false;
}

static void name_lost(yajl_val fleet, const cli_concerns *to) {
  yajl_val absences = fst_json_get(fleet, "absences");
  cli_name_list names = {0}, expected = {0};
  fst_time latest = 0;
  size_t wrong_clocks = 0;
  double hosts = NUMBER(fleet, "lost");
  fst_error words;
  for (size_t i = 0; i < fst_json_length(absences); i++) {
    yajl_val absence = fst_json_at(absences, i);
    fst_time heard = fst_json_get_time(absence, "heard");
    if (!fst_json_get_bool(absence, "lost"))
      continue;
    if (is_expected(fleet, TEXT(absence, "host"))) {
      hosts -= NUMBER(absence, "hosts");
      cli_name_list_add(&expected, TEXT(absence, "host"));
      continue;
    }
    double offset = NUMBER(absence, "offset");
    if (fabs(offset) > 0 && wrong_clocks++ < NAMES_SHOWN) {
      hosts -= NUMBER(absence, "hosts");
      fst_error_set(
          &words, "%s is left out, as its clock is %s %s",
          TEXT(absence, "host"),
          fst_duration_text(llround(fmin(fabs(offset), 1e10)) * FST_SECOND)
              .text,
          offset > 0 ? "ahead" : "behind");
      to->take(to->context, CLI_WARNING, words.message);
      continue;
    }
    if (!fst_json_get_bool(absence, "site")) {
      cli_name_list_add(&names, TEXT(absence, "host"));
      latest = FST_MAX(latest, heard);
      continue;
    }
    hosts -= NUMBER(absence, "hosts");
    fst_error_set(&words, "site %s, with %.0f hosts, has been silent since %s",
                  TEXT(absence, "host"), NUMBER(absence, "hosts"),
                  fst_time_text(heard).text);
    to->take(to->context, CLI_CRITICAL, words.message);
  }
  fst_error_set(&words, "down during maintenance: %s",
                cli_name_list_end(&expected, expected.count));
  if (expected.count)
    to->take(to->context, CLI_OK, words.message);
  if (!names.count)
    return;
  size_t count = hosts > (double)names.count ? (size_t)hosts : names.count;
  fst_error_set(&words, "%zu %s been silent since %s%s: %s", count,
                count > 1 ? "hosts have" : "host has",
                fst_time_text(latest).text, count > 1 ? " or before" : "",
                cli_name_list_end(&names, count));
  to->take(to->context, CLI_WARNING, words.message);
}

void cli_fleet_concerns(yajl_val fleet, const cli_concerns *to) {
  name_lost(fleet, to);
  fst_error words;
  yajl_val templates = fst_json_get(fleet, "templates");
  for (size_t i = 0; i < fst_json_length(templates); i++) {
    if (NUMBER(fst_json_at(templates, i), "slos") > 0)
      continue;
    fst_error_set(&words, "the template %s matches no metric",
                  TEXT(fst_json_at(templates, i), "name"));
    to->take(to->context, CLI_UNKNOWN, words.message);
  }
  if (NUMBER(fleet, "refused_slos") > 0) {
    fst_error_set(&words,
                  "%.0f SLOs from templates are not watched: raise MaxSLOs, "
                  "unless their names are taken",
                  NUMBER(fleet, "refused_slos"));
    to->take(to->context, CLI_WARNING, words.message);
  }
}

int cli_fleet_check_current(const cli_daemon *daemon, yajl_val fleet,
                            fst_time most_age, fst_error *error) {
  int status = cli_daemon_check_fresh(daemon, fleet, most_age, error);
  if (status < 0 || !(NUMBER(fleet, "no_data") > 0))
    return status;
  return fst_fail(error, -ESTALE,
                  "fleet %s has had no step since %s, as no values arrive",
                  TEXT(fleet, "name"),
                  fst_time_text(fst_json_get_time(fleet, "updated")).text);
}

const char *cli_level_name(cli_level level) {
  static const char *const names[] = {"OKAY", "UNKNOWN", "WARNING", "FAILURE"};
  return names[level];
}

cli_level cli_level_of(yajl_val subject) {
  for (cli_level level = CLI_OK; level <= CLI_CRITICAL; level++)
    if (strcmp(TEXT(subject, "condition"), cli_level_name(level)) == 0)
      return level;
  return CLI_UNKNOWN;
}

yajl_val cli_last_notice(yajl_val fleet, yajl_val slo) {
  yajl_val notices = fst_json_get(fleet, "notices");
  for (size_t i = fst_json_length(notices); i-- > 0;) {
    yajl_val notice = fst_json_at(notices, i);
    const char *host = TEXT(notice, "host");
    if (strcmp(TEXT(notice, "kind"), "slo") == 0 &&
        strcmp(TEXT(notice, "slo"), TEXT(slo, "name")) == 0 &&
        (!*host || strcmp(host, TEXT(slo, "host")) == 0))
      return cli_level_of(notice) == cli_level_of(slo) ? notice : NULL;
  }
  return NULL;
}

static double gravity_of(yajl_val slo, int key) {
  switch (key) {
  case 0:
    return cli_level_of(slo);
  case 1:
    return fmax(NUMBER(slo, "burn_rate"), 1);
  case 2:
    return fmax(NUMBER(slo, "probability"), 0);
  default:
    return fmax(-NUMBER(slo, "budget_left"), -100);
  }
}

static int compare_slos(const void *left, const void *right) {
  yajl_val a = *(const yajl_val *)left;
  yajl_val b = *(const yajl_val *)right;
  for (int key = 0; key < 4; key++)
    if (gravity_of(a, key) != gravity_of(b, key))
      return FST_COMPARE(gravity_of(b, key), gravity_of(a, key));
  return strcmp(TEXT(a, "name"), TEXT(b, "name"));
}

yajl_val *cli_slos_by_gravity(yajl_val fleet, size_t *count) {
  yajl_val slos = fst_json_get(fleet, "slos");
  *count = fst_json_length(slos);
  yajl_val *sorted = FST_ARRAY(yajl_val, *count);
  for (size_t i = 0; sorted && i < *count; i++)
    sorted[i] = fst_json_at(slos, i);
  if (sorted)
    qsort((void *)sorted, *count, sizeof(yajl_val), compare_slos);
  return sorted;
}
