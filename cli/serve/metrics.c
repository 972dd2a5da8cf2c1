#include "cli/serve/metrics.h"

#include "cli/common/concerns.h"
#include "core/base/array.h"

#include <math.h>
#include <string.h>

typedef struct {
  const char *name, *value;
} label;

/* A metric whose samples are being written. */
typedef struct family family;

typedef struct {
  FILE *file;
  const family *family;
  const cli_daemon *daemon;
  yajl_val fleet;
  bool begun;
} writer;

struct family {
  const char *name, *help;
  void (*write)(writer *to); /* the samples of one fleet */
  const char *key;           /* the member of the JSON that it reads */
  double divisor;            /* of that; 0 is 1 */
};

static void put_label(FILE *file, char before, label each) {
  fprintf(file, "%c%s=\"", before, each.name);
  for (const char *at = each.value; *at; at++) {
    if (strchr("\\\"\n", *at))
      putc('\\', file);
    putc(*at == '\n' ? 'n' : *at, file);
  }
  putc('"', file);
}

/* `labels` end in one without a name. What is unknown or empty is left out. */
static void put(writer *to, const label *labels, double value) {
  const family *of = to->family;
  if (isnan(value))
    return;
  const char *ending = strrchr(of->name, '_');
  if (!to->begun)
    fprintf(to->file, "# HELP fleetstate_%s %s\n# TYPE fleetstate_%s %s\n",
            of->name, of->help, of->name,
            ending && strcmp(ending, "_total") == 0 ? "counter" : "gauge");
  to->begun = true;
  fprintf(to->file, "fleetstate_%s", of->name);
  put_label(to->file, '{',
            (label){"fleet", fst_json_get_string(to->fleet, "name")});
  for (; labels && labels->name; labels++)
    if (*labels->value)
      put_label(to->file, ',', *labels);
  fprintf(to->file, "} %.15g\n", of->divisor ? value / of->divisor : value);
}

static double member(const writer *to, yajl_val object) {
  yajl_val value = fst_json_get(object, to->family->key);
  return YAJL_IS_TRUE(value) || YAJL_IS_FALSE(value)
             ? YAJL_IS_TRUE(value)
             : fst_json_get_number(value, NULL);
}

static bool is_fresh(const writer *to) {
  fst_error why;
  return cli_fleet_check_current(to->daemon, to->fleet, 0, &why) == 0;
}

static void of_freshness(writer *to) { put(to, NULL, is_fresh(to)); }

static void of_fleet(writer *to) { put(to, NULL, member(to, to->fleet)); }

static void put_members(writer *to, const char *name) {
  yajl_val object = fst_json_get(to->fleet, to->family->key);
  for (size_t i = 0; YAJL_IS_OBJECT(object) && i < object->u.object.len; i++)
    put(to, (label[]){{name, object->u.object.keys[i]}, {0}},
        fst_json_get_number(object->u.object.values[i], NULL));
}

static void by_reason(writer *to) { put_members(to, "reason"); }

static void by_kind(writer *to) { put_members(to, "kind"); }

/* Each SLO, or with `by_host` and Scope "host" each of its hosts. Without
 * `read`, the value is the family's member. */
static void put_slos(writer *to, bool by_host,
                     double (*read)(yajl_val subject)) {
  yajl_val slos = fst_json_get(to->fleet, "slos");
  for (size_t i = 0; i < fst_json_length(slos); i++) {
    yajl_val slo = fst_json_at(slos, i);
    yajl_val hosts = by_host ? fst_json_get(slo, "hosts") : NULL;
    label labels[] = {
        {"slo", fst_json_get_string(slo, "name")}, {"host", ""}, {0}};
    if (!fst_json_length(hosts))
      put(to, labels, read ? read(slo) : member(to, slo));
    for (size_t j = 0; j < fst_json_length(hosts); j++) {
      yajl_val host = fst_json_at(hosts, j);
      labels[1].value = fst_json_get_string(host, "host");
      put(to, labels, read ? read(host) : member(to, host));
    }
  }
}

static double judged(yajl_val subject) {
  return cli_level_of(subject) != CLI_UNKNOWN;
}

static double condition(yajl_val subject) {
  return (double[]){
      [CLI_OK] = 0, [CLI_UNKNOWN] = NAN, [CLI_WARNING] = 1, [CLI_CRITICAL] = 2}
      [cli_level_of(subject)];
}

static void of_slos(writer *to) { put_slos(to, false, NULL); }

static void of_subjects(writer *to) { put_slos(to, true, NULL); }

static void of_judged(writer *to) { put_slos(to, true, judged); }

static void of_conditions(writer *to) { put_slos(to, true, condition); }

static void of_findings(writer *to) {
  yajl_val findings = fst_json_get(to->fleet, "findings");
  for (size_t i = 0; i < fst_json_length(findings); i++) {
    yajl_val each = fst_json_at(findings, i);
    label labels[] = {{"kind", fst_json_get_string(each, "kind")},
                      {"host", fst_json_get_string(each, "host")},
                      {"metric", fst_json_get_string(each, "metric")},
                      /* "instance" is Prometheus's own. */
                      {"device", fst_json_get_string(each, "instance")},
                      {0}};
    if (isnan(fst_json_get_number(each, "to")))
      put(to, labels, member(to, each));
  }
}

static void put_state(writer *to, double id, const char *name, double value) {
  char number[24];
  snprintf(number, sizeof number, "%.0f", id);
  put(to, (label[]){{"state", number}, {"name", name}, {0}}, value);
}

