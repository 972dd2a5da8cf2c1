#include "core/states/machine.h"

#include "core/base/array.h"

#include <math.h>
#include <string.h>

static size_t parent_of(const fst_tree *tree, size_t node) {
  size_t parent = 0;
  while (tree->nodes[parent].low != node && tree->nodes[parent].high != node)
    parent++;
  return parent;
}

/* Where the way to the leaf `to` parts from the way to `from`; 0 if never. */
static size_t branch_entered(const fst_tree *tree, size_t from, size_t to) {
  size_t entered = 0;
  while (from != to)
    if (from > to) {
      from = parent_of(tree, from);
    } else {
      entered = to;
      to = parent_of(tree, to);
    }
  return entered;
}

void fst_machine_count(fst_state_model *model,
                       const fst_feature_history *history,
                       const fst_matrix *rows) {
  fst_machine *machine = &model->machine;
  memset(machine, 0, sizeof *machine);
  model->step = history->step;
  model->from = history->times[0];
  model->to =
      FST_MIN(model->from + fst_feature_history_span(history), FST_TIME_MAX);
  uint32_t crossings[FST_SLOTS][FST_SLOTS][2 * FST_MOST_LEAVES] = {0};
  fst_follower follower = {0};
  size_t settled = 0; /* the last row that fitted its state */
  for (size_t row = 0; row < rows->rows; row++) {
    fst_follower before = follower;
    size_t slot = fst_follow(&follower, model, fst_matrix_row(rows, row));
    machine->steps[slot]++;
    machine->visits[slot] += !row || slot != before.slot;
    if (row)
      machine->moves[before.slot][before.leaning][slot]++;
    if (slot != before.slot) {
      size_t node = branch_entered(
          model->tree,
          fst_tree_leaf(model->tree, fst_matrix_row(rows, settled)),
          fst_tree_leaf(model->tree, fst_matrix_row(rows, row)));
      uint32_t *counts = crossings[before.slot][slot];
      uint8_t *trigger = &machine->triggers[before.slot][slot];
      if (node && ++counts[node] > counts[*trigger])
        *trigger = node;
    }
    if (follower.doubt == 0)
      settled = row;
    if (!isnan(history->violated.values[row])) {
      machine->judged[slot]++;
      machine->violated[slot] += fmin(fabsf(history->violated.values[row]), 1);
    }
  }
}

static double sum(const double values[FST_SLOTS]) {
  double total = 0;
  for (size_t slot = 0; slot < FST_SLOTS; slot++)
    total += values[slot];
  return total;
}

double fst_machine_steps(const fst_machine *machine) {
  return sum(machine->steps);
}

double fst_machine_share(const fst_machine *machine, size_t slot) {
  return machine->steps[slot] / fmax(fst_machine_steps(machine), 1);
}

double fst_machine_moves(const fst_machine *machine, size_t from, size_t to) {
  double moves = 0;
  for (size_t leaning = 0; leaning < FST_SLOTS; leaning++)
    moves += machine->moves[from][leaning][to];
  return moves;
}

static double departures(const fst_machine *machine, size_t from) {
  double total = 0;
  for (size_t leaning = 0; leaning < FST_SLOTS; leaning++)
    total += sum(machine->moves[from][leaning]);
  return total;
}

double fst_machine_chance(const fst_machine *machine, size_t from, size_t to) {
  return fst_machine_moves(machine, from, to) /
         fmax(departures(machine, from), 1);
}

/* The chance of `to` if the fleet stays as often as it does overall. */
static double plain_chance(const fst_state_model *model, size_t from,
                           size_t to) {
  double stays = 1, all = 2;
  for (size_t slot = 0; slot <= model->state_count; slot++) {
    stays += fst_machine_moves(&model->machine, slot, slot);
    all += departures(&model->machine, slot);
  }
  return from == to ? stays / all : (1 - stays / all) / model->state_count;
}

/* Counts, drawn toward a coarser estimate as far as they are few. */
static double shrunk(double count, double total, double coarser) {
  const double prior_steps = 10;
  return (count + prior_steps * coarser) / (total + prior_steps);
}

static double state_chance(const fst_state_model *model, size_t from,
                           size_t to) {
  return shrunk(fst_machine_moves(&model->machine, from, to),
                departures(&model->machine, from),
                plain_chance(model, from, to));
}

static double next_chance(const fst_state_model *model,
                          const fst_follower *follower, size_t to) {
  const double *moves = model->machine.moves[follower->slot][follower->leaning];
  double coarser = state_chance(model, follower->slot, to);
  /* Without experience of it, a step that leans away is even odds to go. */
  if (follower->leaning != follower->slot)
    coarser = (coarser + (to == follower->leaning)) / 2;
  return shrunk(moves[to], sum(moves), coarser);
}

void fst_machine_forecast(const fst_state_model *model,
                          const fst_follower *follower, size_t ahead,
                          double chances[FST_SLOTS]) {
  size_t slots = model->state_count + 1;
  double matrix[FST_SLOTS][FST_SLOTS] = {{0}};
  for (size_t to = 0; to < FST_SLOTS; to++)
    chances[to] = to < slots ? next_chance(model, follower, to) : 0;
  for (size_t from = 0; from < slots && ahead > 1; from++)
    for (size_t to = 0; to < slots; to++)
      matrix[from][to] = state_chance(model, from, to);
  for (; ahead > 1; ahead--) {
    double next[FST_SLOTS] = {0};
    for (size_t from = 0; from < slots; from++)
      for (size_t to = 0; to < slots; to++)
        next[to] += chances[from] * matrix[from][to];
    memcpy(chances, next, sizeof next);
  }
}

fst_forecast_losses fst_machine_backtest(const fst_state_model *model,
                                         const fst_matrix *rows) {
  if (rows->rows < 2)
    return (fst_forecast_losses){NAN, NAN};
  fst_forecast_losses losses = {0};
  fst_follower follower = {0};
  double forecasts = rows->rows - 1;
  fst_follow(&follower, model, fst_matrix_row(rows, 0));
  for (size_t row = 1; row < rows->rows; row++) {
    fst_follower before = follower;
    size_t slot = fst_follow(&follower, model, fst_matrix_row(rows, row));
    losses.forecast -= log(next_chance(model, &before, slot)) / forecasts;
    losses.stays_the_same -=
        log(plain_chance(model, before.slot, slot)) / forecasts;
  }
  return losses;
}
