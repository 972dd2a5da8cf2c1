/* Seeded random numbers (SplitMix64), so that a run can be repeated. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t state; /* start it at the seed */
} fst_random;

static inline uint64_t fst_random_next(fst_random *random) {
  uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

/* In [0, 1). */
static inline double fst_random_uniform(fst_random *random) {
  return (double)(fst_random_next(random) >> 11) * 0x1p-53;
}

/* In [0, bound), for a bound under 2^32. */
static inline size_t fst_random_below(fst_random *random, size_t bound) {
  return (fst_random_next(random) >> 32) * bound >> 32;
}

/* Mean 0, deviation 1. */
double fst_random_normal(fst_random *random);

void fst_random_shuffle(fst_random *random, uint32_t *items, size_t count);
