/* Times `boost` on the first ROWS examples, and tests it on as many more.
 * Usage: boost VALUES LABELS ROWS COLUMNS TREES DEPTH LEVELS */
#include "core/learn/ensemble/boost.h"
#include "bench/driver.h"

#include <math.h>

static double log_loss(const void *model, const fst_dataset *data) {
  double sum = 0;
  for (size_t row = 0; row < data->rows; row++) {
    double chance = fst_boost.predict(model, fst_dataset_row(data, row));
    sum -= log(data->labels[row] ? chance : 1 - chance);
  }
  return sum / data->rows;
}

int main(int argc, char **argv) {
  bench_require(argc == 8,
                "usage: boost VALUES LABELS ROWS COLUMNS TREES DEPTH LEVELS");
  size_t rows = strtoul(argv[3], NULL, 10);
  size_t columns = strtoul(argv[4], NULL, 10);
  float *values = bench_read_file(argv[1], 2 * rows * columns * sizeof *values);
  uint8_t *labels = bench_read_file(argv[2], 2 * rows);
  fst_dataset data = {rows, columns, values, labels, 2, NULL};
  fst_tree_ensemble_plan plan = {.trees = strtoul(argv[5], NULL, 10),
                                 .depth = strtoul(argv[6], NULL, 10),
                                 .rate = 0.1,
                                 .row_share = 1,
                                 .column_share = 1,
                                 .smoothing = 3,
                                 .least_weight = 1};
  void *model = NULL;
  double start = bench_cpu_seconds();
  bench_require(!fst_boost_train(&data, &plan, strtoul(argv[7], NULL, 10),
                                 &(fst_training){0}, &model),
                "out of memory");
  printf("seconds %g\n", bench_cpu_seconds() - start);
  data.values += rows * columns;
  data.labels += rows;
  printf("loss %g\n", log_loss(model, &data));
  fst_boost.free(model);
  free(values);
  free(labels);
  return 0;
}
