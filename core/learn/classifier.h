/* Classifiers of two classes, behind one interface. */
#pragma once

#include "core/base/job.h"
#include "core/codec/codec.h"

/* Examples, borrowed by whoever is given them. */
typedef struct {
  size_t rows;
  size_t columns;
  const float *values;   /* row after row; NaN is a missing value */
  const uint8_t *labels; /* each below `classes` */
  size_t classes;        /* 2, except for C4.5 used on its own */
  const float *weights;  /* NULL: all 1 */
} fst_dataset;

static inline const float *fst_dataset_row(const fst_dataset *data,
                                           size_t row) {
  return data->values + row * data->columns;
}

static inline double fst_dataset_weight(const fst_dataset *data, size_t row) {
  return data->weights ? data->weights[row] : 1;
}

typedef struct {
  size_t bins; /* quantile bins a column, for those that need levels */
  uint64_t seed;
  const fst_cancel *cancel;
} fst_training;

/* A model belongs to the kind that made it, and points into no dataset. */
typedef struct {
  const char *name;
  /* Copes with one row, one class, and columns that never vary or are never
   * known. Returns 0, -ENOMEM or -ECANCELED. */
  int (*train)(const fst_dataset *data, const fst_training *training,
               void **model);
  /* The probability of class 1. Allocates nothing and changes nothing. */
  double (*predict)(const void *model, const float *row);
  /* Learns one more example in place; NULL for kinds that cannot. */
  void (*update)(void *model, const float *row, uint8_t label);
  /* Loading makes `*model`, for rows of `columns` values. The caller frees it,
   * also after a failure. */
  void (*codec)(fst_codec *codec, void **model, size_t columns);
  void (*free)(void *model); /* accepts NULL */
} fst_classifier;

extern const fst_classifier fst_naive_bayes;
extern const fst_classifier fst_tan;
extern const fst_classifier fst_aode;
extern const fst_classifier fst_fbn;
extern const fst_classifier fst_c45;
extern const fst_classifier fst_svm;
extern const fst_classifier fst_boost;
