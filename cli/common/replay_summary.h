/* What a replay found, for people and for programs. */
#pragma once

#include "core/eval/backtest.h"

typedef struct {
  const fst_slo_config *config;
  fst_slo_config
      *instance; /* the same, if it is a copy of what a template made */
  fst_backtest *backtest;
  fst_slo_health health; /* after the last step */
  double limit;          /* likewise, or NaN */
  fst_basis basis;       /* of the last probability */
} replay_slo;

void replay_print_summary(const replay_slo *slo);

/* Adds an object to the open array. */
void replay_describe(const replay_slo *slo, fst_json *json);
