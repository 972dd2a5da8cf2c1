/* Numbers the pairs of a host and a series, from 0 up. Every host could have
 * series of its own, so a table of all pairs might not fit. */
#pragma once

#include "core/base/names.h"

/* The pair's number in `pairs`, a new one if need be, or -ENOMEM. */
static inline int fst_pair_number(fst_names *pairs, uint32_t host,
                                  uint32_t series) {
  char key[11] = "";
  uint64_t bits = (uint64_t)series << 32 | host;
  for (size_t i = 0; bits; i++, bits >>= 7)
    key[i] = (char)(0x80 | bits);
  return fst_names_add(pairs, key);
}
