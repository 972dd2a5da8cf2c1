/* The notifications of findings, for the kinds under Notify. */
#pragma once

#include "core/alert/notice.h"
#include "core/findings/findings.h"

typedef struct {
  const fst_fleet_config *config;
  fst_time time; /* the end of the step */
  int (*deliver)(void *context, const fst_notice *notice);
  /* Whether a host's findings must wait. May be NULL. */
  bool (*is_muted)(void *context, const char *host);
  void *context;
} fst_finding_audience;

/* Call it after each step. The same finding on many hosts is one notice, for
 * the fleet. An alert that was sent is closed, even if Notify is off by then.
 */
int fst_announce_findings(fst_findings *findings,
                          const fst_finding_audience *audience);
