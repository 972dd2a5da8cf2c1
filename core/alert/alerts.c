#include "core/alert/internal.h"

#include "core/alert/wording.h"
#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

/* When more hosts than this get worse in one step, one message tells of all. */
enum { FEW_HOSTS = 5 };

/* The most open alerts that are kept for hosts that are no longer listed. */
enum { MOST_ABSENT = 10000 };

/* Steps without a value before that is announced. By the first, a metric that
 * is slower than the step has shown up. The second allows for a lull in one
 * that is only reported while there is traffic. */
enum { STEPS_TO_APPEAR = 12, STEPS_TO_RETURN = 60 };

static void start_subject(void *item, const char *name, void *context) {
  fst_alert *subject = item;
  *subject = (fst_alert){.outlook = FST_NO_OUTLOOK,
                         .since = ((const fst_alerts *)context)->now,
                         .last_value = NAN};
  subject->outlook.host = *name ? name : NULL;
}

fst_alerts *fst_alerts_new(const fst_fleet_config *fleet,
                           const fst_slo_config *slo) {
  fst_alerts *alerts = malloc(sizeof *alerts);
  if (alerts)
    *alerts = (fst_alerts){.fleet = fleet,
                           .slo = slo,
                           .rules = fst_alarm_rules_for(fleet, slo),
                           .subjects = {.size = sizeof(fst_alert),
                                        .init = start_subject,
                                        .context = alerts}};
  return alerts;
}

void fst_alerts_free(fst_alerts *alerts) {
  if (!alerts)
    return;
  fst_host_table_release(&alerts->subjects);
  free(alerts->alarms);
  free((void *)alerts->present);
  free(alerts);
}

static bool has_counters(fst_presence presence) {
  return presence == FST_SAMPLED || presence == FST_HELD ||
         presence == FST_IDLE;
}

bool fst_alert_has_stopped(const fst_alerts *alerts, const fst_alert *subject) {
  fst_time absent = alerts->now - subject->last_time;
  bool intermittent =
      subject->paused && subject->last_time - subject->paused < FST_DAY;
  return subject->outlook.host && subject->seen == alerts->now &&
         subject->last_time && !intermittent &&
         subject->outlook.notes.presence == FST_NO_VALUE &&
         !subject->outlook.notes.maintenance &&
         absent > STEPS_TO_APPEAR * alerts->rules.step &&
         absent < FST_MAX(FST_DAY, alerts->fleet->forget);
}

bool fst_alert_is_known(const fst_alerts *alerts, const fst_alert *subject) {
  const fst_outlook *outlook = &subject->outlook;
  fst_presence presence = outlook->notes.presence;
  if (subject->seen != alerts->now || alerts->overdue)
    return false;
  /* A host that serves nothing is judged by its other metrics. */
  if (presence == FST_NO_VALUE)
    return outlook->host && !isnan(outlook->probability) &&
           !alerts->blind_steps && !fst_alert_has_stopped(alerts, subject);
  return has_counters(presence) ||
         (presence == FST_RESET && alerts->blind_steps < alerts->rules.hits);
}

static void step_subject(fst_alerts *alerts, fst_alert *subject,
                         const fst_outlook *outlook) {
  fst_condition before = subject->alarm.condition;
  fst_alarm_step(&subject->alarm, &alerts->rules, outlook, alerts->maintenance);
  bool sampled = has_counters(outlook->notes.presence);
  /* It was not OKAY meanwhile: it was not known. */
  bool resumed =
      sampled && subject->alarm.condition == FST_OKAY &&
      alerts->now - subject->last_time > STEPS_TO_APPEAR * alerts->rules.step;
  if (subject->alarm.condition != before || resumed)
    subject->since = alerts->now;
  if (resumed && subject->last_time &&
      subject->outlook.notes.presence == FST_NO_VALUE && !alerts->blind_steps)
    subject->paused = alerts->now;
  if (sampled)
    subject->last_time = alerts->now;
  if (!isnan(outlook->value))
    subject->last_value = outlook->value;
  const char *host = subject->outlook.host;
  subject->outlook = *outlook;
  subject->outlook.host = host;
  subject->outlook.instance = subject->instance;
  subject->instance[0] = '\0';
  if (outlook->instance && *outlook->instance)
    fst_text_append(subject->instance, sizeof subject->instance, "%s",
                    outlook->instance);
  subject->seen = alerts->now;
}

