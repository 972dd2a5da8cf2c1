/* Follows SLOs for the tracker: whether they alert, and what that has cost. A
 * watch is of a whole SLO, or of one host that was set apart from it. */
#pragma once

#include "core/frame/host_table.h"
#include "core/incidents/incident.h"

typedef struct {
  int64_t incident;             /* 0 without an alert. Only this is stored */
  const fst_slo_config *config; /* valid in the step that it was `seen` */
  fst_time seen;
  bool alerting, violated;
  bool stale;  /* its incident takes no more alerts */
  size_t idle; /* steps without an alert or a violation */
  double values[FST_BASELINE_VALUES]; /* of its worst host; the last is now */
  double budget_left;
  /* Since its violations began, and not yet counted in an incident. */
  fst_time missed;
  double spent;
} fst_watch;

/* An empty table of watches. */
fst_host_table fst_watches_new(void);

/* The host's own, or else the SLO's. `host` may be NULL. */
fst_watch *fst_watch_find(const fst_host_table *watches, const char *slo,
                          const char *host);

/* Gives the host of a notice its own watch. NULL: out of memory. */
fst_watch *fst_watch_set_apart(fst_host_table *watches, const fst_watch *whole,
                               const fst_notice *notice, fst_time step);

bool fst_watch_is_apart(const fst_host_table *watches, size_t number);

int fst_watches_step(fst_host_table *watches, const fst_slo_config *slo,
                     fst_outlooks outlooks, const fst_alarm *alarms,
                     const fst_frame *frame, bool maintenance);
