/* Scores an SLO's alarms against what then happened, beside a plain threshold:
 * one that is on after Hits violating steps, until as many good ones.
 *
 * A violation begins with a violating step, and is over after Hits good ones.
 * A page is a rise from OKAY. It is real if a violation goes on while it is
 * open, or begins within the horizon of its last step. Under Scope "host", the
 * hosts' counts add up. Steps under maintenance violate nothing. */
#pragma once

#include "core/alert/alarm.h"

typedef struct {
  size_t pages;
  size_t real;
  size_t false_alarms; /* the other pages were undecided at the end */
  size_t caught;       /* violations during which a page was open */
  size_t caught_early; /* those for which it was open before they began */
  double false_alarms_a_day;
  /* From a real page to its first violation: the median, in seconds. Negative
   * if the page came late; NaN without a real page. */
  double lead;
} fst_pager_score;

typedef struct {
  fst_time from, until; /* the first step's start, and the last one's end */
  fst_time ready;       /* the first step with a probability, or -1 */
  size_t steps;         /* that were judged, of all subjects */
  size_t violating_steps;
  size_t violations;
  double budget_left; /* at the end, of the worst subject; or NaN */
  fst_pager_score warning, threshold;
} fst_backtest_score;

typedef struct fst_backtest fst_backtest;

fst_backtest *fst_backtest_new(const fst_slo_config *slo);
void fst_backtest_free(fst_backtest *backtest);

/* Is told of each page once it is decided. `host` is NULL for the fleet,
 * `opened` is the start of the page's first step, and `lead` is in seconds, or
 * NaN for a false alarm. */
typedef struct {
  void (*decided)(void *context, const char *host, fst_time opened,
                  double lead);
  void *context;
} fst_page_watcher;

/* For the warning's pages, not the threshold's. */
void fst_backtest_watch(fst_backtest *backtest, fst_page_watcher watcher);

/* `alarms` has one for each outlook. Returns 0 or -ENOMEM. */
int fst_backtest_step(fst_backtest *backtest, const fst_frame *frame,
                      fst_outlooks outlooks, const fst_alarm *alarms,
                      bool maintenance);

/* The score so far. */
fst_backtest_score fst_backtest_result(fst_backtest *backtest);

/* Adds members to the open object. */
void fst_backtest_describe(const fst_backtest_score *score, fst_json *json);
