/* A fleet as JSON, which `status`, `hosts`, `check` and `report` read. */
#include "core/alert/wording.h"
#include "core/base/array.h"
#include "core/engine/parts.h"

#include <math.h>

enum { NOTICES_IN_STATUS = 20 };

static void describe_objective(const fst_fleet *fleet,
                               const fst_objective *objective, fst_json *json,
                               bool timeline) {
  const fst_slo_config *config = objective->config;
  fst_slo_health health = fst_slo_get_health(objective->slo);
  fst_json_object(json, NULL);
  fst_json_string(json, "name", config->name);
  fst_json_string(json, "template",
                  config->template ? config->template->name : NULL);
  fst_json_string(json, "metric", fst_quantity_of(config).text);
  fst_json_bool(json, "minimum", fst_slo_config_is_minimum(config));
  fst_json_string(json, "scope",
                  config->scope == FST_SCOPE_HOST ? "host" : "fleet");
  fst_json_number(json, "horizon", fst_seconds(config->horizon));
  fst_json_number(json, "hits", config->hits);
  fst_json_bool(json, "ready", health.ready);
  fst_json_string(json, "waiting", health.ready ? NULL : health.waiting);
  fst_json_time(json, "trained", health.trained);
  fst_alerts_describe(objective->alerts, fleet->now, json);
  fst_json_object(json, "model");
  fst_slo_describe(objective->slo, json);
  fst_json_end_object(json);
  fst_review_describe(objective->review, json, timeline);
  fst_json_end_object(json);
}

static void describe_templates(const fst_fleet *fleet, fst_json *json) {
  fst_json_array(json, "templates");
  for (size_t i = 0; i < fleet->config->slo_count; i++) {
    const fst_slo_config *template = &fleet->config->slos[i];
    if (!fst_slo_config_is_template(template))
      continue;
    fst_json_object(json, NULL);
    fst_json_string(json, "name", template->name);
    size_t count = 0;
    for (size_t j = 0; j < fleet->objective_count; j++)
      count += fleet->objectives[j]->config->template == template;
    fst_json_number(json, "slos", count);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_number(json, "refused_slos", fleet->refused_instances);
}

static void describe_states(const fst_fleet *fleet, fst_json *json,
                            bool timeline) {
  if (!fleet->states) {
    fst_json_string(json, "states", NULL);
    return;
  }
  fst_states_health health = fst_states_get_health(fleet->states);
  fst_json_object(json, "states");
  fst_json_bool(json, "ready", health.ready);
  fst_json_string(json, "waiting", health.ready ? NULL : health.waiting);
  fst_json_time(json, "published_step", fleet->config->states.step);
  fst_states_describe(fleet->states, json, timeline);
  fst_json_end_object(json);
}

void fst_fleet_describe(const fst_fleet *fleet, fst_json *json, bool timeline) {
  fst_json_string(json, "name", fleet->config->name);
  fst_json_number(json, "step", fst_seconds(fleet->config->step));
  fst_json_time(json, "time", fleet->now);
  fst_json_number(json, "reporting", fleet->reporting);
  fst_json_number(json, "silent", fleet->silent);
  fst_json_number(json, "metrics", fleet->metric_count);
  fst_json_bool(json, "maintenance", fleet->maintenance);
  fst_outages_describe(fleet->outages, json);
  fst_silences_describe(&fleet->silences, fleet->now, json);
  fst_json_string(json, "history",
                  *fleet->history_note ? fleet->history_note : NULL);
  fst_json_array(json, "slos");
  for (size_t i = 0; i < fleet->objective_count; i++)
    describe_objective(fleet, fleet->objectives[i], json, timeline);
  fst_json_end_array(json);
  describe_templates(fleet, json);
  fst_roles_describe(fleet->roles, json);
  fst_findings_describe(fleet->findings, json);
  describe_states(fleet, json, timeline);
  if (timeline) {
    fst_host_samples_describe(fleet->samples, json);
    fst_json_array(json, "metric_names");
    for (size_t i = 0; fleet->metrics && i < fst_names_end(fleet->metrics); i++)
      fst_json_string(json, NULL, fst_names_get(fleet->metrics, i));
    fst_json_end_array(json);
  }

  const fst_records *notices = &fleet->notices;
  size_t shown =
      timeline ? notices->count : FST_MIN(notices->count, NOTICES_IN_STATUS);
  fst_json_array(json, "notices");
  for (size_t i = notices->count - shown; i < notices->count; i++) {
    fst_notice notice = fst_record_notice(&notices->items[i]);
    fst_notice_describe(&notice, json);
  }
  fst_json_end_array(json);
}
