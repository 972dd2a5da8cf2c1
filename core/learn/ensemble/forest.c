/* Breiman's random forest (2001), except that a node draws its columns from
 * a subset that was drawn for its tree, which keeps the histograms small. */
#include "core/learn/ensemble/forest.h"

static void draw_rows(fst_grower *grower) {
  size_t count = 0;
  for (size_t row = 0; row < grower->table->rows; row++) {
    grower->rows[count] = row;
    count += fst_random_uniform(&grower->random) < grower->plan->row_share;
  }
  grower->row_count = count;
}

int fst_forest_fit(const fst_grid_rows *table,
                   const fst_tree_ensemble_plan *plan,
                   const fst_training *training, fst_tree_ensemble *ensemble) {
  fst_grower grower;
  int status = fst_grower_start(&grower, table, plan, training->seed, ensemble);
  ensemble->base = fst_grid_rows_prior(table);
  for (size_t row = 0; !status && row < table->rows; row++) {
    double weight = table->weights[row];
    grower.sums[row] =
        (fst_sums){weight * (table->targets[row] - ensemble->base), weight};
  }
  while (!status && table->columns && ensemble->trees < plan->trees) {
    draw_rows(&grower);
    fst_grower_add_tree(&grower, 1.0 / plan->trees, ensemble);
    if (fst_cancelled(training->cancel))
      status = -ECANCELED;
  }
  fst_grower_release(&grower);
  return status;
}
