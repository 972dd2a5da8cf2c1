#include "core/alert/alarm.h"

#include "core/base/array.h"

#include <math.h>

/* A warning whose model was forgotten gets no more probabilities. This many
 * good steps end it. */
enum { UNPREDICTED_STEPS = 60 };

fst_alarm_rules fst_alarm_rules_for(const fst_fleet_config *fleet,
                                    const fst_slo_config *slo) {
  return (fst_alarm_rules){.hits = slo->hits,
                           .warning = fst_warning_rules_for(
                               &fleet->tuning, slo->horizon / fleet->step)};
}

static void count_hits(fst_alarm *alarm, size_t hits, fst_verdict verdict) {
  if (verdict == FST_UNJUDGED)
    return;
  if ((verdict == FST_VIOLATED) == alarm->failing) {
    alarm->streak = 0;
  } else if (++alarm->streak >= hits) {
    alarm->failing = !alarm->failing;
    alarm->streak = 0;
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

void fst_alarm_step(fst_alarm *alarm, const fst_alarm_rules *rules,
                    const fst_outlook *outlook, bool maintenance) {
  count_hits(alarm, rules->hits, outlook->verdict);
  follow_risk(alarm, rules, outlook);
  fst_condition found = alarm->failing      ? FST_FAILURE
                        : alarm->warning.on ? FST_WARNING
                                            : FST_OKAY;
  alarm->condition = maintenance ? FST_MIN(found, alarm->condition) : found;
}

void fst_alarm_codec(fst_alarm *alarm, fst_codec *codec) {
  size_t condition = alarm->condition;
  fst_codec_size(codec, &condition, FST_FAILURE);
  alarm->condition = condition;
  FST_CODEC(codec, alarm->smoothed);
  FST_CODEC(codec, alarm->streak);
  fst_codec_bool(codec, &alarm->failing);
  fst_warning_codec(&alarm->warning, codec);
}
