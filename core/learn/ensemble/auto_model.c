#include "core/learn/ensemble/auto_model.h"

#include "core/base/array.h"
#include "core/learn/ensemble/blend.h"
#include "core/learn/ensemble/boost.h"
#include "core/learn/ensemble/forest.h"
#include "core/learn/ensemble/logistic.h"
#include "core/learn/ensemble/odds.h"
#include "core/learn/ensemble/screen.h"

#include <stdlib.h>

/* The columns that the trees and the logistic model get, beside the own. */
enum { TREE_COLUMNS = 144, LINEAR_COLUMNS = 64 };

#define OWN_RIDGE 10
#define RIDGE 60

static const fst_tree_ensemble_plan forest_plan = {.trees = 32,
                                                   .depth = 9,
                                                   .row_share = 0.6,
                                                   .column_share = 0.4,
                                                   .skip_share = 0.6,
                                                   .smoothing = 1,
                                                   .least_weight = 1};

static const fst_tree_ensemble_plan boost_plan = {.trees = 64,
                                                  .depth = 5,
                                                  .rate = 0.1,
                                                  .row_share = 0.4,
                                                  .column_share = 0.3,
                                                  .skip_share = 0.5,
                                                  .smoothing = 5,
                                                  .least_weight = 1};

typedef struct {
  fst_grid grid;
  fst_logistic persistence, logistic;
  fst_tree_ensemble forest, boost;
} classifiers;

const char *fst_candidate_name(fst_candidate candidate) {
  static const char *const names[] = {"persistence", "logistic", "forest",
                                      "boost", "forecast"};
  return names[candidate];
}

static void auto_free(void *model) {
  classifiers *all = model;
  if (!all)
    return;
  fst_grid_release(&all->grid);
  fst_logistic_release(&all->persistence);
  fst_logistic_release(&all->logistic);
  fst_tree_ensemble_release(&all->forest);
  fst_tree_ensemble_release(&all->boost);
  free(all);
}

/* The grid keeps the columns' order, so the own ones still come first. */
static void mark_own(const fst_grid *grid, const fst_hints *hints,
                     bool *marks) {
  for (size_t i = 0; i < grid->columns; i++)
    marks[i] = grid->sources[i] < hints->own_columns;
}

/* Marks `count` more columns: half for what they tell of the targets, and half
 * for what they add to persistence, of which the others may be mere echoes. */
static int mark_telling(const fst_grid_rows *table, const float *residuals,
                        size_t count, bool *marks) {
  double *merits = FST_ARRAY(double, table->columns);
  int status = merits ? fst_screen_merits(table, residuals, merits) : -ENOMEM;
  if (!status) {
    fst_screen_mark(merits, table->columns, count / 2, marks);
    status = fst_screen_merits(table, table->targets, merits);
  }
  if (!status)
    fst_screen_mark(merits, table->columns, count - count / 2, marks);
  free(merits);
  return status;
}

/* Narrows the grid, and fits the two logistic models. */
static int fit_linear(classifiers *all, fst_grid_rows *table,
                      const fst_hints *hints, const fst_cancel *cancel,
                      bool *marks, float *residuals) {
  fst_grid *grid = &all->grid;
  mark_own(grid, hints, marks);
  int status = fst_logistic_fit(grid, table, marks, OWN_RIDGE, cancel,
                                &all->persistence);
  if (status)
    return status;
  for (size_t row = 0; row < table->rows; row++)
    residuals[row] =
        table->targets[row] -
        fst_probability(fst_logistic_log_odds(
            &all->persistence, table->cells + row * table->columns));
  if ((status = mark_telling(table, residuals, TREE_COLUMNS, marks)))
    return status;
  /* The own columns do not move, so persistence still holds. */
  fst_grid_narrow(grid, table, marks);
  mark_own(grid, hints, marks);
  if ((status = mark_telling(table, residuals, LINEAR_COLUMNS, marks)))
    return status;
  return fst_logistic_fit(grid, table, marks, RIDGE, cancel, &all->logistic);
}

static int fit_candidates(classifiers *all, fst_grid_rows *table,
                          const fst_hints *hints,
                          const fst_training *training) {
  bool *marks = FST_ARRAY(bool, table->columns);
  float *residuals = FST_ARRAY(float, table->rows);
  int status = marks && residuals ? 0 : -ENOMEM;
  if (!status)
    status = fit_linear(all, table, hints, training->cancel, marks, residuals);
  free(marks);
  free(residuals);
  if (!status)
    status = fst_forest_fit(table, &forest_plan, training, &all->forest);
  return status ? status
                : fst_boost_fit(table, &boost_plan, training, &all->boost);
}

int fst_auto_model_train(const fst_dataset *data, const fst_hints *hints,
                         const fst_training *training, void **model) {
  classifiers *all = FST_ARRAY(classifiers, 1);
  if (!all)
    return -ENOMEM;
  fst_grid_rows table = {0};
  int status = fst_grid_fit(data, FST_USUAL_LEVELS, &all->grid, &table);
  if (!status)
    status = fit_candidates(all, &table, hints, training);
  fst_grid_rows_release(&table);
  if (status)
    auto_free(all);
  else
    *model = all;
  return status;
}

fst_votes fst_auto_model_vote(const void *model, const float *row) {
  const classifiers *all = model;
  uint8_t levels[FST_GRID_WIDTH];
  fst_grid_levels(&all->grid, row, levels);
  return (fst_votes){{
      [FST_PERSISTENCE] = fst_logistic_log_odds(&all->persistence, levels),
      [FST_LOGISTIC] = fst_logistic_log_odds(&all->logistic, levels),
      [FST_FOREST] = fst_log_odds(fst_tree_ensemble_sum(&all->forest, levels)),
      [FST_BOOST] =
          fst_clamp_log_odds(fst_tree_ensemble_sum(&all->boost, levels)),
      [FST_FORECAST] = NAN,
  }};
}

void fst_auto_model_mark_inputs(const void *model, bool *used) {
  const classifiers *all = model;
  for (size_t i = 0; i < all->grid.columns; i++)
    used[all->grid.sources[i]] = true;
}

static int auto_train(const fst_dataset *data, const fst_training *training,
                      void **model) {
  return fst_auto_model_train(data, &(fst_hints){0}, training, model);
}

static double auto_predict(const void *model, const float *row) {
  fst_blend blend = fst_blend_start(false);
  fst_votes votes = fst_auto_model_vote(model, row);
  return fst_blend_probability(&blend, &votes);
}

static void auto_codec(fst_codec *codec, void **model, size_t columns) {
  if (codec->loading)
    *model = FST_ARRAY(classifiers, 1);
  classifiers *all = *model;
  if (!fst_codec_allocated(codec, all))
    return;
  fst_grid_codec(codec, &all->grid, columns);
  fst_logistic_codec(codec, &all->persistence, &all->grid);
  fst_logistic_codec(codec, &all->logistic, &all->grid);
  fst_tree_ensemble_codec(codec, &all->forest, all->grid.columns);
  fst_tree_ensemble_codec(codec, &all->boost, all->grid.columns);
}

const fst_classifier fst_auto = {.name = "auto",
                                 .train = auto_train,
                                 .predict = auto_predict,
                                 .codec = auto_codec,
                                 .free = auto_free};
