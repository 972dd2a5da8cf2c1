#include "sources/io/pace.h"

#include "core/base/array.h"
#include "core/base/stats.h"

#include <string.h>

/* What fits a sample's interval. */
#define LONGEST_GAP (31 * FST_DAY)

/* A value is held through each step until its next is due, which takes time. */
enum { SLOWEST = 10000 };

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

fst_time fst_pace_note(fst_pace *pace, fst_time time) {
  fst_time gap = pace->after_last ? time + 1 - pace->after_last : 0;
  pace->after_last = time + 1;
  if (gap <= 0)
    return 0;
  memmove(pace->gaps + 1, pace->gaps, sizeof pace->gaps - sizeof *pace->gaps);
  pace->gaps[0] = FST_MIN(gap, LONGEST_GAP);
  return pace->gaps[0];
}

uint32_t fst_pace_interval(const fst_pace *pace, fst_time usual) {
  /* One long gap may be an outage. */
  fst_time shortest = FST_MIN(pace->gaps[0], pace->gaps[1]);
  for (size_t i = 2; i < FST_COUNT(pace->gaps) && pace->gaps[i]; i++)
    shortest = FST_MIN(shortest, pace->gaps[i]);
  shortest = FST_MIN(shortest, SLOWEST * usual);
  return 2 * shortest > 3 * usual ? shortest : usual;
}
