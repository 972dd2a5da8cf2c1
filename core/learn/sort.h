/* Sorting a column in linear time, keeping track of the rows. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  float value;
  uint32_t row;
} fst_keyed;

/* An integer that orders as the value does, with NaN last. */
static inline uint32_t fst_float_key(float value) {
  uint32_t bits;
  value += 0.0F; /* -0 becomes 0 */
  memcpy(&bits, &value, sizeof bits);
  uint32_t key = bits ^ (-(bits >> 31) | UINT32_C(0x80000000));
  return isnan(value) ? UINT32_MAX : key;
}

/* A threshold midway between two values: at least `below`, under `above`. */
static inline float fst_between(float below, float above) {
  float middle = ((double)below + above) / 2;
  return middle < above ? middle : below;
}

/* By rising value, NaN last; equals keep their order. `spare` has room for
 * `count` cells. */
void fst_sort_keyed(fst_keyed *cells, fst_keyed *spare, size_t count);
