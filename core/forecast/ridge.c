#include "core/forecast/ridge.h"

#include "core/base/array.h"

#include <math.h>

void fst_ridge_add(fst_ridge *ridge, const float *row, double target,
                   double unit, double weight) {
  double *product = ridge->products;
  for (size_t i = 0; i < ridge->terms; i++)
    target -= (double)ridge->prior[i] * row[i];
  for (size_t i = 0; i < ridge->terms; i++) {
    double weighted = weight / unit * row[i] / unit;
    ridge->targets[i] += weighted * target;
    for (size_t j = 0; j <= i; j++)
      *product++ += weighted * row[j];
  }
}

/* By Cholesky's method. */
void fst_ridge_solve(fst_ridge *ridge, double keep, double penalty) {
  double lower[FST_RIDGE_TERMS][FST_RIDGE_TERMS];
  double found[FST_RIDGE_TERMS];
  double *product = ridge->products;
  for (size_t i = 0; i < ridge->terms; i++) {
    found[i] = ridge->targets[i] *= keep;
    for (size_t j = 0; j <= i; j++) {
      double rest = *product++ *= keep;
      for (size_t k = 0; k < j; k++)
        rest -= lower[i][k] * lower[j][k];
      lower[i][j] = j < i ? rest / lower[j][j] : sqrt(fmax(rest, 0) + penalty);
    }
    for (size_t j = 0; j < i; j++)
      found[i] -= lower[i][j] * found[j];
    found[i] /= lower[i][i];
  }
  for (size_t i = ridge->terms; i--;) {
    for (size_t j = i + 1; j < ridge->terms; j++)
      found[i] -= lower[j][i] * found[j];
    found[i] /= lower[i][i];
    ridge->weights[i] = ridge->prior[i] + found[i];
  }
}

void fst_ridge_codec(fst_ridge *ridge, fst_codec *codec) {
  FST_CODEC_ARRAY(codec, ridge->weights, ridge->terms);
  FST_CODEC_ARRAY(codec, ridge->targets, ridge->terms);
  FST_CODEC_ARRAY(codec, ridge->products,
                  ridge->terms * (ridge->terms + 1) / 2);
}