int fst_alerts_step(fst_alerts *alerts, const fst_frame *frame,
                    fst_outlooks outlooks, bool maintenance,
                    const fst_alarm **alarms) {
  alerts->now = frame->start + frame->step;
  alerts->overdue = 0;
  alerts->maintenance = alerts->step_maintenance = maintenance;
  alerts->present_count = 0;
  if (FST_RESERVE(alerts->alarms, alerts->alarm_capacity, outlooks.count) < 0 ||
      FST_RESERVE(alerts->present, alerts->present_capacity, outlooks.count) <
          0)
    return -ENOMEM;
  bool blind = true;
  for (size_t i = 0; i < outlooks.count; i++) {
    const fst_outlook *outlook = &outlooks.items[i];
    fst_alert *subject = fst_host_table_add(&alerts->subjects,
                                            outlook->host ? outlook->host : "");
    if (!subject)
      return -ENOMEM;
    step_subject(alerts, subject, outlook);
    blind &= !has_counters(outlook->notes.presence);
    alerts->alarms[i] = subject->alarm;
    alerts->present[alerts->present_count++] = subject;
  }
  alerts->has_reported |= !blind;
  alerts->blind_steps = blind ? FST_MIN(alerts->blind_steps, INT32_MAX) + 1 : 0;
  *alarms = alerts->alarms;
  return 0;
}

/* The condition that receivers should know of, given Notify. */
static fst_condition audible(const fst_alerts *alerts,
                             fst_condition condition) {
  fst_notify notify = alerts->slo->notify;
  bool muted = notify == FST_NOTIFY_NONE ||
               (notify == FST_NOTIFY_VIOLATIONS && condition == FST_WARNING);
  return muted ? FST_OKAY : condition;
}

fst_notice fst_alert_notice(const fst_alerts *alerts,
                            const fst_alert *subject) {
  fst_notice notice =
      fst_notice_new(FST_NOTICE_SLO, alerts->fleet->name, alerts->now);
  notice.slo = alerts->slo->name;
  if (subject) {
    notice.host = subject->outlook.host;
    notice.condition = subject->alarm.condition;
    notice.probability = subject->outlook.probability;
    notice.value = subject->outlook.value;
    notice.limit = subject->outlook.limit;
  }
  if (subject && subject->outlook.eta.expected > 0) {
    notice.eta = subject->outlook.eta.expected;
    notice.eta_soonest = subject->outlook.eta.low;
    notice.eta_latest = subject->outlook.eta.high;
  }
  return notice;
}

/* Adds the causes and the state to a worded notice, and hands it over. */
static int deliver(const fst_alerts *alerts, const fst_circumstances *around,
                   fst_notice notice, fst_condition *told) {
  fst_condition heard = audible(alerts, notice.condition);
  notice.send = heard != *told;
  if (notice.send)
    notice.condition = heard;
  *told = heard;
  if (notice.kind == FST_NOTICE_SLO)
    notice.state = around->state;
  fst_diagnosis diagnosis;
  /* A warning without its causes is better than none. */
  if (notice.condition != FST_OKAY && notice.kind == FST_NOTICE_SLO &&
      around->frame &&
      fst_causes_diagnose(around->causes, around->frame, notice.host,
                          &diagnosis) == 0)
    notice.diagnosis = &diagnosis;
  fst_word_context(&notice);
  return around->deliver(around->context, &notice);
}

