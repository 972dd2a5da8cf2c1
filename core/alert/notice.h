/* A change that people may be told about. */
#pragma once

#include "core/alert/alarm.h"
#include "core/causes/causes.h"

enum { FST_MESSAGE_SIZE = 256 };

/* The numbers are stored. */
typedef enum {
  FST_NOTICE_SLO,
  FST_NOTICE_UNKNOWN_STATE,
  FST_NOTICE_MODEL_CHANGE,
  FST_NOTICE_FINDING,
  FST_NOTICE_NO_DATA,   /* all of a fleet's values stopped */
  FST_NOTICE_NO_METRIC, /* an SLO's metric stopped, or never came */
  FST_NOTICE_LOST_SITE, /* `host` is the merged site */
  FST_NOTICE_KIND_COUNT
} fst_notice_kind;

/* Start from fst_notice_new. */
typedef struct {
  /* These name the alert, and are the same from its start to its end. Those
   * that do not apply are NULL. */
  fst_notice_kind kind;
  const char *fleet;
  const char *slo;
  const char *host;    /* NULL if it is about the fleet, or many hosts */
  const char *finding; /* its kind, such as "filling" */
  const char *metric;  /* of a finding */
  const char *instance;

  fst_time time; /* the end of the step */
  fst_condition condition;
  bool send; /* false: Notify says to only record it */
  char message[FST_MESSAGE_SIZE];
  double probability, value, limit; /* NaN if unknown */
  /* Seconds until the limit is expected to be passed, and the range of that.
   * NaN if unknown. */
  double eta, eta_soonest, eta_latest;
  int state;                      /* the fleet's, or -1 */
  const fst_diagnosis *diagnosis; /* may be NULL */
  int64_t incident;               /* its id in the journal, or 0 */
  const char *similar;            /* "like incident 42 (label)", or NULL */
} fst_notice;

/* OKAY, not to be sent, and with everything else unknown. */
fst_notice fst_notice_new(fst_notice_kind kind, const char *fleet,
                          fst_time time);

/* "slo", "unknown_state", "model_change", "finding", "no_data", "no_metric" or
 * "lost_site". */
const char *fst_notice_kind_name(fst_notice_kind kind);

enum { FST_MOST_NOTICE_LABELS = 7 };

typedef struct {
  const char *name, *value;
} fst_notice_label;

/* What names the alert: "kind", "fleet", and whichever of "slo", "host",
 * "finding", "metric" and "instance" apply. Returns their number. */
size_t fst_notice_labels(const fst_notice *notice,
                         fst_notice_label labels[FST_MOST_NOTICE_LABELS]);

/* Whether a later notice replaces an earlier one. */
bool fst_notice_same_alert(const fst_notice *a, const fst_notice *b);

/* Sets the incident. `similar` is borrowed and may be NULL; it ends the message
 * too, if there is room. */
void fst_notice_set_incident(fst_notice *notice, int64_t incident,
                             const char *similar);
