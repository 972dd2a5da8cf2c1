/* How one SLO fared: its steps, its alerts with their outcomes and causes, and
 * how true its probabilities were. */
#pragma once

#include "core/engine/results.h"

enum { REPORT_CAUSES = 3 };

typedef struct report_review report_review;

/* It copies the settings, but not what they point to. With `pooled`, each step
 * is the worst of several hosts, whose probability cannot be calibrated. */
report_review *report_review_new(const fst_slo_config *slo, fst_time step,
                                 bool pooled);
void report_review_free(report_review *review);

/* Takes the steps in rising order. Returns 0 or -ENOMEM. */
int report_review_step(report_review *review, fst_time start,
                       const fst_slo_results *results, bool maintenance);

/* Adds a cause to the alert that was raised for `host` at `time`, the end of a
 * step. A NULL host stands for all that were raised then. */
void report_review_blame(report_review *review, const char *host, fst_time time,
                         const char *cause);

/* Adds the review to the open array. */
void report_review_describe(report_review *review, fst_json *json);