static int announce_subject(fst_alerts *alerts, const fst_circumstances *around,
                            fst_alert *subject) {
  fst_notice notice = fst_alert_notice(alerts, subject);
  fst_word_change(&notice, alerts->slo, subject);
  subject->noticed = notice.condition;
  return deliver(alerts, around, notice, &subject->told);
}

static int announce_crowd(fst_alerts *alerts, const fst_circumstances *around,
                          bool grown) {
  fst_crowd crowd = {0};
  for (size_t i = 0; i < fst_alerts_end(alerts); i++) {
    const fst_alert *subject = fst_alerts_subject(alerts, i);
    if (subject && subject->in_crowd)
      ++*(subject->alarm.condition == FST_FAILURE ? &crowd.failing
                                                  : &crowd.warned);
  }
  fst_condition worst = crowd.failing  ? FST_FAILURE
                        : crowd.warned ? FST_WARNING
                                       : FST_OKAY;
  if (!grown && worst == alerts->crowd_noticed &&
      audible(alerts, worst) == alerts->crowd_told)
    return 0;
  size_t named = 0;
  for (size_t i = 0; i < alerts->present_count; i++) {
    const fst_alert *subject = alerts->present[i];
    if (subject->in_crowd && subject->alarm.condition == worst &&
        named < FST_COUNT(crowd.examples))
      crowd.examples[named++] = subject->outlook.host;
  }
  fst_notice notice = fst_alert_notice(alerts, NULL);
  notice.condition = alerts->crowd_noticed = worst;
  fst_word_crowd(&notice, alerts->slo, &crowd);
  /* A second wave is news, even though the condition is the same. */
  if (grown && audible(alerts, worst) == alerts->crowd_told)
    alerts->crowd_told = FST_OKAY;
  return deliver(alerts, around, notice, &alerts->crowd_told);
}

/* `absent`: for how long the subject has had no value, if that is the cause. No
 * subject means the crowd. */
static int close_unwatched(fst_alerts *alerts, const fst_circumstances *around,
                           fst_alert *subject, fst_time absent) {
  fst_condition *told = subject ? &subject->told : &alerts->crowd_told;
  fst_condition noticed = !subject            ? alerts->crowd_noticed
                          : subject->in_crowd ? FST_OKAY
                                              : subject->noticed;
  if (*told == FST_OKAY && noticed == FST_OKAY)
    return 0;
  fst_notice notice = fst_alert_notice(alerts, subject);
  notice.condition = FST_OKAY;
  fst_word_closing(&notice, absent, absent >= alerts->fleet->forget);
  return deliver(alerts, around, notice, told);
}

/* Tells that the SLO has nothing to judge, or that it has again. */
static int announce_blindness(fst_alerts *alerts,
                              const fst_circumstances *around, bool closing) {
  const fst_alert *first = alerts->present_count ? alerts->present[0] : NULL;
  bool invalid = first && first->outlook.notes.presence == FST_INVALID;
  /* A failure for lack of values has said it already. */
  bool said =
      first && first->alarm.failing && first->alarm.reason == FST_BY_SILENCE;
  uint32_t patience =
      alerts->has_reported && !invalid ? STEPS_TO_RETURN : STEPS_TO_APPEAR;
  fst_condition condition = alerts->blind_noticed;
  if (closing || !alerts->blind_steps)
    condition = FST_OKAY;
  else if (alerts->blind_steps >= patience && !alerts->maintenance && !said)
    condition = FST_WARNING;
  if (condition == alerts->blind_noticed &&
      audible(alerts, condition) == alerts->blind_told)
    return 0;
  fst_notice notice = fst_alert_notice(alerts, NULL);
  notice.kind = FST_NOTICE_NO_METRIC;
  notice.condition = alerts->blind_noticed = condition;
  if (closing)
    fst_word_closing(&notice, 0, false);
  else
    fst_word_blindness(&notice, alerts->slo, first,
                       alerts->blind_steps * alerts->rules.step);
  return deliver(alerts, around, notice, &alerts->blind_told);
}

