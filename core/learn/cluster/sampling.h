/* Sampling rows that are in time order. */
#pragma once

#include "core/base/random.h"

/* A row from the `part`th of `parts` equal stretches of `rows`, of which there
 * are at least as many. A fixed stride could fall in step with the day. */
static inline size_t fst_sample_part(fst_random *random, size_t part,
                                     size_t parts, size_t rows) {
  size_t first = part * rows / parts, end = (part + 1) * rows / parts;
  return first + fst_random_below(random, end - first);
}
