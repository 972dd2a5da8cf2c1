/* Newton boosting of the log loss (Friedman, 2001). Each tree sees a sample in
 * which a row's chance follows its gradient, much as in minimal variance
 * sampling (Ibragimov and Gusev, 2019), so rows that are already explained
 * cost next to nothing. */
#include "core/learn/ensemble/boost.h"

#include "core/base/array.h"
#include "core/learn/ensemble/odds.h"
#include "core/learn/ensemble/screen.h"

#include <stdlib.h>

static void draw_rows(fst_grower *grower, const float *scores) {
  const fst_grid_rows *table = grower->table;
  double total = 1e-30;
  for (size_t row = 0; row < table->rows; row++) {
    float guess = 1 / (1 + expf(-(float)fst_clamp_log_odds(scores[row])));
    float weight = table->weights[row];
    fst_sums sums = {weight * (table->targets[row] - guess),
                     weight * guess * (1 - guess)};
    grower->sums[row] = sums;
    total += fabs(sums[0]) + sums[1];
  }
  double scale = grower->plan->row_share * table->rows / total;
  bool all = grower->plan->row_share >= 1;
  size_t count = 0;
  for (size_t row = 0; row < table->rows; row++) {
    grower->rows[count] = row;
    if (all) {
      count++;
      continue;
    }
    double chance = scale * (fabs(grower->sums[row][0]) + grower->sums[row][1]);
    count += fst_random_uniform(&grower->random) < chance;
    grower->sums[row] /= FST_MIN(chance + 1e-30, 1);
  }
  grower->row_count = count;
}

int fst_boost_fit(const fst_grid_rows *table,
                  const fst_tree_ensemble_plan *plan,
                  const fst_training *training, fst_tree_ensemble *ensemble) {
  fst_grower grower;
  int status = fst_grower_start(&grower, table, plan, training->seed, ensemble);
  float *scores = FST_ARRAY(float, table->rows);
  if (!scores)
    status = -ENOMEM;
  ensemble->base = fst_log_odds(fst_grid_rows_prior(table));
  for (size_t row = 0; !status && row < table->rows; row++)
    scores[row] = ensemble->base;
  while (!status && table->columns && ensemble->trees < plan->trees) {
    draw_rows(&grower, scores);
    fst_grower_add_tree(&grower, plan->rate, ensemble);
    fst_tree_ensemble_add_last(ensemble, table->cells, table->rows,
                               table->columns, scores);
    if (fst_cancelled(training->cancel))
      status = -ECANCELED;
  }
  free(scores);
  fst_grower_release(&grower);
  return status;
}

typedef struct {
  fst_grid grid;
  fst_tree_ensemble ensemble;
} boost_model;

static void boost_free(void *model) {
  boost_model *boost = model;
  if (!boost)
    return;
  fst_grid_release(&boost->grid);
  fst_tree_ensemble_release(&boost->ensemble);
  free(boost);
}

int fst_boost_train(const fst_dataset *data, const fst_tree_ensemble_plan *plan,
                    size_t levels, const fst_training *training, void **model) {
  boost_model *boost = FST_ARRAY(boost_model, 1);
  if (!boost)
    return -ENOMEM;
  fst_grid_rows table = {0};
  int status = fst_grid_fit(data, levels, &boost->grid, &table);
  if (!status)
    status = fst_screen(&boost->grid, &table, FST_GRID_WIDTH);
  if (!status)
    status = fst_boost_fit(&table, plan, training, &boost->ensemble);
  fst_grid_rows_release(&table);
  if (status)
    boost_free(boost);
  else
    *model = boost;
  return status;
}

static int boost_train(const fst_dataset *data, const fst_training *training,
                       void **model) {
  static const fst_tree_ensemble_plan plan = {.trees = 96,
                                              .depth = 4,
                                              .rate = 0.08,
                                              .row_share = 0.5,
                                              .column_share = 0.5,
                                              .smoothing = 3,
                                              .least_weight = 1};
  return fst_boost_train(data, &plan, 64, training, model);
}

static double boost_predict(const void *model, const float *row) {
  const boost_model *boost = model;
  uint8_t levels[FST_GRID_WIDTH];
  fst_grid_levels(&boost->grid, row, levels);
  return fst_probability(fst_tree_ensemble_sum(&boost->ensemble, levels));
}

static void boost_codec(fst_codec *codec, void **model, size_t columns) {
  if (codec->loading)
    *model = FST_ARRAY(boost_model, 1);
  boost_model *boost = *model;
  if (!fst_codec_allocated(codec, boost))
    return;
  fst_grid_codec(codec, &boost->grid, columns);
  fst_tree_ensemble_codec(codec, &boost->ensemble, boost->grid.columns);
}

const fst_classifier fst_boost = {.name = "boost",
                                  .train = boost_train,
                                  .predict = boost_predict,
                                  .codec = boost_codec,
                                  .free = boost_free};
