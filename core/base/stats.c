#include "core/base/stats.h"

#include "core/base/array.h"

#include <stdlib.h>

void fst_moments_merge(fst_moments *moments, const fst_moments *other) {
  if (other->count <= 0)
    return;
  double share = other->count / (moments->count + other->count);
  double distance = other->mean - moments->mean;
  moments->squares +=
      other->squares + distance * distance * moments->count * share;
  moments->mean += distance * share;
  moments->count += other->count;
}

static int compare_values(const void *left, const void *right) {
  return FST_COMPARE(*(const double *)left, *(const double *)right);
}

void fst_sort(double *values, size_t count) {
  if (count > 1)
    qsort(values, count, sizeof *values, compare_values);
}

double fst_quantile_of_sorted(const double *values, size_t count,
                              double share) {
  if (!count)
    return NAN;
  double position = share * (count - 1);
  size_t below = position;
  if (below + 1 >= count)
    return values[count - 1];
  return values[below] +
         (position - below) * (values[below + 1] - values[below]);
}

/* Hoare's selection: leaves nothing larger before `rank`, nor smaller after. */
static void select_rank(double *values, ptrdiff_t count, ptrdiff_t rank) {
  ptrdiff_t low = 0;
  ptrdiff_t high = count - 1;
  while (low < high) {
    double pivot = values[rank];
    ptrdiff_t up = low;
    ptrdiff_t down = high;
    while (up <= down) {
      while (values[up] < pivot)
        up++;
      while (values[down] > pivot)
        down--;
      if (up <= down) {
        double value = values[up];
        values[up++] = values[down];
        values[down--] = value;
      }
    }
    if (down < rank)
      low = up;
    if (rank < up)
      high = down;
  }
}

double fst_quantile(double *values, size_t count, double share) {
  if (!count)
    return NAN;
  size_t below = share * (count - 1);
  select_rank(values, count, below);
  if (below + 1 < count)
    select_rank(values + below + 1, count - below - 1, 0);
  return fst_quantile_of_sorted(values, count, share);
}

double fst_reverse_arrangements(const double *values, size_t count) {
  size_t halves = 0;
  for (size_t i = 0; i < count; i++)
    for (size_t j = i + 1; j < count; j++)
      halves += (values[i] > values[j]) + (values[i] >= values[j]);
  return halves / 2.0;
}
