#include "core/learn/ensemble/screen.h"

#include "core/base/array.h"
#include "core/learn/ensemble/grower.h"

#include <math.h>
#include <stdlib.h>

int fst_screen_merits(const fst_grid_rows *table, const float *residuals,
                      double *merits) {
  fst_sums *histograms = FST_ARRAY(fst_sums, table->columns * table->levels);
  if (!histograms)
    return -ENOMEM;
  fst_sums total = {0, 0};
  for (size_t row = 0; row < table->rows; row++) {
    const uint8_t *cells = table->cells + row * table->columns;
    fst_sums sums = {table->weights[row] * residuals[row], table->weights[row]};
    total += sums;
    for (size_t i = 0; i < table->columns; i++)
      histograms[i * table->levels + cells[i]] += sums;
  }
  fst_cut_rules rules = {.levels = table->levels,
                         .total = total,
                         .centre = total[0] / (total[1] + 1),
                         .smoothing = 1,
                         .least_weight = 1e-3};
  for (size_t i = 0; i < table->columns; i++) {
    fst_cut cut = {0};
    fst_cut_improve(&cut, histograms + i * table->levels, i, &rules);
    merits[i] = cut.gain;
  }
  free(histograms);
  return 0;
}

void fst_screen_mark(const double *merits, size_t columns, size_t count,
                     bool *keep) {
  while (count--) {
    size_t best = columns;
    for (size_t i = 0; i < columns; i++)
      if (!keep[i] && (best == columns || merits[i] > merits[best]))
        best = i;
    if (best == columns)
      return;
    keep[best] = true;
  }
}

int fst_screen(fst_grid *grid, fst_grid_rows *table, size_t count) {
  if (table->columns <= count)
    return 0;
  double *merits = FST_ARRAY(double, table->columns);
  bool *keep = FST_ARRAY(bool, table->columns);
  int status = merits && keep ? fst_screen_merits(table, table->targets, merits)
                              : -ENOMEM;
  if (!status) {
    fst_screen_mark(merits, table->columns, count, keep);
    fst_grid_narrow(grid, table, keep);
  }
  free(merits);
  free(keep);
  return status;
}

static double correlation(const fst_grid_rows *table, size_t a, size_t b) {
  double count = 0, sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0;
  /* The levels are small integers, so these sums are exact. */
  for (size_t row = 0; row < table->rows; row += 1 + table->rows / 512) {
    double x = table->cells[row * table->columns + a];
    double y = table->cells[row * table->columns + b];
    count++;
    sum_a += x;
    sum_b += y;
    aa += x * x;
    bb += y * y;
    ab += x * y;
  }
  double spread = (count * aa - sum_a * sum_a) * (count * bb - sum_b * sum_b);
  return spread > 0 ? (count * ab - sum_a * sum_b) / sqrt(spread) : 0;
}

static size_t list_distinct(const fst_grid_rows *table, double *merits,
                            size_t count, double likeness, uint32_t *columns) {
  size_t listed = 0;
  for (size_t tried = 0; tried < table->columns && listed < count; tried++) {
    size_t best = 0;
    for (size_t i = 1; i < table->columns; i++)
      best = merits[i] > merits[best] ? i : best;
    merits[best] = -1;
    bool echo = false;
    for (size_t i = 0; likeness < 1 && i < listed && !echo; i++)
      echo = fabs(correlation(table, columns[i], best)) > likeness;
    if (!echo)
      columns[listed++] = best;
  }
  return listed;
}

int fst_screen_distinct(const fst_dataset *data, size_t count, double likeness,
                        uint32_t *columns) {
  fst_grid grid = {0};
  fst_grid_rows table = {0};
  double *merits = FST_ARRAY(double, data->columns);
  int status =
      merits ? fst_grid_fit(data, FST_USUAL_LEVELS, &grid, &table) : -ENOMEM;
  if (!status)
    status = fst_screen_merits(&table, table.targets, merits);
  if (!status)
    status = list_distinct(&table, merits, count, likeness, columns);
  for (int i = 0; i < status; i++)
    columns[i] = grid.sources[columns[i]];
  free(merits);
  fst_grid_release(&grid);
  fst_grid_rows_release(&table);
  return status;
}
