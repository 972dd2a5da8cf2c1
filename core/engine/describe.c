/* A fleet as JSON, which `status`, `hosts`, `check` and `report` read. */
#include "core/alert/wording.h"
#include "core/base/array.h"
#include "core/engine/parts.h"

#include <math.h>

enum { NOTICES_IN_STATUS = 20 };

static void describe_time(fst_json *json, const char *key, fst_time time) {
  fst_json_number(json, key, time ? fst_seconds(time) : NAN);
}

static void describe_subject(const fst_alert *subject, fst_json *json) {
  const fst_outlook *outlook = &subject->outlook;
  fst_json_string(json, "host", outlook->host);
  fst_json_string(json, "condition",
                  fst_condition_name(subject->alarm.condition));
  describe_time(json, "since", subject->since);
  fst_json_rounded(json, "value", outlook->value, 6);
  fst_json_rounded(json, "limit", outlook->limit, 6);
  fst_json_rounded(json, "probability", outlook->probability, 4);
  fst_json_rounded(json, "smoothed", subject->alarm.smoothed, 4);
  fst_json_rounded(json, "budget_left", outlook->budget_left, 4);
  fst_json_rounded(json, "burn_rate", outlook->burn_rate, 4);
}

static bool is_worse(const fst_alert *subject, const fst_alert *than) {
  if (subject->alarm.condition != than->alarm.condition)
    return subject->alarm.condition > than->alarm.condition;
  return subject->outlook.probability > fmax(than->outlook.probability, -1);
}

/* The fleet's own figures, or those of the worst host; then every host. */
static void describe_subjects(const fst_objective *objective, fst_json *json,
                              fst_time now) {
  const fst_alert *worst = NULL;
  fst_json_array(json, "hosts");
  for (size_t i = 0; i < fst_alerts_end(objective->alerts); i++) {
    const fst_alert *subject = fst_alerts_subject(objective->alerts, i);
    if (subject && (!worst || is_worse(subject, worst)))
      worst = subject;
    if (!subject || !subject->outlook.host)
      continue;
    fst_json_object(json, NULL);
    describe_subject(subject, json);
    fst_json_bool(json, "gone", subject->seen != now);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  const fst_alert nobody = {.alarm = {.smoothed = NAN},
                            .outlook = FST_NO_OUTLOOK};
  describe_subject(worst ? worst : &nobody, json);
}

static void describe_objective(const fst_fleet *fleet,
                               const fst_objective *objective, fst_json *json,
                               bool timeline) {
  const fst_slo_config *config = objective->config;
  fst_slo_health health = fst_slo_get_health(objective->slo);
  bool unmatched = !objective->metric_seen && *objective->unmatched;
  fst_json_object(json, NULL);
  fst_json_string(json, "name", config->name);
  fst_json_string(json, "metric", config->metric);
  fst_json_bool(json, "minimum", fst_slo_config_is_minimum(config));
  fst_json_string(json, "scope",
                  config->scope == FST_SCOPE_HOST ? "host" : "fleet");
  fst_json_number(json, "horizon", fst_seconds(config->horizon));
  fst_json_number(json, "hits", config->hits);
  fst_json_bool(json, "ready", health.ready);
  fst_json_string(json, "waiting",
                  unmatched      ? objective->unmatched
                  : health.ready ? NULL
                                 : health.waiting);
  describe_time(json, "trained", health.trained);
  describe_subjects(objective, json, fleet->now);
  fst_json_object(json, "model");
  fst_slo_describe(objective->slo, json);
  fst_json_end_object(json);
  if (timeline)
    fst_slo_timeline_describe(&objective->timeline, json);
  fst_json_end_object(json);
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
  fst_states_describe(fleet->states, json, timeline);
  fst_json_end_object(json);
}

void fst_fleet_describe(const fst_fleet *fleet, fst_json *json, bool timeline) {
  fst_json_string(json, "name", fleet->config->name);
  fst_json_number(json, "step", fst_seconds(fleet->config->step));
  describe_time(json, "time", fleet->now);
  fst_json_number(json, "reporting", fleet->reporting);
  fst_json_number(json, "silent", fleet->silent);
  fst_json_number(json, "metrics", fleet->metric_count);
  fst_json_bool(json, "maintenance", fleet->maintenance);
  describe_time(json, "silenced_until",
                fleet->silent_until > fleet->now ? fleet->silent_until : 0);
  fst_json_string(json, "history",
                  *fleet->history_note ? fleet->history_note : NULL);
  fst_json_array(json, "slos");
  for (size_t i = 0; i < fleet->config->slo_count; i++)
    describe_objective(fleet, &fleet->objectives[i], json, timeline);
  fst_json_end_array(json);
  describe_states(fleet, json, timeline);

  const fst_records *journal = &fleet->journal;
  size_t shown =
      timeline ? journal->count : FST_MIN(journal->count, NOTICES_IN_STATUS);
  fst_json_array(json, "notices");
  for (size_t i = journal->count - shown; i < journal->count; i++) {
    fst_notice notice = fst_record_notice(&journal->items[i]);
    fst_notice_describe(&notice, json);
  }
  fst_json_end_array(json);
}
