/* Follows the symptom down the fleet's Calls, to the deepest troubled callee.
 */
#pragma once

#include "core/causes/symptom.h"

typedef enum {
  FST_CALL_UNSTATED,  /* no Calls line names the host or its role */
  FST_CALL_UNRELATED, /* the symptom does not depend on it */
  FST_CALL_ASIDE,     /* it does, but the trouble does not lead there */
  FST_CALL_PASSED,    /* its trouble is explained by a callee's */
  FST_CALL_DEEPEST    /* the trouble leads there, and no further */
} fst_call_place;

typedef struct {
  fst_call_place place;
  bool callee;   /* the trouble of a caller leads to it */
  double weight; /* DEEPEST: its callers' scores and its own, over its own */
  size_t blamed; /* PASSED: the host where the trouble ends */
} fst_call;

/* Fills in an item for each host. `evidence` has room for every metric. */
int fst_follow_calls(const fst_symptom *symptom, fst_evidence *evidence,
                     fst_call *calls);
