/* An SLO's alerts as JSON, which `status`, `hosts`, `check` and `report` read.
 */
#include "core/alert/alerts.h"

#include "core/alert/wording.h"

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

void fst_alerts_describe(const fst_alerts *alerts, fst_time now,
                         fst_json *json) {
  const fst_alert *worst = NULL;
  fst_json_array(json, "hosts");
  for (size_t i = 0; i < fst_alerts_end(alerts); i++) {
    const fst_alert *subject = fst_alerts_subject(alerts, i);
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
