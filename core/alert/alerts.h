/* One SLO's alarms, and what their receivers have been told. */
#pragma once

#include "core/alert/notice.h"

#include <math.h>

typedef struct fst_alerts fst_alerts;

#define FST_NO_OUTLOOK                                                         \
  {                                                                            \
    .value = NAN, .limit = NAN, .probability = NAN, .budget_left = NAN,        \
    .burn_rate = NAN, .headroom = NAN, .eta = {NAN, NAN, NAN}, .rise = NAN,    \
    .worst = {NAN, NAN, NAN}, .notes = {                                       \
      .presence = FST_NO_VALUE,                                                \
      .bad = NAN,                                                              \
      .total = NAN                                                             \
    }                                                                          \
  }

/* The fleet, or one host. */
typedef struct {
  fst_alarm alarm;
  /* Of its last step. The names of its host and its instance stay valid. */
  fst_outlook outlook;
  char instance[48];
  fst_time since;  /* when the condition last changed, or could be told again */
  fst_time seen;   /* the end of its last step */
  fst_time paused; /* when its metric last came back after a pause, or 0 */
  fst_time last_time; /* the end of its last step with a sample, or 0 */
  double last_value;
  fst_condition noticed; /* as of the last notice */
  fst_condition told;    /* what was last sent under its own name */
  bool in_crowd;         /* a fleet message stands for it */
} fst_alert;

/* What a step's notices say besides the change itself. */
typedef struct {
  const fst_frame *frame;
  const fst_causes *causes;
  int state; /* or -1 */
  int (*deliver)(void *context, const fst_notice *notice);
  void *context;
} fst_circumstances;

/* A daemon's clock has noticed that no value arrives. */
typedef struct {
  fst_time now;     /* the date for notices */
  fst_time overdue; /* how long ago the next value should have come */
  bool maintenance;
} fst_stall;

fst_alerts *fst_alerts_new(const fst_fleet_config *fleet,
                           const fst_slo_config *slo);
void fst_alerts_free(fst_alerts *alerts);

/* Steps an alarm for each outlook. `*alarms` is valid until the next call. */
int fst_alerts_step(fst_alerts *alerts, const fst_frame *frame,
                    fst_outlooks outlooks, bool maintenance,
                    const fst_alarm **alarms);

/* Delivers a notice for each change of the last step. Stops at a negative
 * return of `deliver`, and passes it on. */
int fst_alerts_announce(fst_alerts *alerts, const fst_circumstances *around);

/* Call it again and again, until the next step. It announces the failures that
 * silence makes. This and the next need no frame and no causes. */
int fst_alerts_stall(fst_alerts *alerts, const fst_stall *stall,
                     const fst_circumstances *around);

/* Ends each alert that is open, for an SLO that is given up. */
int fst_alerts_close(fst_alerts *alerts, fst_time now,
                     const fst_circumstances *around);

/* Subjects have numbers below the end; NULL where one is not in use. */
size_t fst_alerts_end(const fst_alerts *alerts);
const fst_alert *fst_alerts_subject(const fst_alerts *alerts, size_t number);

/* Adds members to the open object: the fleet's own figures, or those of the
 * worst host, and "hosts". `now` is the end of the fleet's last step. */
void fst_alerts_describe(const fst_alerts *alerts, fst_time now,
                         fst_json *json);

/* Loading needs a new object. */
void fst_alerts_codec(fst_alerts *alerts, fst_codec *codec);
