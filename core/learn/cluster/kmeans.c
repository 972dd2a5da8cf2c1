#include "core/learn/cluster/kmeans.h"

#include "core/base/array.h"
#include "core/base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STARTS = 10, MOST_ROUNDS = 30, LANES = 4 };

static float squared_distance(const float *a, const float *b, size_t count) {
  float sums[LANES] = {0};
  size_t i = 0;
  for (; i + LANES <= count; i += LANES)
    for (size_t lane = 0; lane < LANES; lane++)
      sums[lane] += (a[i + lane] - b[i + lane]) * (a[i + lane] - b[i + lane]);
  for (; i < count; i++)
    sums[0] += (a[i] - b[i]) * (a[i] - b[i]);
  return sums[0] + sums[1] + sums[2] + sums[3];
}

static size_t nearest(const fst_matrix *centres, const float *row,
                      float *distances) {
  size_t best = 0;
  for (size_t i = 0; i < centres->rows; i++) {
    distances[i] =
        squared_distance(row, fst_matrix_row(centres, i), centres->columns);
    if (distances[i] < distances[best])
      best = i;
  }
  return best;
}

fst_membership fst_kmeans_assign(const fst_matrix *centres, const float *row) {
  float distances[FST_KMEANS_MOST] = {0};
  size_t best = nearest(centres, row, distances);
  fst_membership member = {best, distances[best], INFINITY};
  for (size_t i = 0; i < centres->rows; i++) {
    float apart =
        sqrtf(squared_distance(fst_matrix_row(centres, best),
                               fst_matrix_row(centres, i), centres->columns));
    if (apart > 0)
      member.margin =
          fminf(member.margin, (distances[i] - distances[best]) / (2 * apart));
  }
  return member;
}

double fst_kmeans_refine(const fst_matrix *data, const fst_matrix *centres,
                         float *scratch) {
  size_t columns = data->columns;
  double loss = INFINITY;
  for (size_t round = 0; round < MOST_ROUNDS; round++) {
    size_t sizes[FST_KMEANS_MOST] = {0};
    double before = loss;
    loss = 0;
    memset(scratch, 0, centres->rows * columns * sizeof *scratch);
    for (size_t r = 0; r < data->rows; r++) {
      const float *row = fst_matrix_row(data, r);
      float distances[FST_KMEANS_MOST] = {0};
      size_t centre = nearest(centres, row, distances);
      loss += distances[centre];
      sizes[centre]++;
      for (size_t c = 0; c < columns; c++)
        scratch[centre * columns + c] += row[c];
    }
    for (size_t i = 0; i < centres->rows; i++)
      for (size_t c = 0; c < columns && sizes[i]; c++)
        fst_matrix_row(centres, i)[c] = scratch[i * columns + c] / sizes[i];
    if (loss >= 0.9998 * before)
      break;
  }
  return loss / data->rows;
}

/* A row is drawn in proportion to its squared distance from those before. */
static void seed_centres(const fst_matrix *data, const fst_matrix *centres,
                         fst_random *random) {
  fst_matrix chosen = {0, centres->columns, centres->values};
  for (; chosen.rows < centres->rows; chosen.rows++) {
    size_t drawn = 0;
    double total = 0;
    for (size_t r = 0; r < data->rows; r++) {
      float distances[FST_KMEANS_MOST] = {1};
      double weight =
          distances[nearest(&chosen, fst_matrix_row(data, r), distances)];
      total += weight;
      if (fst_random_uniform(random) * total < weight)
        drawn = r;
    }
    memcpy(fst_matrix_row(centres, chosen.rows), fst_matrix_row(data, drawn),
           data->columns * sizeof(float));
  }
}

int fst_kmeans_fit(const fst_matrix *data, uint64_t seed,
                   const fst_matrix *centres) {
  size_t size = centres->rows * centres->columns;
  fst_matrix trial = {centres->rows, centres->columns,
                      FST_ARRAY(float, 2 * size)};
  if (!trial.values)
    return -ENOMEM;
  fst_random random = {seed};
  double least = INFINITY;
  for (size_t start = 0; start < STARTS; start++) {
    seed_centres(data, &trial, &random);
    double loss = fst_kmeans_refine(data, &trial, trial.values + size);
    if (loss < least) {
      least = loss;
      memcpy(centres->values, trial.values, size * sizeof(float));
    }
  }
  free(trial.values);
  return 0;
}
