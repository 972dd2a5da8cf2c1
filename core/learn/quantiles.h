/* Cuts a column's values into bins of about equal numbers. */
#pragma once

#include "core/learn/sort.h"

/* Sorts `count` values, none of them NaN, and places up to `most` edges between
 * distinct ones. `cells` has room for twice as many. Returns how many it
 * placed. */
size_t fst_quantile_edges(fst_keyed *cells, size_t count, size_t most,
                          float *edges);