static void of_present_state(writer *to) {
  yajl_val model = fst_json_get(to->fleet, "states");
  yajl_val states = fst_json_get(model, "states");
  double present = fst_json_get_number(model, "state");
  for (size_t i = 0; !isnan(present) && i <= fst_json_length(states); i++) {
    yajl_val state =
        i ? fst_json_at(states, i - 1) : fst_json_get(model, "unknown");
    double id = fst_json_get_number(state, "id");
    put_state(to, id, fst_json_get_string(state, "name"), id == present);
  }
}

static void put_chances(writer *to, const char *list, const char *id) {
  yajl_val states = fst_json_get(fst_json_get(to->fleet, "states"), list);
  for (size_t i = 0; i < fst_json_length(states); i++)
    put_state(to, fst_json_get_number(fst_json_at(states, i), id), "",
              member(to, fst_json_at(states, i)));
}

static void of_states(writer *to) { put_chances(to, "states", "id"); }

static void of_next_states(writer *to) { put_chances(to, "next", "state"); }

static const family families[] = {
    {"fleet_fresh",
     "1 if the fleet's answers are of the present. If 0, they are left out.",
     of_freshness, NULL, 0},
    {"step_timestamp_seconds", "The end of the last step.", of_fleet, "time",
     0},
    {"hosts_reporting", "Hosts that send values.", of_fleet, "reporting", 0},
    {"hosts_silent", "Hosts that stopped, and are not forgotten yet.", of_fleet,
     "silent", 0},
    {"hosts_lost",
     "Hosts that stopped unexpectedly, until they return or are retired.",
     of_fleet, "lost", 0},
    {"maintenance", "1 while no alert is raised.", of_fleet, "maintenance", 0},
    {"dropped_values_total", "Values that could not be used.", by_reason,
     "drops", 0},
    {"slo_condition", "0 is OKAY, 1 WARNING and 2 FAILURE.", of_conditions,
     NULL, 0},
    {"slo_judged",
     "0 while the condition is unknown, for lack of a value or a limit.",
     of_judged, NULL, 0},
    {"slo_ready", "1 once there is a forecast.", of_slos, "ready", 0},
    {"slo_horizon_seconds", "How far the risk looks ahead.", of_slos, "horizon",
     0},
    {"slo_value", "The SLO's metric or ratio.", of_subjects, "value", 0},
    {"slo_limit", "Its limit.", of_subjects, "limit", 0},
    {"slo_headroom", "The room left to the limit; negative beyond it.",
     of_subjects, "headroom", 0},
    {"slo_risk_ratio", "The probability of a miss within the horizon.",
     of_subjects, "probability", 0},
    {"slo_smoothed_risk_ratio", "The same, as the warning smooths it.",
     of_subjects, "smoothed", 0},
    {"slo_time_left_seconds", "Until the limit is expected to be passed.",
     of_subjects, "eta", 0},
    {"slo_time_left_low_seconds", "The early end of that time's range.",
     of_subjects, "eta_low", 0},
    {"slo_time_left_high_seconds", "The late end of that time's range.",
     of_subjects, "eta_high", 0},
    {"slo_forecast", "The worst value expected within the horizon.",
     of_subjects, "worst", 0},
    {"slo_forecast_low", "The low end of that value's range.", of_subjects,
     "worst_low", 0},
    {"slo_forecast_high", "The high end of that value's range.", of_subjects,
     "worst_high", 0},
    {"slo_budget_left_ratio", "The share of the error budget that is left.",
     of_subjects, "budget_left", 100},
    {"slo_burn_rate", "1 spends the budget in exactly its period.", of_subjects,
     "burn_rate", 0},
    {"findings_open", "Open findings.", by_kind, "open_findings", 0},
    {"finding_timestamp_seconds", "When an open finding was raised.",
     of_findings, "from", 0},
    {"finding_time_left_seconds", "Until what is filling is full.", of_findings,
     "eta", 0},
    {"state", "1 for the fleet's present state. State 0 is like no known one.",
     of_present_state, NULL, 0},
    {"state_share_ratio", "A state's share of the time.", of_states,
     "probability", 0},
    {"state_next_ratio", "The chance of being the next step's state.",
     of_next_states, "probability", 0}};

static void put_sinks(const cli_daemon *daemon, FILE *file) {
  yajl_val sinks = daemon->running ? fst_json_get(daemon->tree, "sinks") : NULL;
  if (fst_json_length(sinks))
    fputs("# HELP fleetstate_sink_ok 0 while notifications cannot be delivered "
          "to it.\n# TYPE fleetstate_sink_ok gauge\n",
          file);
  for (size_t i = 0; i < fst_json_length(sinks); i++) {
    fputs("fleetstate_sink_ok", file);
    put_label(
        file, '{',
        (label){"sink", fst_json_get_string(fst_json_at(sinks, i), "name")});
    fprintf(file, "} %d\n", fst_json_get_bool(fst_json_at(sinks, i), "ok"));
  }
}

void serve_metrics(const cli_daemon *daemon, FILE *file) {
  fprintf(
      file,
      "# HELP fleetstate_up 1 if the daemon runs and its status can be read.\n"
      "# TYPE fleetstate_up gauge\nfleetstate_up %d\n",
      daemon->running);
  put_sinks(daemon, file);
  for (size_t i = 0; i < FST_COUNT(families); i++) {
    writer to = {.file = file, .family = &families[i], .daemon = daemon};
    for (size_t j = 0; j < daemon->fleet_count; j++) {
      to.fleet = daemon->fleets[j];
      if (families[i].write == of_freshness || is_fresh(&to))
        families[i].write(&to);
    }
  }
}
