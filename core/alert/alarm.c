#include "core/alert/alarm.h"

#include "core/base/array.h"

#include <math.h>

/* A warning whose model was forgotten gets no more probabilities. This many
 * good steps end it. */
enum { UNPREDICTED_STEPS = 60 };

/* In samples: a violating one is lone after this many good ones, and moves the
 * forecast for about that many. */
enum { LONE_AFTER = 200, LONE_ECHO = 6 };

fst_alarm_rules fst_alarm_rules_for(const fst_fleet_config *fleet,
                                    const fst_slo_config *slo) {
  return (fst_alarm_rules){.hits = slo->hits,
                           .step = fleet->step,
                           .warning = fst_warning_rules_for(
                               &fleet->tuning, slo->horizon / fleet->step)};
}

static void count_hits(fst_alarm *alarm, size_t hits,
                       const fst_outlook *outlook) {
  bool outdated = alarm->failing && alarm->reason == FST_BY_OLD_RULES;
  if ((outlook->verdict == FST_UNJUDGED && !outdated) ||
      outlook->notes.presence == FST_HELD)
    return;
  /* The windows of a burn rate have already waited. */
  if ((outlook->verdict == FST_VIOLATED) == alarm->failing) {
    alarm->streak = 0;
  } else if (++alarm->streak >= hits || outlook->notes.by_burn) {
    alarm->failing = !alarm->failing;
    alarm->streak = 0;
  }
}

/* One bad sample out of the blue makes the forecast jump, but Hits says that it
 * is no reason to page. A second one is. */
static void follow_samples(fst_alarm *alarm, size_t hits,
                           const fst_outlook *outlook) {
  if (outlook->notes.presence != FST_SAMPLED)
    return;
  if (outlook->verdict == FST_VIOLATED) {
    bool lone = !alarm->recent && !alarm->warning.on && hits > 1;
    alarm->doubt = lone ? LONE_ECHO : 0;
    alarm->recent = LONE_AFTER;
  } else {
    alarm->doubt -= alarm->doubt > 0;
    alarm->recent -= alarm->recent > 0;
  }
}

static void follow_risk(fst_alarm *alarm, const fst_alarm_rules *rules,
                        const fst_outlook *outlook) {
  alarm->smoothed = NAN;
  if (isnan(outlook->probability)) {
    if (alarm->warning.on && outlook->verdict == FST_MET &&
        ++alarm->warning.calm >= UNPREDICTED_STEPS)
      alarm->warning = (fst_warning){0};
    return;
  }
  bool was_on = alarm->warning.on;
  alarm->smoothed =
      fst_warning_step(&alarm->warning, &rules->warning, outlook->probability);
  /* A host without traffic can be seen to recover. A fleet whose SLO metric
   * went silent cannot, and neither has one that is still violating. */
  bool unseen = outlook->verdict == FST_UNJUDGED && !outlook->host;
  if (was_on && (unseen || outlook->verdict == FST_VIOLATED)) {
    alarm->warning.on = true;
    alarm->warning.calm = 0;
  }
}

static fst_condition find_condition(fst_alarm *alarm,
                                    const fst_outlook *outlook) {
  const fst_label_notes *notes = &outlook->notes;
  if (alarm->failing) {
    if (outlook->verdict == FST_VIOLATED)
      alarm->reason = notes->by_burn          ? FST_BY_BURN
                      : isnan(outlook->value) ? FST_BY_SILENCE
                                              : FST_BY_LIMIT;
    return FST_FAILURE;
  }
  bool unjudged = outlook->verdict != FST_MET;
  if (alarm->condition != FST_OKAY &&
      (notes->vanished_dead ||
       (unjudged && alarm->reason == FST_BY_LOST_HOSTS)))
    alarm->reason = FST_BY_LOST_HOSTS;
  else if (alarm->warning.on)
    alarm->reason = FST_BY_RISK;
  else if (notes->slow_burn)
    alarm->reason = FST_BY_SLOW_BURN;
  else
    return FST_OKAY;
  return FST_WARNING;
}

void fst_alarm_step(fst_alarm *alarm, const fst_alarm_rules *rules,
                    const fst_outlook *outlook, bool maintenance) {
  fst_alarm_starve(alarm, rules, outlook->notes.outage);
  bool was_failing = alarm->failing;
  count_hits(alarm, rules->hits, outlook);
  follow_samples(alarm, rules->hits, outlook);
  follow_risk(alarm, rules, outlook);
  alarm->warning.on &= !alarm->doubt;
  /* A load that hovers at its limit must not page with every failure. */
  alarm->warning.on |= alarm->failing && !isnan(outlook->probability) &&
                       alarm->reason != FST_BY_OLD_RULES;
  /* A failure that leaves little risk behind does not linger as a warning. */
  if (was_failing && !alarm->failing &&
      !(outlook->probability > rules->warning.tuning->warning_lower))
    alarm->warning = (fst_warning){0};
  fst_condition found = find_condition(alarm, outlook);
  alarm->condition = maintenance || outlook->notes.maintenance
                         ? FST_MIN(found, alarm->condition)
                         : found;
}

void fst_alarm_starve(fst_alarm *alarm, const fst_alarm_rules *rules,
                      fst_time duration) {
  if (duration < (fst_time)rules->hits * rules->step)
    return;
  alarm->condition = FST_FAILURE;
  alarm->reason = FST_BY_SILENCE;
  alarm->failing = true;
  alarm->streak = 0;
}

void fst_alarm_outdate(fst_alarm *alarm) {
  alarm->reason = FST_BY_OLD_RULES;
  alarm->failing &= alarm->condition == FST_FAILURE;
  alarm->streak = 0;
  alarm->warning = (fst_warning){0};
}

const char *fst_condition_name(fst_condition condition) {
  static const char *const names[] = {"OKAY", "WARNING", "FAILURE"};
  return names[condition];
}

void fst_condition_codec(fst_condition *condition, fst_codec *codec) {
  size_t number = *condition;
  fst_codec_size(codec, &number, FST_FAILURE);
  *condition = number;
}

void fst_alarm_codec(fst_alarm *alarm, fst_codec *codec) {
  fst_condition_codec(&alarm->condition, codec);
  FST_CODEC(codec, alarm->smoothed);
  FST_CODEC(codec, alarm->streak);
  fst_codec_bool(codec, &alarm->failing);
  fst_warning_codec(&alarm->warning, codec);
  size_t reason = alarm->reason;
  if (codec->version >= 2) {
    fst_codec_size(codec, &reason, FST_BY_OLD_RULES);
    FST_CODEC(codec, alarm->recent);
    FST_CODEC(codec, alarm->doubt);
  } else {
    reason = alarm->failing ? FST_BY_LIMIT : FST_BY_RISK;
  }
  alarm->reason = reason;
}
