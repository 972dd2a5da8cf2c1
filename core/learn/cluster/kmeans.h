/* k-means: Lloyd's rounds from k-means++ seeds (Arthur and Vassilvitskii,
 * 2007), the best of several starts. No value may be missing. */
#pragma once

#include "core/learn/cluster/matrix.h"

#include <stdint.h>

#define FST_KMEANS_MOST 8

/* Fills `centres`, whose rows say how many are wanted: at most
 * FST_KMEANS_MOST. `data` has at least one row, and should be a sample of a few
 * thousand. Returns 0 or -ENOMEM. */
int fst_kmeans_fit(const fst_matrix *data, uint64_t seed,
                   const fst_matrix *centres);

/* Moves `centres` to the nearest optimum. Returns the mean squared distance of
 * a row from its centre. `scratch` has room for as many values as `centres`. */
double fst_kmeans_refine(const fst_matrix *data, const fst_matrix *centres,
                         float *scratch);

typedef struct {
  size_t centre;
  float squared_distance;
  float margin; /* how far the row is from belonging to another centre */
} fst_membership;

fst_membership fst_kmeans_assign(const fst_matrix *centres, const float *row);
