#include "core/base/random.h"

#include <math.h>

double fst_random_normal(fst_random *random) {
  double radius = sqrt(-2 * log(1 - fst_random_uniform(random)));
  return radius * cos(2 * M_PI * fst_random_uniform(random));
}

void fst_random_shuffle(fst_random *random, uint32_t *items, size_t count) {
  for (size_t left = count; left > 1; left--) {
    size_t chosen = fst_random_below(random, left);
    uint32_t item = items[chosen];
    items[chosen] = items[left - 1];
    items[left - 1] = item;
  }
}
