/* Scores an SLO's alarms against what then happened, beside three rules that an
 * operator could write instead.
 *
 * A violation begins with a violating step, and is over after Hits good ones.
 * A page is a rise from OKAY. It is real if a violation goes on when it opens,
 * or begins within FST_NEAR_HORIZONS of that, and at most one horizon after it
 * closed. So a warning that is stuck on earns nothing. Under Scope "host", the
 * hosts' counts add up. Steps under maintenance violate nothing. */
#pragma once

#include "core/alert/alarm.h"

enum { FST_NEAR_HORIZONS = 3 };

/* Each of the rules is on after Hits steps, until as many speak against it. */
typedef enum {
  FST_PAGER_WARNING,   /* the SLO's own alarm */
  FST_PAGER_THRESHOLD, /* the value is past the limit */
  FST_PAGER_LOWER,     /* it is within a tenth of the limit */
  FST_PAGER_LINE, /* it, or a line through the last horizon in one more, is past
                   */
  FST_PAGERS
} fst_pager;

typedef struct {
  size_t pages;
  size_t real;
  size_t false_alarms; /* the other pages were undecided at the end */
  size_t caught;       /* violations during which a page was open */
  size_t caught_early; /* those for which it opened before, and near */
  /* Steps in a page, with no violation in the horizon before them or in the
   * FST_NEAR_HORIZONS whole ones after. */
  size_t false_steps;
  double false_time; /* their share of all steps */
  double false_alarms_a_day;
  /* From the page to each violation that was caught: the median, in seconds.
   * Above 0 if most were caught early; NaN if none was caught. */
  double lead;
} fst_pager_score;

typedef struct {
  fst_time from, until; /* the first step's start, and the last one's end */
  fst_time ready;       /* the first step with a probability, or -1 */
  size_t steps;         /* that were judged, of all subjects */
  size_t violating_steps;
  size_t violations;
  double budget_left; /* at the end, of the worst subject; or NaN */
  union {
    fst_pager_score pagers[FST_PAGERS];
    struct {
      fst_pager_score warning, threshold;
    };
  };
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

/* Loading needs a new backtest. */
void fst_backtest_codec(fst_backtest *backtest, fst_codec *codec);
