/* An SLO's alerts as JSON, which `status`, `hosts`, `check` and `report` read.
 */
#include "core/alert/internal.h"

#include "core/alert/wording.h"

enum { DIGITS = 6, ROUGH_DIGITS = 4 };

/* OKAY needs evidence. */
static const char *condition_of(const fst_alerts *alerts,
                                const fst_alert *subject) {
  fst_condition condition = subject->alarm.condition;
  return condition == FST_OKAY && !fst_alert_is_known(alerts, subject)
             ? "UNKNOWN"
             : fst_condition_name(condition);
}

static bool has_lost_time(const fst_alerts *alerts) {
  return alerts->overdue && !alerts->maintenance &&
         fst_silence_violates(alerts->slo);
}

/* An outage is charged to the budget when it ends, but shown as it goes on. */
static double budget_left(const fst_alerts *alerts, const fst_alert *subject) {
  const fst_slo_config *slo = alerts->slo;
  if (!has_lost_time(alerts))
    return subject->outlook.budget_left;
  double allowed = (1 - slo->target / 100) * fst_seconds(slo->budget_period);
  return subject->outlook.budget_left -
         100 * fst_seconds(alerts->overdue) / allowed;
}

static void describe_subject(const fst_alerts *alerts, const fst_alert *subject,
                             fst_json *json) {
  const fst_outlook *outlook = &subject->outlook;
  bool stale = alerts->overdue;
  fst_json_string(json, "host", outlook->host);
  fst_json_string(json, "condition", condition_of(alerts, subject));
  fst_json_time(json, "since", subject->since);
  fst_json_rounded(json, "value", stale ? NAN : outlook->value, DIGITS);
  fst_json_rounded(json, "limit", outlook->limit, DIGITS);
  fst_json_rounded(json, "probability", stale ? NAN : outlook->probability,
                   ROUGH_DIGITS);
  fst_json_rounded(json, "smoothed", subject->alarm.smoothed, ROUGH_DIGITS);
  fst_json_rounded(json, "budget_left", budget_left(alerts, subject),
                   ROUGH_DIGITS);
  fst_json_rounded(json, "burn_rate", outlook->burn_rate, ROUGH_DIGITS);
  fst_json_string(json, "basis", fst_basis_name(outlook->basis));
}

static void describe_estimate(fst_json *json, const char *const keys[3],
                              fst_estimate estimate) {
  fst_json_rounded(json, keys[0], estimate.expected, ROUGH_DIGITS);
  fst_json_rounded(json, keys[1], estimate.low, ROUGH_DIGITS);
  fst_json_rounded(json, keys[2], estimate.high, ROUGH_DIGITS);
}

static void describe_text(fst_json *json, const char *key, const char *text) {
  fst_json_string(json, key, text && *text ? text : NULL);
}

/* What a large fleet's calm hosts go without. */
static void describe_details(const fst_alerts *alerts, const fst_alert *subject,
                             fst_json *json) {
  static const char *const reasons[] = {"limit",    "burn",      "silence",
                                        "risk",     "slow_burn", "lost_hosts",
                                        "old_rules"};
  static const char *const eta[] = {"eta", "eta_low", "eta_high"};
  static const char *const worst[] = {"worst", "worst_low", "worst_high"};
  const fst_outlook *outlook = &subject->outlook;
  bool open = subject->alarm.condition != FST_OKAY;
  char time_left[FST_MESSAGE_SIZE] = "";
  if (!alerts->overdue)
    fst_word_time_left(time_left, alerts->slo, outlook);
  fst_json_string(json, "reason", open ? reasons[subject->alarm.reason] : NULL);
  fst_json_rounded(json, "last_value", subject->last_value, DIGITS);
  fst_json_time(json, "last_time", subject->last_time);
  fst_json_bool(json, "silent", outlook->notes.presence == FST_HOST_DOWN);
  fst_json_rounded(json, "headroom", outlook->headroom, DIGITS);
  describe_estimate(json, eta, outlook->eta);
  describe_estimate(json, worst, outlook->worst);
  fst_json_rounded(json, "rise", outlook->rise, ROUGH_DIGITS);
  describe_text(json, "instance", outlook->instance);
  describe_text(json, "time_left", time_left);
  fst_time lasts = outlook->notes.budget_lasts;
  fst_json_rounded(json, "budget_eta", lasts ? fst_seconds(lasts) : NAN,
                   ROUGH_DIGITS);
}

