/* Quantile bins, which turn a column's values into a few levels. */
#pragma once

#include "core/learn/classifier.h"

#include <math.h>

#define FST_MAX_BINS 16

/* One column's bins. A value's level is the number of edges below it. */
typedef struct {
  uint8_t levels; /* 1 or more: fewer than asked for where values repeat */
  float edges[FST_MAX_BINS - 1];
} fst_bins;

/* A missing value has the level `bins->levels`, one past the last. */
static inline size_t fst_bins_level(const fst_bins *bins, float value) {
  size_t level = 0;
  for (size_t edge = 0; edge + 1 < bins->levels; edge++)
    level += value > bins->edges[edge];
  return isnan(value) ? bins->levels : level;
}

/* Bins for each column, of about equal numbers of rows, and at most `levels`
 * (taken to be 2 to FST_MAX_BINS). The caller frees them. NULL: no memory. */
fst_bins *fst_bins_fit(const fst_dataset *data, size_t levels);

size_t fst_bins_most_levels(const fst_bins *bins, size_t columns);

/* The level of every value, column after column. The caller frees them. NULL:
 * out of memory. */
uint8_t *fst_bins_apply(const fst_bins *bins, const fst_dataset *data);

/* Loading makes `*bins`, which the caller frees, also after a failure. */
void fst_bins_codec(fst_codec *codec, fst_bins **bins, size_t columns);
