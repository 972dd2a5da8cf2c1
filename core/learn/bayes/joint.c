#include "core/learn/bayes/joint.h"

#include <string.h>

void fst_joint_count(fst_joint *joint, const fst_binned *binned, size_t a,
                     size_t b, const uint32_t *rows, size_t count) {
  joint->levels[0] = binned->bins[a].levels;
  joint->levels[1] = binned->bins[b].levels;
  for (size_t i = 0; i <= joint->levels[0]; i++)
    memset(joint->weights[i], 0,
           (joint->levels[1] + 1) * sizeof joint->weights[i][0]);
  const fst_dataset data = *binned->data;
  const uint8_t *first = fst_binned_column(binned, a);
  const uint8_t *second = fst_binned_column(binned, b);
  for (size_t i = 0; i < (rows ? count : data.rows); i++) {
    size_t row = rows ? rows[i] : i;
    joint->weights[first[row]][second[row]][data.labels[row]] +=
        fst_dataset_weight(&data, row);
  }
}

static double x_log_x(double x) { return x > 0 ? x * log(x) : 0; }

fst_dependence fst_joint_dependence(const fst_joint *joint, size_t label) {
  fst_dependence found = {0};
  double second[FST_MAX_BINS] = {0};
  for (size_t i = 0; i < joint->levels[0]; i++) {
    double first = 0;
    for (size_t j = 0; j < joint->levels[1]; j++) {
      double weight = joint->weights[i][j][label];
      first += weight;
      second[j] += weight;
      found.nats += x_log_x(weight);
    }
    found.weight += first;
    found.nats -= x_log_x(first);
  }
  for (size_t j = 0; j < joint->levels[1]; j++)
    found.nats -= x_log_x(second[j]);
  found.nats += x_log_x(found.weight);
  return found;
}