int fst_alerts_close(fst_alerts *alerts, fst_time now,
                     const fst_circumstances *around) {
  alerts->now = now;
  int status = close_unwatched(alerts, around, NULL, 0);
  for (size_t i = 0; i < fst_alerts_end(alerts) && status >= 0; i++) {
    fst_alert *subject = fst_host_table_item(&alerts->subjects, i);
    if (subject)
      status = close_unwatched(alerts, around, subject, 0);
  }
  return status < 0 ? status : announce_blindness(alerts, around, true);
}

static bool is_in_scope(const fst_alerts *alerts, const fst_alert *subject) {
  return (alerts->slo->scope == FST_SCOPE_HOST) == !!subject->outlook.host;
}

/* Whether the open alert of a host that the step had no outlook for stays. One
 * that was down and is now gone was forgotten or retired. After a start, any
 * may still be to come. */
static bool is_awaited(const fst_alerts *alerts, const fst_frame *frame,
                       const fst_alert *subject) {
  if (fst_silence_violates(alerts->slo) &&
      fst_frame_has_lost(frame, subject->outlook.host))
    return true;
  return subject->outlook.notes.presence != FST_HOST_DOWN &&
         alerts->now - subject->seen < alerts->fleet->forget;
}

static int close_absent(fst_alerts *alerts, const fst_circumstances *around) {
  int status = 0;
  const fst_names *names = alerts->subjects.names;
  size_t absent = names ? fst_names_count(names) - alerts->present_count : 0;
  for (size_t i = 0; absent && i < fst_alerts_end(alerts) && status >= 0; i++) {
    fst_alert *subject = fst_host_table_item(&alerts->subjects, i);
    if (!subject || subject->seen == alerts->now)
      continue;
    bool in_scope = is_in_scope(alerts, subject);
    if (subject->alarm.condition != FST_OKAY && in_scope &&
        absent <= MOST_ABSENT && is_awaited(alerts, around->frame, subject))
      continue;
    bool gone = in_scope && subject->last_time &&
                fst_frame_find_host(around->frame, subject->outlook.host) < 0;
    status = close_unwatched(alerts, around, subject,
                             gone ? alerts->now - subject->last_time : 0);
    fst_host_table_remove(&alerts->subjects,
                          fst_host_table_name(&alerts->subjects, i));
    absent--;
  }
  return status;
}

int fst_alerts_announce(fst_alerts *alerts, const fst_circumstances *around) {
  size_t worse = 0;
  for (size_t i = 0; i < alerts->present_count; i++) {
    const fst_alert *subject = alerts->present[i];
    worse += subject->alarm.condition > subject->noticed && !subject->in_crowd;
  }
  int status = 0;
  for (size_t i = 0; i < alerts->present_count && status >= 0; i++) {
    fst_alert *subject = alerts->present[i];
    fst_condition condition = subject->alarm.condition;
    subject->in_crowd |= worse > FEW_HOSTS && condition > subject->noticed;
    /* An alert that was opened under a host's name is closed under it too. */
    bool stale = audible(alerts, condition) < subject->told;
    /* Notify may have changed with a restart. */
    bool news = condition != subject->noticed ||
                audible(alerts, condition) != subject->told;
    if (stale || (news && !subject->in_crowd))
      status = announce_subject(alerts, around, subject);
    subject->noticed = condition;
    subject->in_crowd &= condition != FST_OKAY;
  }
  if (status >= 0 && around->frame)
    status = close_absent(alerts, around);
  if (status >= 0 && around->frame)
    status = announce_blindness(alerts, around, false);
  if (status >= 0 && (worse > FEW_HOSTS || alerts->crowd_noticed != FST_OKAY))
    status = announce_crowd(alerts, around, worse > FEW_HOSTS);
  return status;
}