static bool is_worse(const fst_alerts *alerts, const fst_alert *subject,
                     const fst_alert *than) {
  const fst_alert *both[] = {subject, than};
  enum { KEYS = 5 };
  double keys[2][KEYS];
  for (int i = 0; i < 2; i++) {
    const fst_outlook *outlook = &both[i]->outlook;
    keys[i][0] = both[i]->alarm.condition;
    keys[i][1] = fst_alert_has_stopped(alerts, both[i])
                     ? 2
                     : fst_alert_is_known(alerts, both[i]);
    keys[i][2] = outlook->verdict == FST_VIOLATED;
    /* Below a percent, the room that is left says more than the risk. */
    keys[i][3] = fmax(outlook->probability, 0.01);
    keys[i][4] = fmax(-outlook->headroom, -INFINITY);
  }
  for (int key = 0; key < KEYS; key++)
    if (keys[0][key] != keys[1][key])
      return keys[0][key] > keys[1][key];
  return false;
}

static void describe_whole(const fst_alerts *alerts, const fst_alert *worst,
                           fst_json *json) {
  const fst_alert nobody = {
      .alarm = {.smoothed = NAN}, .outlook = FST_NO_OUTLOOK, .last_value = NAN};
  const fst_alert *subject = worst ? worst : &nobody;
  const fst_label_notes *notes = &subject->outlook.notes;
  describe_subject(alerts, subject, json);
  describe_details(alerts, subject, json);
  char unknown[FST_MESSAGE_SIZE] = "";
  if (alerts->overdue || !alerts->now)
    fst_text_append(unknown, sizeof unknown, "no values are arriving");
  else if (!fst_alert_is_known(alerts, subject))
    fst_word_no_value(unknown, alerts->slo, worst,
                      alerts->now - subject->last_time);
  describe_text(json, "unknown", unknown);
  fst_notice notice = fst_alert_notice(alerts, subject);
  if (notice.condition != FST_OKAY)
    fst_word_change(&notice, alerts->slo, subject);
  describe_text(json, "message", notice.message);
  describe_text(json, "basis_text",
                subject->outlook.basis ? fst_basis_text(subject->outlook.basis)
                                       : NULL);
  fst_json_bool(json, "ratio", fst_slo_config_is_ratio(alerts->slo));
  fst_json_bool(json, "by_burn", fst_alerts_by_burn(alerts->slo));
  fst_json_bool(json, "good",
                alerts->slo->good.count && !fst_alerts_by_burn(alerts->slo));
  fst_json_bool(json, "idle", notes->presence == FST_IDLE);
  fst_json_rounded(json, "bad", notes->bad, DIGITS);
  fst_json_rounded(json, "total", notes->total, DIGITS);
  fst_json_number(json, "target", alerts->slo->target);
  describe_text(json, "vanished", notes->vanished);
}

void fst_alerts_describe(const fst_alerts *alerts, fst_time now,
                         fst_json *json) {
  const fst_alert *worst = NULL;
  fst_json_array(json, "hosts");
  for (size_t i = 0; i < fst_alerts_end(alerts); i++) {
    const fst_alert *subject = fst_alerts_subject(alerts, i);
    if (subject && (!worst || is_worse(alerts, subject, worst)))
      worst = subject;
    if (!subject || !subject->outlook.host)
      continue;
    fst_json_object(json, NULL);
    describe_subject(alerts, subject, json);
    if (subject->alarm.condition != FST_OKAY || isnan(subject->outlook.value) ||
        subject->outlook.eta.expected >= 0)
      describe_details(alerts, subject, json);
    fst_json_bool(json, "gone", subject->seen != now);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  describe_whole(alerts, worst, json);
}
