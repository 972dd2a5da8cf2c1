/* Labelled examples for the classifiers' tests. */
#pragma once

#include "core/base/array.h"
#include "core/base/random.h"
#include "core/learn/classifier.h"
#include "tests/unit/check.h"

/* Owns the arrays that `data` borrows. */
typedef struct {
  fst_dataset data;
  float *values;
  uint8_t *labels;
  float *weights; /* all 1, and unused until `data.weights` is set */
} examples;

static inline examples examples_new(size_t rows, size_t columns,
                                    size_t classes) {
  examples made = {.values = FST_ARRAY(float, (rows * columns)),
                   .labels = FST_ARRAY(uint8_t, rows),
                   .weights = FST_ARRAY(float, rows)};
  require(made.values && made.labels && made.weights);
  for (size_t row = 0; row < rows; row++)
    made.weights[row] = 1;
  made.data =
      (fst_dataset){rows, columns, made.values, made.labels, classes, NULL};
  return made;
}

static inline void examples_free(examples *set) {
  free(set->values);
  free(set->labels);
  free(set->weights);
}

/* Two classes. Each column is noise plus twice the class, at its own scale. */
static inline examples examples_shifted(size_t rows, size_t columns,
                                        double missing, uint64_t seed) {
  examples set = examples_new(rows, columns, 2);
  fst_random random = {seed};
  for (size_t row = 0; row < rows; row++) {
    set.labels[row] = fst_random_uniform(&random) < 0.3;
    for (size_t column = 0; column < columns; column++)
      set.values[row * columns + column] =
          fst_random_uniform(&random) < missing
              ? NAN
              : (fst_random_normal(&random) + 2 * set.labels[row]) *
                    pow(1e6, (double)(column % 3) - 1);
  }
  return set;
}

static inline void *trained(const fst_classifier *kind,
                            const fst_dataset *data) {
  void *model = NULL;
  require(!kind->train(data, &(fst_training){.bins = 5, .seed = 1}, &model));
  return model;
}

/* Of a model trained on `past`. */
static inline double accuracy_on(const fst_classifier *kind,
                                 const fst_dataset *past,
                                 const fst_dataset *future) {
  void *model = trained(kind, past);
  double right = 0;
  for (size_t row = 0; row < future->rows; row++)
    right += (kind->predict(model, fst_dataset_row(future, row)) > 0.5) ==
             future->labels[row];
  kind->free(model);
  return right / future->rows;
}
