/* One incident, from its first alert to its recovery. Plain data that owns
 * nothing, so it can be copied to another thread. */
#pragma once

#include "core/alert/notice.h"

enum {
  FST_INCIDENT_EVENTS = 64,
  FST_INCIDENT_SLOS = 16,
  FST_INCIDENT_POINTS = 120,
  FST_INCIDENT_MATCHES = 5,
  FST_LABEL_SIZE = 121
};

/* Ids count up from 1, and stay exact in JSON. */
#define FST_LAST_INCIDENT ((int64_t)1 << 52)

/* The numbers are stored. */
typedef enum {
  FST_EVENT_ALERT,
  FST_EVENT_FINDING,
  FST_EVENT_STATE
} fst_event_kind;

typedef struct {
  fst_time time;
  fst_event_kind kind;
  fst_condition condition;
  int state; /* FST_EVENT_STATE: the one that the fleet entered */
  char text[FST_MESSAGE_SIZE];
} fst_incident_event;

/* A series around the incident. When it is full, its step doubles. */
typedef struct {
  fst_time from, step; /* a step of 0: it has no values */
  size_t count;
  float values[FST_INCIDENT_POINTS]; /* means; NaN if unknown */
  uint32_t in_last;                  /* the values behind the last one */
} fst_incident_series;

typedef struct {
  char name[FST_CAUSE_NAME_SIZE];
  char host[FST_CAUSE_NAME_SIZE]; /* if all its alerts were about one; or "" */
  fst_time missed;                /* the length of its violating steps */
  double budget_spent; /* percent of the error budget; NaN without a Target */
} fst_incident_slo;

typedef struct {
  int64_t id;
  double similarity;
} fst_incident_match;

typedef struct {
  int64_t id;
  fst_time from;
  fst_time to;      /* 0 while it is open */
  fst_time updated; /* the end of the last step that it holds */
  /* From its first violation or SLO alert to the end of its last; else 0. */
  fst_time trouble_from, trouble_to;
  /* When the last finding was raised that holds it open unsent; else 0. */
  fst_time last_finding;
  bool from_history, is_false;

  /* Of the first notice of its worst condition. */
  fst_condition worst;
  char slo[FST_CAUSE_NAME_SIZE], host[FST_CAUSE_NAME_SIZE]; /* may be "" */
  char title[FST_MESSAGE_SIZE];
  double limit;
  fst_incident_series symptom; /* that SLO's value */

  fst_diagnosis diagnosis;
  fst_time diagnosed; /* when that is to be done again, or 0 */
  fst_incident_series series[FST_MOST_CAUSES]; /* by cause */
  /* A new incident is still young, so it is compared with both. */
  fst_signature first_signature;
  fst_incident_match similar[FST_INCIDENT_MATCHES]; /* earlier; best first */
  size_t similar_count;

  fst_incident_slo slos[FST_INCIDENT_SLOS];
  size_t slo_count;
  fst_incident_event events[FST_INCIDENT_EVENTS];
  size_t event_count;
  size_t events_left_out; /* from the middle */
} fst_incident;

/* Keeps them in time order; of too many, the first and the last. */
void fst_incident_add_event(fst_incident *incident,
                            const fst_incident_event *event);

/* An SLO's entry, which is new if need be; NULL if there is no room. */
fst_incident_slo *fst_incident_add_slo(fst_incident *incident, const char *name,
                                       const char *host);

/* These add members to the open object: the few that a list shows, and the
 * rest. docs/incidents.md has the fields. */
void fst_incident_describe_briefly(const fst_incident *incident,
                                   fst_json *json);
void fst_incident_describe_fully(const fst_incident *incident, fst_json *json);

void fst_incident_codec(fst_incident *incident, fst_codec *codec);
