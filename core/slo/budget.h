/* The error budget of an SLO with a Target, over a sliding period. */
#pragma once

#include "core/codec/codec.h"

enum { FST_BUDGET_PARTS = 30, FST_BURN_WINDOWS = 4 };

typedef struct {
  int64_t period;                 /* in steps */
  double allowed;                 /* the share of steps that may violate */
  double pulls[FST_BURN_WINDOWS]; /* how far a step moves each window */
} fst_budget_rules;

/* Plain data that owns nothing. Start it at zero. */
typedef struct {
  int64_t part; /* the newest one's number */
  uint32_t violations[FST_BUDGET_PARTS + 1];
  float shares[FST_BURN_WINDOWS]; /* of recent steps that violated */
} fst_budget;

/* `target` is in percent. */
fst_budget_rules fst_budget_rules_for(double target, fst_time period,
                                      fst_time step);

/* Moves on to the step numbered `tick`; ticks never fall. */
void fst_budget_advance(fst_budget *budget, const fst_budget_rules *rules,
                        int64_t tick);

/* Counts a judged step, the one that was last moved to. */
void fst_budget_count(fst_budget *budget, const fst_budget_rules *rules,
                      bool violated);

/* In percent; below 0 if overspent. */
double fst_budget_left(const fst_budget *budget, const fst_budget_rules *rules,
                       int64_t tick);

/* 1 spends the budget in exactly its period. */
double fst_budget_burn_rate(const fst_budget *budget,
                            const fst_budget_rules *rules);

void fst_budget_codec(fst_budget *budget, fst_codec *codec);
