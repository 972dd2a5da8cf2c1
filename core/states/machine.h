/* The state machine's statistics, and the forecasts that follow from them. */
#pragma once

#include "core/states/follower.h"

/* Follows a history, given as the model's `rows` of it, and counts. The
 * model takes its step and times. It has at least one row. */
void fst_machine_count(fst_state_model *model,
                       const fst_feature_history *history,
                       const fst_matrix *rows);

double fst_machine_steps(const fst_machine *machine);

/* The share of the time spent in a slot. */
double fst_machine_share(const fst_machine *machine, size_t slot);

/* The steps in `from` that were followed by one in `to`. */
double fst_machine_moves(const fst_machine *machine, size_t from, size_t to);

/* The same as a share of all steps in `from`; 0 if there were none. */
double fst_machine_chance(const fst_machine *machine, size_t from, size_t to);

/* The chance of each slot `ahead` of the model's steps from now (1 or more). */
void fst_machine_forecast(const fst_state_model *model,
                          const fst_follower *follower, size_t ahead,
                          double chances[FST_SLOTS]);

/* Mean log losses of the next state, in nats; NaN with under two rows. */
typedef struct {
  double forecast;
  /* Of staying with the model's overall chance, and else going anywhere. */
  double stays_the_same;
} fst_forecast_losses;

fst_forecast_losses fst_machine_backtest(const fst_state_model *model,
                                         const fst_matrix *rows);
