/* One SLO's alarms, and what their receivers have been told. */
#pragma once

#include "core/alert/notice.h"

#include <math.h>

typedef struct fst_alerts fst_alerts;

#define FST_NO_OUTLOOK                                                         \
  {                                                                            \
    .value = NAN, .limit = NAN, .probability = NAN, .budget_left = NAN,        \
    .burn_rate = NAN                                                           \
  }

/* The fleet, or one host. */
typedef struct {
  fst_alarm alarm;
  fst_outlook outlook;   /* of its last step; the host's name stays valid */
  fst_time since;        /* when the condition last changed */
  fst_time seen;         /* the end of its last step */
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

/* Ends each alert that receivers know of, for an SLO that is given up. It needs
 * no frame and no causes. */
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
