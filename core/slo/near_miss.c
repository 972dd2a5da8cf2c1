/* Peaks over a threshold, with an exponential tail. */
#include "core/slo/near_miss.h"

#include "core/base/array.h"
#include "core/base/stats.h"

#include <stdlib.h>

/* The worst outcome must have gone this share of the way from the median to
 * the limit. From further off, any figure would be made up. */
#define CLOSE 0.5

#define TAIL_QUANTILE 0.95

static fst_near_miss fit_tail(const double *sorted, size_t count, float limit) {
  double median = fst_quantile_of_sorted(sorted, count, 0.5);
  float nearer = fst_quantile_of_sorted(sorted, count, TAIL_QUANTILE);
  fst_moments excess = {0};
  for (size_t i = 0; i < count; i++)
    if (sorted[i] > nearer)
      fst_moments_add(&excess, sorted[i] - nearer);
  if (!excess.count || sorted[count - 1] - median < CLOSE * (limit - median))
    return (fst_near_miss){.limit = NAN};
  /* None of them did violate, so Laplace's rule bounds the share. */
  return (fst_near_miss){.limit = nearer,
                         .share = fmin(exp(-(limit - nearer) / excess.mean),
                                       1 / (excess.count + 2))};
}

int fst_near_miss_find(const fst_training_set *history, float limit,
                       fst_near_miss *found) {
  double *outcomes = FST_ARRAY(double, history->count);
  if (!outcomes)
    return -ENOMEM;
  for (size_t i = 0; i < history->count; i++)
    outcomes[i] = history->items[i]->outcome;
  fst_sort(outcomes, history->count);
  *found = fit_tail(outcomes, history->count, limit);
  free(outcomes);
  return 0;
}
