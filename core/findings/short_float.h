/* A float's upper 16 bits (bfloat16): its whole range, and a rounding error of
 * at most 0.4%. The findings keep dozens of levels for each series. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

typedef uint16_t fst_short_float;

#define FST_SHORT_NAN ((fst_short_float)0x7fc0)

static inline float fst_widen(fst_short_float value) {
  uint32_t bits = (uint32_t)value << 16;
  float wide;
  memcpy(&wide, &bits, sizeof wide);
  return wide;
}

/* A mean of zeros never gets there by itself, and subnormal floats are slow. */
static inline float fst_flush_tiny(float value) {
  return fabsf(value) < 1e-20F ? 0 : value;
}

static inline fst_short_float fst_shorten(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (bits + 0x8000) >> 16;
}
