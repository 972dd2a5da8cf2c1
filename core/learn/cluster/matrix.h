/* Observations without labels. */
#pragma once

#include <stddef.h>

typedef struct {
  size_t rows;
  size_t columns;
  float *values; /* row after row */
} fst_matrix;

static inline float *fst_matrix_row(const fst_matrix *matrix, size_t row) {
  return matrix->values + row * matrix->columns;
}
