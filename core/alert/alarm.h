/* The condition of one SLO for the fleet or for one host. */
#pragma once

#include "core/alert/warning.h"
#include "core/slo/slo.h"

typedef enum { FST_OKAY, FST_WARNING, FST_FAILURE } fst_condition;

/* Plain data that owns nothing. Start it at zero. */
typedef struct {
  fst_condition condition;
  uint32_t streak; /* judged steps in a row that speak against `failing` */
  double smoothed; /* the smoothed probability after a step, or NaN */
  bool failing;
  fst_warning warning;
} fst_alarm;

/* What all the alarms of one SLO share. */
typedef struct {
  size_t hits;
  fst_warning_rules warning;
} fst_alarm_rules;

fst_alarm_rules fst_alarm_rules_for(const fst_fleet_config *fleet,
                                    const fst_slo_config *slo);

/* Unknown verdicts and probabilities neither raise nor end anything. During
 * maintenance the condition can only improve. */
void fst_alarm_step(fst_alarm *alarm, const fst_alarm_rules *rules,
                    const fst_outlook *outlook, bool maintenance);

void fst_alarm_codec(fst_alarm *alarm, fst_codec *codec);
