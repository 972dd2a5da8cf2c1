/* A nonlinear map to three dimensions that keeps distances as well as it can.
 * Rows may have NaN for missing values: two rows are compared on the columns
 * that both have. Known values should be of moderate size, as scaled ones are.
 */
#pragma once

#include "core/base/job.h"
#include "core/learn/cluster/kdtree.h"
#include "core/learn/cluster/matrix.h"

/* For original distances d and embedded distances e. */
typedef enum {
  FST_SAMMON_ERROR,   /* sum((d - e)^2 / d) / sum(d) */
  FST_S_STRESS,       /* sqrt(sum((d^2 - e^2)^2) / sum(d^4)) */
  FST_QUADRATIC_LOSS, /* sum((d - e)^2), here over sum(d^2) to free it of n */
  FST_MAP_ERROR_COUNT
} fst_map_error;

/* "sammon", "sstress" or "quadratic". */
const char *fst_map_error_name(fst_map_error error);

typedef struct fst_embedding fst_embedding;

/* Minimises `error` among a sample of the rows, of which there is at least
 * one. Its time does not grow with their number. NULL: out of memory. */
fst_embedding *fst_embedding_new(const fst_matrix *data, fst_map_error error,
                                 uint64_t seed);
void fst_embedding_free(fst_embedding *embedding);

/* Where a row, old or new, belongs. */
fst_point fst_embedding_place(const fst_embedding *embedding, const float *row);

/* Each error of a finished map: over all pairs of rows, or a sample of them if
 * there are many. */
void fst_embedding_errors(const fst_matrix *data, const fst_point *points,
                          double errors[FST_MAP_ERROR_COUNT]);
