#include "core/alert/alerts.h"

#include "core/alert/record.h"
#include "core/alert/wording.h"
#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

/* When more hosts than this get worse in one step, one message tells of all. */
enum { FEW_HOSTS = 5 };

/* Lack of data does not close an alert, but one whose host has left for good
 * cannot be kept for ever. */
#define LONGEST_ABSENCE FST_WEEK
enum { MOST_ABSENT = 10000 };

struct fst_alerts {
  const fst_fleet_config *fleet;
  const fst_slo_config *slo;
  fst_alarm_rules rules;
  fst_names *names; /* "" is the fleet */
  fst_alert *subjects;
  size_t subject_capacity;
  fst_alarm *alarms; /* by outlook of the last step */
  size_t alarm_capacity;
  int *present; /* likewise, the subjects' numbers */
  size_t present_capacity;
  size_t present_count;
  fst_time now;
  fst_condition crowd_noticed;
  fst_condition crowd_told;
};

fst_alerts *fst_alerts_new(const fst_fleet_config *fleet,
                           const fst_slo_config *slo) {
  fst_alerts *alerts = calloc(1, sizeof *alerts);
  if (!alerts)
    return NULL;
  *alerts = (fst_alerts){.fleet = fleet,
                         .slo = slo,
                         .rules = fst_alarm_rules_for(fleet, slo),
                         .names = fst_names_new()};
  if (!alerts->names) {
    free(alerts);
    return NULL;
  }
  return alerts;
}

void fst_alerts_free(fst_alerts *alerts) {
  if (!alerts)
    return;
  fst_names_free(alerts->names);
  free(alerts->subjects);
  free(alerts->alarms);
  free(alerts->present);
  free(alerts);
}

static int find_subject(fst_alerts *alerts, const char *name) {
  int number = fst_names_find(alerts->names, name);
  if (number >= 0)
    return number;
  if (FST_RESERVE(alerts->subjects, alerts->subject_capacity,
                  fst_alerts_end(alerts) + 1) < 0)
    return -ENOMEM;
  number = fst_names_add(alerts->names, name);
  if (number < 0)
    return number;
  fst_alert *subject = &alerts->subjects[number];
  *subject = (fst_alert){.outlook = FST_NO_OUTLOOK, .since = alerts->now};
  subject->outlook.host = *name ? fst_names_get(alerts->names, number) : NULL;
  return number;
}

