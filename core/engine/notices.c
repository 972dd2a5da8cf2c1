/* What a fleet tells its receivers, and which of its alerts they hold open. */
#include "core/engine/parts.h"

#include "core/engine/finding_notices.h"

#include <math.h>
#include <string.h>

void fst_note_sent(fst_fleet *fleet, const fst_notice *notice) {
  fst_notice kept = *notice;
  for (size_t i = fleet->open.count; i-- > 0;) {
    fst_notice earlier = fst_record_notice(&fleet->open.items[i]);
    if (!fst_notice_same_alert(&earlier, notice))
      continue;
    if (earlier.condition == notice->condition)
      kept.time = earlier.time;
    fst_records_remove(&fleet->open, i);
  }
  if (notice->condition != FST_OKAY)
    fst_records_add(&fleet->open, &kept);
}

int fst_deliver(void *delivery, const fst_notice *given) {
  const fst_delivery *to = delivery;
  fst_fleet *fleet = to->fleet;
  fst_notice copy = *given, *notice = &copy;
  if (fleet->stages & FST_STAGE_SLOS)
    fst_tracker_take_notice(fleet->tracker, notice);
  fst_objective *objective = notice->kind == FST_NOTICE_SLO
                                 ? fst_objective_find(fleet, notice->slo)
                                 : NULL;
  if (objective)
    fst_review_notice(objective->review, notice);
  if (notice->kind >= FST_NOTICE_NO_DATA)
    fst_log(&fleet->logger,
            notice->condition == FST_OKAY ? FST_LOG_INFO : FST_LOG_WARNING,
            "%s", notice->message);
  /* The notice matters more than its entries in the lists. */
  fst_records_add(&fleet->notices, notice);
  if (notice->send)
    fst_note_sent(fleet, notice);
  return to->sink->notice ? to->sink->notice(to->sink->context, notice) : 0;
}

static void bring_up_to_date(const fst_fleet *fleet, fst_notice *notice) {
  const fst_objective *objective = fst_objective_find(fleet, notice->slo);
  for (size_t i = 0; objective && i < fst_alerts_end(objective->alerts); i++) {
    const fst_alert *alert = fst_alerts_subject(objective->alerts, i);
    const fst_outlook *outlook = alert ? &alert->outlook : NULL;
    if (!outlook || isnan(outlook->value) || !outlook->host != !notice->host ||
        (outlook->host && strcmp(outlook->host, notice->host) != 0))
      continue;
    notice->probability = outlook->probability;
    notice->value = outlook->value;
    notice->eta = outlook->eta.expected;
    notice->eta_soonest = outlook->eta.low;
    notice->eta_latest = outlook->eta.high;
  }
}

int fst_fleet_open_alerts(const fst_fleet *fleet,
                          int (*take)(void *context, const fst_notice *notice),
                          void *context) {
  int status = 0;
  for (size_t i = 0; i < fleet->open.count && status >= 0; i++) {
    fst_notice notice = fst_record_notice(&fleet->open.items[i]);
    if (notice.kind == FST_NOTICE_SLO)
      bring_up_to_date(fleet, &notice);
    status = take(context, &notice);
  }
  return status;
}

int fst_close_orphans(fst_delivery *to, bool all) {
  fst_fleet *fleet = to->fleet;
  int status = 0;
  for (size_t i = fleet->open.count; i-- > 0 && status >= 0;) {
    if (i >= fleet->open.count)
      continue;
    fst_record record = fleet->open.items[i];
    fst_notice notice = fst_record_notice(&record);
    if (!all && (!notice.slo || fst_objective_find(fleet, notice.slo)))
      continue;
    notice.time = to->time;
    notice.condition = FST_OKAY;
    notice.diagnosis = NULL;
    notice.message[0] = '\0';
    fst_text_append(notice.message, sizeof notice.message,
                    "%s: no longer watched, so its alert is closed",
                    notice.slo    ? notice.slo
                    : notice.host ? notice.host
                                  : notice.fleet);
    status = fst_deliver(to, &notice);
  }
  return status;
}

