#include "core/learn/quantiles.h"

/* The place nearest `wanted` and after `start` where the sorted values change;
 * `count` if there is none. */
static size_t nearest_change(const fst_keyed *cells, size_t start, size_t count,
                             size_t wanted) {
  size_t below = wanted;
  while (below > start && cells[below - 1].value == cells[below].value)
    below--;
  size_t above = wanted + 1;
  while (above < count && cells[above - 1].value == cells[above].value)
    above++;
  if (below > start && (above == count || wanted - below <= above - wanted))
    return below;
  return above;
}

/* Each bin aims at an equal share of the rows that are left, so that a value
 * that fills most of a column takes only one. A column of few enough values
 * gets a bin for each. */
size_t fst_quantile_edges(fst_keyed *cells, size_t count, size_t most,
                          float *edges) {
  fst_sort_keyed(cells, cells + count, count);
  size_t changes = 0;
  for (size_t i = 1; i < count; i++)
    changes += cells[i - 1].value < cells[i].value;
  size_t placed = 0;
  for (size_t start = 0; placed < most && start < count;) {
    size_t share = changes > most ? (count - start) / (most - placed + 1) : 0;
    start = nearest_change(cells, start, count, start + share);
    if (start < count)
      edges[placed++] = fst_between(cells[start - 1].value, cells[start].value);
  }
  return placed;
}
