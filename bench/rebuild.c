/* Times one whole rebuild of the state model.
 * Usage: rebuild VALUES, for a file of floats: ten means and then ten
 * deviations a step. */
#include "bench/driver.h"
#include "core/base/array.h"
#include "core/states/build.h"

#include <math.h>

enum { METRICS = 10, HOSTS = 100 };

static void read_steps(const char *path, fst_feature_history *history) {
  static const char *const names[METRICS] = {"a", "b", "c", "d", "e",
                                             "f", "g", "h", "i", "j"};
  FILE *file = fopen(path, "rb");
  bench_require(file, "cannot read the steps");
  fst_metric metrics[METRICS];
  fst_frame frame = {.step = history->step,
                     .metrics = metrics,
                     .metric_count = METRICS,
                     .reporting = HOSTS};
  for (float row[2][METRICS]; fread(row, sizeof row, 1, file) == 1;) {
    for (size_t m = 0; m < METRICS; m++)
      metrics[m] = (fst_metric){names[m], HOSTS, row[0][m], row[1][m]};
    bench_require(!fst_feature_history_add(history, &frame, NULL, NAN),
                  "out of memory");
    frame.start += frame.step;
  }
  fclose(file);
}

int main(int argc, char **argv) {
  bench_require(argc == 2, "usage: rebuild VALUES");
  fst_feature_history *history = fst_feature_history_new(5 * FST_MINUTE);
  bench_require(history, "out of memory");
  read_steps(argv[1], history);
  uint8_t *clusters = FST_ARRAY(uint8_t, history->rows);
  bench_require(clusters && history->rows, "no steps");
  fst_state_model *model;
  double start = bench_cpu_seconds();
  int status = fst_state_model_build(history, &(fst_build_options){.seed = 1},
                                     &model, clusters);
  printf("seconds %g\n", bench_cpu_seconds() - start);
  bench_require(!status, "out of memory");
  printf("states %zu\nfeatures %zu\nstress %g\n", model->state_count,
         model->tree->columns, model->map_errors[FST_SAMMON_ERROR]);
  fst_state_model_free(model);
  fst_feature_history_free(history);
  free(clusters);
  return 0;
}
