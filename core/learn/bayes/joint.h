/* How often the levels of two columns occur together, in each class. */
#pragma once

#include "core/learn/bayes/bins.h"

/* Examples with their values turned into levels. */
typedef struct {
  const fst_dataset *data;
  const fst_bins *bins;
  uint8_t *levels; /* from fst_bins_apply */
  /* Where rows have no weights, sets of rows as `words` words of bits: class 1,
   * and then `width` levels of each column. Else NULL. */
  uint64_t *sets;
  size_t words, width;
} fst_binned;

/* Borrows `data` and `bins`. Release it also after -ENOMEM. */
int fst_binned_init(fst_binned *binned, const fst_dataset *data,
                    const fst_bins *bins);
void fst_binned_release(fst_binned *binned);

static inline const uint8_t *fst_binned_column(const fst_binned *binned,
                                               size_t column) {
  return binned->levels + column * binned->data->rows;
}

/* One past a column's last level is the weight of its missing values. */
typedef struct {
  size_t levels[2];
  double weights[FST_MAX_BINS + 1][FST_MAX_BINS + 1][2]; /* [a][b][class] */
} fst_joint;

/* Counts the `count` listed rows, or all if `rows` is NULL. */
void fst_joint_count(fst_joint *joint, const fst_binned *binned, size_t a,
                     size_t b, const uint32_t *rows, size_t count);

/* Among one class's examples where both columns are known. */
typedef struct {
  double weight;
  double nats; /* their mutual information, times `weight` */
} fst_dependence;

fst_dependence fst_joint_dependence(const fst_joint *joint, size_t label);
