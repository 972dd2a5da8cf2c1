/* Ridge regression that learns one row at a time, and slowly forgets. */
#pragma once

#include "core/codec/codec.h"

enum { FST_RIDGE_TERMS = 20 };

/* Plain data. Set `terms` and `prior`, zero the rest, and solve it once.
 */
typedef struct {
  size_t terms;
  const float *prior; /* the weights that it shrinks toward */
  float weights[FST_RIDGE_TERMS];
  /* Of the rows with each other, as a lower triangle, and with the targets. */
  double products[FST_RIDGE_TERMS * (FST_RIDGE_TERMS + 1) / 2];
  double targets[FST_RIDGE_TERMS];
} fst_ridge;

static inline float fst_ridge_predict(const fst_ridge *ridge,
                                      const float *row) {
  float sum = 0;
  for (size_t i = 0; i < ridge->terms; i++)
    sum += ridge->weights[i] * row[i];
  return sum;
}

/* The row and its target are divided by `unit`. */
void fst_ridge_add(fst_ridge *ridge, const float *row, double target,
                   double unit, double weight);

/* Keeps the share `keep` of what was added, and finds the weights. The prior
 * counts as `penalty` rows of ones. */
void fst_ridge_solve(fst_ridge *ridge, double keep, double penalty);

void fst_ridge_codec(fst_ridge *ridge, fst_codec *codec);
