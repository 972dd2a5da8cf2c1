/* Times the training of the classifiers that Weka has too.
 * Usage: training VALUES LABELS ROWS COLUMNS, for files of floats and bytes. */
#include "bench/driver.h"
#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/learn/classifier.h"

enum { REPEATS = 3 };

static double accuracy(const fst_classifier *kind, const void *model,
                       const fst_dataset *data) {
  size_t right = 0;
  for (size_t row = 0; row < data->rows; row++)
    right += (kind->predict(model, fst_dataset_row(data, row)) > 0.5) ==
             data->labels[row];
  return (double)right / data->rows;
}

static void measure(const fst_classifier *kind, const fst_dataset *data) {
  double seconds[REPEATS];
  void *model = NULL;
  for (size_t i = 0; i < REPEATS; i++) {
    kind->free(model);
    double start = bench_cpu_seconds();
    int status = kind->train(data, &(fst_training){.bins = 5}, &model);
    seconds[i] = bench_cpu_seconds() - start;
    bench_require(!status, "out of memory");
  }
  printf("%s %g\n", kind->name, fst_quantile(seconds, REPEATS, 0.5));
  printf("%s_accuracy %g\n", kind->name, accuracy(kind, model, data));
  kind->free(model);
}

int main(int argc, char **argv) {
  bench_require(argc == 5, "usage: training VALUES LABELS ROWS COLUMNS");
  size_t rows = strtoul(argv[3], NULL, 10);
  size_t columns = strtoul(argv[4], NULL, 10);
  float *values = bench_read_file(argv[1], rows * columns * sizeof *values);
  uint8_t *labels = bench_read_file(argv[2], rows);
  const fst_classifier *kinds[] = {&fst_naive_bayes, &fst_tan, &fst_aode,
                                   &fst_c45};
  for (size_t i = 0; i < FST_COUNT(kinds); i++)
    measure(kinds[i], &(fst_dataset){rows, columns, values, labels, 2, NULL});
  free(values);
  free(labels);
  return 0;
}