int fst_alerts_stall(fst_alerts *alerts, const fst_stall *stall,
                     const fst_circumstances *around) {
  alerts->overdue = stall->overdue;
  alerts->maintenance = stall->maintenance;
  if (stall->maintenance || !fst_silence_violates(alerts->slo))
    return 0;
  if (FST_RESERVE(alerts->present, alerts->present_capacity,
                  fst_alerts_end(alerts)) < 0)
    return -ENOMEM;
  alerts->now = stall->now;
  alerts->present_count = 0;
  for (size_t i = 0; i < fst_alerts_end(alerts); i++) {
    fst_alert *subject = fst_host_table_item(&alerts->subjects, i);
    if (!subject || !subject->last_time || !is_in_scope(alerts, subject) ||
        (subject->outlook.notes.maintenance && !alerts->step_maintenance))
      continue;
    fst_condition before = subject->alarm.condition;
    fst_alarm_starve(&subject->alarm, &alerts->rules, stall->overdue);
    if (subject->alarm.condition != before)
      subject->since = stall->now;
    subject->outlook.value = subject->outlook.probability = NAN;
    subject->outlook.eta = FST_NO_ESTIMATE;
    alerts->present[alerts->present_count++] = subject;
  }
  return fst_alerts_announce(alerts, around);
}

size_t fst_alerts_end(const fst_alerts *alerts) {
  return fst_host_table_end(&alerts->subjects);
}

const fst_alert *fst_alerts_subject(const fst_alerts *alerts, size_t number) {
  return fst_host_table_item(&alerts->subjects, number);
}

static void code_subject(void *item, fst_codec *codec, void *context) {
  fst_alert *subject = item;
  (void)context;
  fst_alarm_codec(&subject->alarm, codec);
  fst_codec_time(codec, &subject->since);
  fst_codec_time(codec, &subject->seen);
  fst_condition_codec(&subject->noticed, codec);
  fst_condition_codec(&subject->told, codec);
  fst_codec_bool(codec, &subject->in_crowd);
  if (codec->version < 2) {
    subject->last_time = subject->seen;
    return;
  }
  fst_codec_time(codec, &subject->last_time);
  FST_CODEC(codec, subject->last_value);
  fst_codec_time(codec, &subject->paused);
}

/* Changes with the settings that decide what a violation is. */
static uint32_t digest_of_rules(const fst_alerts *alerts) {
  const fst_slo_config *slo = alerts->slo;
  const fst_statistic *statistic = &slo->statistic;
  char text[600] = "";
  fst_text_append(text, sizeof text, "%s %g %g %g %g %d%d%d %g %g",
                  fst_quantity_of(slo).text, slo->max, slo->min,
                  slo->percentile, fst_alerts_by_burn(slo) ? slo->target : 0,
                  statistic->is_mean, statistic->is_sum, statistic->is_count,
                  statistic->quantile, fst_seconds(alerts->fleet->step));
  return fst_hash(text, strlen(text));
}

void fst_alerts_codec(fst_alerts *alerts, fst_codec *codec) {
  fst_condition_codec(&alerts->crowd_noticed, codec);
  fst_condition_codec(&alerts->crowd_told, codec);
  fst_host_table_codec(&alerts->subjects, codec, code_subject);
  if (codec->version < 2)
    return;
  fst_condition_codec(&alerts->blind_noticed, codec);
  fst_condition_codec(&alerts->blind_told, codec);
  fst_codec_bool(codec, &alerts->has_reported);
  uint32_t digest = digest_of_rules(alerts), stored = digest;
  FST_CODEC(codec, stored);
  alerts->has_reported &= stored == digest;
  for (size_t i = 0; stored != digest && i < fst_alerts_end(alerts); i++) {
    fst_alert *subject = fst_host_table_item(&alerts->subjects, i);
    if (!subject)
      continue;
    fst_alarm_outdate(&subject->alarm);
    subject->last_time = 0;
    subject->last_value = NAN;
  }
}