int fst_alerts_step(fst_alerts *alerts, const fst_frame *frame,
                    fst_outlooks outlooks, bool maintenance,
                    const fst_alarm **alarms) {
  alerts->now = frame->start + frame->step;
  alerts->present_count = 0;
  if (FST_RESERVE(alerts->alarms, alerts->alarm_capacity, outlooks.count) < 0 ||
      FST_RESERVE(alerts->present, alerts->present_capacity, outlooks.count) <
          0)
    return -ENOMEM;
  for (size_t i = 0; i < outlooks.count; i++) {
    const fst_outlook *outlook = &outlooks.items[i];
    int number = find_subject(alerts, outlook->host ? outlook->host : "");
    if (number < 0)
      return number;
    fst_alert *subject = &alerts->subjects[number];
    fst_condition before = subject->alarm.condition;
    fst_alarm_step(&subject->alarm, &alerts->rules, outlook, maintenance);
    if (subject->alarm.condition != before)
      subject->since = alerts->now;
    const char *host = subject->outlook.host;
    subject->outlook = *outlook;
    subject->outlook.host = host;
    subject->seen = alerts->now;
    alerts->alarms[i] = subject->alarm;
    alerts->present[alerts->present_count++] = number;
  }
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

static fst_notice notice_of(const fst_alerts *alerts,
                            const fst_circumstances *around,
                            const fst_alert *subject) {
  fst_notice notice =
      fst_notice_new(FST_NOTICE_SLO, alerts->fleet->name, alerts->now);
  notice.slo = alerts->slo->name;
  notice.state = around->state;
  if (subject) {
    notice.host = subject->outlook.host;
    notice.condition = subject->alarm.condition;
    notice.probability = subject->outlook.probability;
    notice.value = subject->outlook.value;
    notice.limit = subject->outlook.limit;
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
  fst_diagnosis diagnosis;
  /* A warning without its causes is better than none. */
  if (notice.condition != FST_OKAY &&
      fst_causes_diagnose(around->causes, around->frame, notice.host,
                          &diagnosis) == 0)
    notice.diagnosis = &diagnosis;
  fst_word_context(&notice);
  return around->deliver(around->context, &notice);
}

static int announce_subject(fst_alerts *alerts, const fst_circumstances *around,
                            fst_alert *subject) {
  fst_notice notice = notice_of(alerts, around, subject);
  fst_word_change(&notice, alerts->slo, subject->noticed);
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
    const fst_alert *subject = &alerts->subjects[alerts->present[i]];
    if (subject->in_crowd && subject->alarm.condition == worst &&
        named < FST_COUNT(crowd.examples))
      crowd.examples[named++] = subject->outlook.host;
  }
  fst_notice notice = notice_of(alerts, around, NULL);
  notice.condition = alerts->crowd_noticed = worst;
  fst_word_crowd(&notice, alerts->slo, &crowd);
  /* A second wave is news, even though the condition is the same. */
  if (grown && audible(alerts, worst) == alerts->crowd_told)
    alerts->crowd_told = FST_OKAY;
  return deliver(alerts, around, notice, &alerts->crowd_told);
}

/* Tells the receivers, if they know of an alert. No subject means the crowd. */
static int close_unwatched(fst_alerts *alerts, const fst_circumstances *around,
                           fst_alert *subject) {
  fst_condition *told = subject ? &subject->told : &alerts->crowd_told;
  if (*told == FST_OKAY)
    return 0;
  fst_notice notice = notice_of(alerts, around, subject);
  notice.condition = FST_OKAY;
  fst_text_append(notice.message, sizeof notice.message,
                  "%s: %s is no longer watched, so its alert is closed",
                  notice.slo, notice.host ? notice.host : "the fleet");
  return deliver(alerts, around, notice, told);
}

int fst_alerts_close(fst_alerts *alerts, fst_time now,
                     const fst_circumstances *around) {
  alerts->now = now;
  int status = close_unwatched(alerts, around, NULL);
  for (size_t i = 0; i < fst_alerts_end(alerts) && status >= 0; i++)
    if (fst_alerts_subject(alerts, i))
      status = close_unwatched(alerts, around, &alerts->subjects[i]);
  return status;
}

static int close_absent(fst_alerts *alerts, const fst_circumstances *around) {
  int status = 0;
  size_t absent = fst_names_count(alerts->names) - alerts->present_count;
  for (size_t i = 0; absent && i < fst_alerts_end(alerts) && status >= 0; i++) {
    if (!fst_alerts_subject(alerts, i) ||
        alerts->subjects[i].seen == alerts->now)
      continue;
    fst_alert *subject = &alerts->subjects[i];
    bool in_scope =
        (alerts->slo->scope == FST_SCOPE_HOST) == !!subject->outlook.host;
    bool open = subject->alarm.condition != FST_OKAY;
    if (open && in_scope && absent <= MOST_ABSENT &&
        alerts->now - subject->seen < LONGEST_ABSENCE)
      continue;
    status = close_unwatched(alerts, around, subject);
    fst_names_remove(alerts->names, i);
    absent--;
  }
  return status;
}

int fst_alerts_announce(fst_alerts *alerts, const fst_circumstances *around) {
  size_t worse = 0;
  for (size_t i = 0; i < alerts->present_count; i++) {
    const fst_alert *subject = &alerts->subjects[alerts->present[i]];
    worse += subject->alarm.condition > subject->noticed && !subject->in_crowd;
  }
  int status = 0;
  for (size_t i = 0; i < alerts->present_count && status >= 0; i++) {
    fst_alert *subject = &alerts->subjects[alerts->present[i]];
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
  if (status >= 0)
    status = close_absent(alerts, around);
  if (status >= 0 && (worse > FEW_HOSTS || alerts->crowd_noticed != FST_OKAY))
    status = announce_crowd(alerts, around, worse > FEW_HOSTS);
  return status;
}

size_t fst_alerts_end(const fst_alerts *alerts) {
  return fst_names_end(alerts->names);
}

const fst_alert *fst_alerts_subject(const fst_alerts *alerts, size_t number) {
  return fst_names_get(alerts->names, number) ? &alerts->subjects[number]
                                              : NULL;
}

static void code_subject(fst_alert *subject, fst_codec *codec) {
  fst_alarm_codec(&subject->alarm, codec);
  fst_codec_time(codec, &subject->since);
  fst_codec_time(codec, &subject->seen);
  fst_condition_codec(&subject->noticed, codec);
  fst_condition_codec(&subject->told, codec);
  fst_codec_bool(codec, &subject->in_crowd);
}

void fst_alerts_codec(fst_alerts *alerts, fst_codec *codec) {
  fst_condition_codec(&alerts->crowd_noticed, codec);
  fst_condition_codec(&alerts->crowd_told, codec);
  size_t count = fst_names_count(alerts->names);
  fst_codec_count(codec, &count);
  for (size_t i = 0; codec->loading && i < count && !codec->status; i++) {
    char *name = NULL;
    fst_codec_string(codec, &name);
    if (name)
      fst_text_clean(name);
    int number = name ? find_subject(alerts, name) : codec->status;
    if (number < 0)
      codec->status = number;
    else
      code_subject(&alerts->subjects[number], codec);
    free(name);
  }
  for (size_t i = 0; !codec->loading && i < fst_alerts_end(alerts); i++) {
    char *name = (char *)fst_names_get(alerts->names, i);
    if (name) {
      fst_codec_string(codec, &name);
      code_subject(&alerts->subjects[i], codec);
    }
  }
}
