/* Platt's sigmoid, which turns a classifier's scores into probabilities. */
#pragma once

#include "core/learn/classifier.h"

#include <math.h>

typedef struct {
  double slope;
  double offset;
} fst_sigmoid;

static inline double fst_sigmoid_at(fst_sigmoid sigmoid, double score) {
  return 1 / (1 + exp(-(sigmoid.slope * score + sigmoid.offset)));
}

/* `scores` has one for each row, from a model that did not see that row. Only
 * the labels and weights of `data` are read. */
fst_sigmoid fst_sigmoid_fit(const fst_dataset *data, const double *scores);
