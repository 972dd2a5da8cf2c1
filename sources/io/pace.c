#include "sources/io/pace.h"

#include "core/base/array.h"
#include "core/base/stats.h"

/* People choose round intervals, and clocks blur them. */
static fst_time round_interval(double mean) {
  static const fst_time units[] = {FST_DAY,    FST_HOUR, FST_MINUTE, 5000,
                                   FST_SECOND, 50,       10};
  for (size_t i = 0; i < FST_COUNT(units); i++) {
    fst_time nearest = llround(mean / units[i]) * units[i];
    if (fabs(nearest - mean) <= (units[i] == FST_SECOND ? 0.08 : 0.03) * mean)
      return nearest;
  }
  return llround(mean);
}

fst_time fst_usual_interval(double *gaps, size_t count) {
  if (!count)
    return FST_MINUTE;
  fst_sort(gaps, count);
  /* A lost sample only ever makes a gap longer, so look among the short ones.
   */
  size_t quartile = (count - 1) / 4;
  size_t first = 0;
  size_t end = count;
  while (gaps[first] < 0.6 * gaps[quartile])
    first++;
  while (gaps[end - 1] > 1.7 * gaps[quartile])
    end--;
  size_t tenth = (end - first) / 10;
  if (gaps[first + tenth] == gaps[end - 1 - tenth])
    return llround(gaps[first + tenth]);
  fst_moments cluster = {0};
  for (size_t i = first; i < end; i++)
    fst_moments_add(&cluster, gaps[i]);
  return round_interval(cluster.mean);
}
