/* The condition of one SLO for the fleet or for one host. */
#pragma once

#include "core/alert/warning.h"
#include "core/slo/slo.h"

typedef enum { FST_OKAY, FST_WARNING, FST_FAILURE } fst_condition;

/* Why an alarm is on. The numbers are stored. */
typedef enum {
  FST_BY_LIMIT,      /* FAILURE: the value is past its limit */
  FST_BY_BURN,       /* FAILURE: the budget burns fast */
  FST_BY_SILENCE,    /* FAILURE: there is no value */
  FST_BY_RISK,       /* WARNING: a violation is likely */
  FST_BY_SLOW_BURN,  /* WARNING */
  FST_BY_LOST_HOSTS, /* WARNING: it is only met because hosts died */
  FST_BY_OLD_RULES,  /* either: it was raised under other settings */
} fst_reason;

/* Plain data that owns nothing. Start it at zero. */
typedef struct {
  fst_condition condition;
  fst_reason reason; /* under OKAY, that of the alarm that ended */
  uint32_t streak;   /* judged steps in a row that speak against `failing` */
  double smoothed;   /* the smoothed probability after a step, or NaN */
  bool failing;
  uint8_t recent; /* samples until the last violating one is long ago */
  uint8_t doubt;  /* samples for which a lone violating one raises nothing */
  fst_warning warning;
} fst_alarm;

/* What all the alarms of one SLO share. */
typedef struct {
  size_t hits;
  fst_time step;
  fst_warning_rules warning;
} fst_alarm_rules;

fst_alarm_rules fst_alarm_rules_for(const fst_fleet_config *fleet,
                                    const fst_slo_config *slo);

/* Unknown verdicts and probabilities neither raise nor end anything, and a held
 * value is no new hit. During maintenance the condition can only improve. */
void fst_alarm_step(fst_alarm *alarm, const fst_alarm_rules *rules,
                    const fst_outlook *outlook, bool maintenance);

/* For an SLO that silence violates: there has been no step for `duration`. */
void fst_alarm_starve(fst_alarm *alarm, const fst_alarm_rules *rules,
                      fst_time duration);

/* The SLO now judges something else. An open alarm ends, unless that fails too.
 */
void fst_alarm_outdate(fst_alarm *alarm);

const char *fst_condition_name(fst_condition condition);
void fst_condition_codec(fst_condition *condition, fst_codec *codec);

void fst_alarm_codec(fst_alarm *alarm, fst_codec *codec);