static int tell_of_states(fst_delivery *to, fst_notice_kind kind,
                          fst_condition condition, const char *words) {
  fst_fleet *fleet = to->fleet;
  bool *told = kind == FST_NOTICE_UNKNOWN_STATE ? &fleet->told_unknown
                                                : &fleet->told_radical;
  fst_notice notice = fst_notice_new(kind, fleet->config->name, to->time);
  notice.condition = condition;
  notice.state = fleet->state;
  /* An alert that was sent is closed, even if Notify is off by then. */
  notice.send = condition == FST_OKAY ? *told : fleet->config->states.notify;
  *told = condition != FST_OKAY && (*told || notice.send);
  fst_text_append(notice.message, sizeof notice.message, "fleet %s: %s",
                  notice.fleet, words);
  return fst_deliver(to, &notice);
}

int fst_close_state_alerts(fst_delivery *to) {
  const char *words =
      "its states are no longer watched, so the alert is closed";
  fst_fleet *fleet = to->fleet;
  fleet->in_unknown_state = false;
  fleet->radical_model = 0;
  int status = 0;
  if (fleet->told_unknown)
    status = tell_of_states(to, FST_NOTICE_UNKNOWN_STATE, FST_OKAY, words);
  if (fleet->told_radical && status >= 0)
    status = tell_of_states(to, FST_NOTICE_MODEL_CHANGE, FST_OKAY, words);
  return status;
}

static int announce_states(fst_delivery *to, const fst_results *results) {
  fst_fleet *fleet = to->fleet;
  const fst_state_reading *reading = results->state;
  fst_time trained = results->states_health.trained;
  int status = 0;
  if (reading->radical_change) {
    fleet->radical_model = trained;
    status = tell_of_states(to, FST_NOTICE_MODEL_CHANGE, FST_WARNING,
                            reading->radical_change);
  } else if (fleet->radical_model && fleet->radical_model != trained) {
    fleet->radical_model = 0;
    status = tell_of_states(to, FST_NOTICE_MODEL_CHANGE, FST_OKAY,
                            "the new model of its states holds");
  }
  bool unknown = reading->state == 0;
  if (status < 0 || unknown == fleet->in_unknown_state ||
      (unknown && results->maintenance))
    return status;
  fleet->in_unknown_state = unknown;
  char words[FST_MESSAGE_SIZE] = "";
  fst_text_append(words, sizeof words, "back in state %u, %s", reading->state,
                  reading->name);
  return tell_of_states(
      to, FST_NOTICE_UNKNOWN_STATE, unknown ? FST_WARNING : FST_OKAY,
      unknown ? "its behaviour is like no known state" : words);
}

static bool is_muted(void *delivery, const char *host) {
  const fst_fleet *fleet = ((fst_delivery *)delivery)->fleet;
  return fleet->maintenance ||
         fst_silences_cover_host(&fleet->silences, host,
                                 fleet->now - fleet->config->step);
}

int fst_announce(fst_delivery *to, const fst_results *results) {
  fst_fleet *fleet = to->fleet;
  int status = fst_outages_step(
      fleet->outages, fleet->maintenance,
      &(fst_circumstances){results->frame, NULL, -1, fst_deliver, to});
  for (size_t i = 0; i < results->slo_count && status >= 0; i++) {
    const fst_objective *objective = fleet->objectives[i];
    fst_causes causes = {.baseline = fleet->baseline,
                         .slo = objective->config,
                         .roles = fleet->roles};
    fst_circumstances around = {.frame = results->frame,
                                .causes = &causes,
                                .state = fleet->state,
                                .deliver = fst_deliver,
                                .context = to};
    status = fst_alerts_announce(objective->alerts, &around);
  }
  if (status >= 0 && fleet->stages & FST_STAGE_FINDINGS)
    status = fst_announce_findings(
        fleet->findings, &(fst_finding_audience){fleet->config, to->time,
                                                 fst_deliver, is_muted, to});
  return status >= 0 && results->state ? announce_states(to, results) : status;
}
