#include "plugins/gmond/metrics.h"

#include "core/base/identifier.h"

#include <fnmatch.h>
#include <stdio.h>

#define PLAIN                                                                  \
  "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static void keep_only(char *text, const char *allowed) {
  while (*(text += strspn(text, allowed)))
    *text = '_';
}

/* gmond would replace odd letters too, but then two names could become one. */
static void set_name(ganglia_metric *metric, const char *owner,
                     const char *part, const char *item) {
  char whole[3 * FST_NAME_SIZE];
  size_t length = snprintf(whole, sizeof whole, FST_GANGLIA_PREFIX "%s.%s%s%s",
                           owner, part, *item ? "." : "", item);
  int room = sizeof metric->name - sizeof "-12345678";
  snprintf(metric->name, sizeof metric->name, "%.*s", room, whole);
  keep_only(metric->name, PLAIN);
  if (strcmp(metric->name, whole) != 0)
    fst_text_append(metric->name, sizeof metric->name, "-%08x",
                    (unsigned)fst_hash(whole, length));
}

static const char *description_of(const char *name) {
  static const char *const descriptions[][2] = {
      {"risk", "The chance that the SLO is missed within its horizon"},
      {"smoothed", "The risk as the warning judges it"},
      {"warning", "1 in WARNING or FAILURE"},
      {"violated", "1 if the SLO was missed in the last step"},
      {"ready", "1 once there is a model"},
      {"value", "What the SLO judges"},
      {"limit", "What the value is judged against"},
      {"headroom", "The room that is left to the limit"},
      {"eta_", "One end of the range of the time left"},
      {"eta", "The time until the limit is expected to be passed"},
      {"worst_", "One end of the range of the worst value"},
      {"worst", "The worst value that is expected within the horizon"},
      {"budget_left", "What is left of the error budget"},
      {"burn_rate", "How fast the error budget is used; 1 just uses it up"},
      {"states_", "How the model of the states is doing"},
      {"state_", "1 while the fleet is in this state"},
      {"state", "The number of the state; 0 is like no known one"},
      {"share_", "The share of time spent in this state"},
      {"next_", "The chance that this state comes next"},
      {"dropped_", "Values that did not count, per second"}};
  for (size_t i = 0; i < FST_COUNT(descriptions); i++)
    if (strncmp(name, descriptions[i][0], strlen(descriptions[i][0])) == 0)
      return descriptions[i][1];
  return "How the model of the SLO is doing";
}

static const char *fleet_of(const fst_output *output) {
  return output->host + strlen("fleet-");
}

static void describe_pair(const fst_output *output, unit_table *units,
                          ganglia_metric *metrics) {
  bool of_hosts = strcmp(output->type, "fleet_hosts") == 0;
  static const char *const words[2][2][2] = {
      {{"mean", "The mean across the hosts of the fleet"},
       {"deviation", "The standard deviation across the hosts of the fleet"}},
      {{"reporting", "Hosts that send values"},
       {"silent", "Hosts that have stopped sending"}}};
  const char *subject = of_hosts ? "hosts" : output->type_instance;
  for (size_t i = 0; i < 2; i++) {
    ganglia_metric *metric = &metrics[i];
    const char *word = words[of_hosts][i][0];
    *metric = (ganglia_metric){
        .units =
            of_hosts ? (fst_word){"hosts"} : unit_table_find(units, subject),
        .group = of_hosts ? "fleetstate" : "fleetstate_aggregates",
        .description = words[of_hosts][i][1],
        .value = output->values[output->count - 2 + i]};
    set_name(metric, fleet_of(output), of_hosts ? subject : word,
             of_hosts ? word : subject);
    fst_text_append(metric->title, sizeof metric->title, "Fleet %s %s %s",
                    fleet_of(output), subject, word);
  }
}

/* A host's own risk stays on the collector: sent in that host's name, it would
 * make Ganglia believe that a dead host is up. */
static void describe_slo(const fst_output *output, ganglia_metric *metric) {
  const char *name = output->type_instance;
  bool of_host = strncmp(output->host, "fleet-", strlen("fleet-")) != 0;
  set_name(metric, output->instance, name, of_host ? output->host : "");
  fst_text_append(metric->title, sizeof metric->title, "SLO %s %s%s%s",
                  output->instance + strlen("slo_"), name,
                  of_host ? " on " : "", of_host ? output->host : "");
  if (of_host)
    metric->group = "fleetstate_hosts";
}

/* Unknown for a ratio, and for an SLO that a template made. */
static fst_word units_of_slo(const char *name, const fst_config *config,
                             unit_table *units) {
  char identifier[FST_IDENTIFIER_SIZE] = "";
  for (size_t i = 0; i < config->fleet_count; i++)
    for (size_t j = 0; j < config->fleets[i].slo_count; j++) {
      const fst_slo_config *slo = &config->fleets[i].slos[j];
      if (slo->metric && !*identifier && strcmp(slo->name, name) == 0)
        fst_identifier_encode(slo->metric, identifier);
    }
  return unit_table_find(units, identifier);
}

static void describe_answer(const fst_output *output, const fst_config *config,
                            unit_table *units, ganglia_metric *metric) {
  bool of_health = strcmp(output->instance, "health") == 0;
  *metric =
      (ganglia_metric){.group = of_health ? "fleetstate_health" : "fleetstate",
                       .description = description_of(output->type_instance),
                       .is_counter = strcmp(output->type, "derive") == 0,
                       .value = output->values[0]};
  static const char *const type_units[][2] = {
      {"percent", "%"}, {"duration", "s"}, {"derive", "values/s"}};
  for (size_t i = 0; i < FST_COUNT(type_units); i++)
    if (strcmp(output->type, type_units[i][0]) == 0)
      snprintf(metric->units.text, sizeof metric->units, "%s",
               type_units[i][1]);
  if (strcmp(output->instance, "findings") == 0)
    metric->description = "Open findings of this kind";
  if (strncmp(output->instance, "slo_", strlen("slo_")) == 0) {
    describe_slo(output, metric);
    if (!fnmatch("@(value|limit|worst*)", output->type_instance, FNM_EXTMATCH))
      metric->units =
          units_of_slo(output->instance + strlen("slo_"), config, units);
    return;
  }
  set_name(metric, fleet_of(output), output->instance, output->type_instance);
  fst_text_append(metric->title, sizeof metric->title, "Fleet %s %s",
                  fleet_of(output), output->type_instance);
}

size_t translate_output(const fst_output *output, const fst_config *config,
                        unit_table *units,
                        ganglia_metric metrics[MOST_METRICS_PER_OUTPUT]) {
  /* Which fleet judges a host is for Prometheus's queries alone. */
  if (output->count == 1 && !fnmatch("fleet-*", output->type_instance, 0))
    return 0;
  size_t count = output->count > 1 ? 2 : 1;
  if (count == 2)
    describe_pair(output, units, metrics);
  else
    describe_answer(output, config, units, metrics);
  for (size_t i = 0; i < count; i++) {
    metrics[i].interval = output->interval;
    keep_only(metrics[i].title, PLAIN " ");
    keep_only(metrics[i].units.text, PLAIN " %/");
  }
  return count;
}
