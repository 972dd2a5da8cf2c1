/* The error budget of an SLO with a Target, over a sliding period, and how fast
 * it burns. It counts violating steps, or a ratio's bad events. */
#pragma once

#include "core/codec/codec.h"

/* A burn at this rate for 1/720 of the period, an hour of 30 days, pages. */
#define FST_FAST_BURN 14.4

typedef struct {
  fst_time period, step;
  double allowed; /* the share that may be bad */
  bool events;    /* otherwise it counts steps */
} fst_error_budget_rules;

/* What happened in [from, to). Counting steps, only `bad` is used. */
typedef struct {
  fst_time from, to;
  double bad, total;
  float errors; /* the fewest single events that `bad` can stand for */
  bool excused;
} fst_spending;

/* Start it at zero. */
typedef struct {
  fst_spending *items; /* oldest first; they do not overlap */
  size_t count;
  size_t capacity;
  fst_time began, now;
} fst_error_budget;

typedef struct {
  double left; /* percent; below 0 if overspent */
  double rate; /* 1 spends the budget in exactly its period */
  /* Above 1 if the burn should page, or should warn. The `guarded` ones are
   * lower while there were too few bad events to tell. */
  double fast, fast_guarded, slow, slow_guarded;
  /* The long window that is furthest past its threshold, and its rate. */
  fst_time window;
  double window_rate;
  fst_time lasts; /* until the budget is spent at `rate`; 0 if it will not be */
  double usual_total; /* a step's events, on average */
} fst_burn;

/* `target` is in percent. */
fst_error_budget_rules fst_error_budget_rules_for(double target,
                                                  fst_time period,
                                                  fst_time step, bool events);

void fst_error_budget_release(fst_error_budget *budget);

/* Moves on to the step [from, to). If time went back, the past goes with it. */
void fst_error_budget_advance(fst_error_budget *budget,
                              const fst_error_budget_rules *rules,
                              fst_time from, fst_time to);

/* Takes what follows all that was spent so far. */
int fst_error_budget_spend(fst_error_budget *budget,
                           const fst_error_budget_rules *rules,
                           fst_spending spending);

/* Takes what was bad in [from, to) out of the budget, or puts it back. */
int fst_error_budget_excuse(fst_error_budget *budget, fst_time from,
                            fst_time to, bool excused);

fst_burn fst_error_budget_burn(const fst_error_budget *budget,
                               const fst_error_budget_rules *rules);

/* Version 1 stored a budget by step numbers, which this turns into times. */
typedef struct {
  int64_t tick;   /* the number of the last step */
  fst_time start; /* of that step */
  fst_time step;
  int64_t period; /* in steps, as it was stored */
} fst_stored_clock;

void fst_error_budget_codec(fst_error_budget *budget,
                            const fst_stored_clock *clock, fst_codec *codec);
