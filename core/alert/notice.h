/* A change that people may be told about. */
#pragma once

#include "core/alert/alarm.h"
#include "core/causes/causes.h"

enum { FST_MESSAGE_SIZE = 256 };

typedef enum {
  FST_NOTICE_SLO,
  FST_NOTICE_UNKNOWN_STATE,
  FST_NOTICE_MODEL_CHANGE
} fst_notice_kind;

typedef struct {
  fst_notice_kind kind;
  fst_time time; /* the end of the step */
  const char *fleet;
  const char *slo;  /* NULL if it is about states */
  const char *host; /* NULL if it is about the fleet, or many hosts */
  fst_condition condition;
  bool send; /* false: Notify says to only record it */
  char message[FST_MESSAGE_SIZE];
  double probability, value, limit; /* NaN if unknown */
  int state;                        /* the fleet's, or -1 */
  const fst_diagnosis *diagnosis;   /* may be NULL */
} fst_notice;
