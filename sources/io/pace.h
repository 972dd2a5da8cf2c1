/* How often values come, where a file does not say. */
#pragma once

#include "core/base/array.h"
#include "core/base/duration.h"

#include <string.h>

/* What fits a sample's interval. */
#define FST_LONGEST_GAP (31 * FST_DAY)

/* A value is held through each step until its next is due, which takes time. */
enum { FST_SLOWEST_PACE = 10000 };

/* The interval of a fleet's fastest sizeable part, from gaps in ms between
 * samples of one series. Jitter and lost samples do not move it. A minute if
 * there are no gaps. Reorders them. */
fst_time fst_usual_interval(double *gaps, size_t count);

/* One series' latest gaps. Start it at zero. */
typedef struct {
  fst_time after_last; /* the last sample's time plus one; 0 if none */
  uint32_t gaps[4];    /* newest first */
} fst_pace;

/* Notes a sample. Returns the gap before it; 0 for the first or a repeat. */
static inline fst_time fst_pace_note(fst_pace *pace, fst_time time) {
  fst_time gap = pace->after_last ? time + 1 - pace->after_last : 0;
  pace->after_last = time + 1;
  if (gap <= 0)
    return 0;
  memmove(pace->gaps + 1, pace->gaps, sizeof pace->gaps - sizeof *pace->gaps);
  pace->gaps[0] = FST_MIN(gap, FST_LONGEST_GAP);
  return pace->gaps[0];
}

/* `usual`, unless the series has shown that it reports less often. */
static inline uint32_t fst_pace_interval(const fst_pace *pace, fst_time usual) {
  if (2 * (fst_time)pace->gaps[0] <= 3 * usual)
    return usual;
  /* One long gap may be an outage. */
  fst_time shortest = FST_MIN(pace->gaps[0], pace->gaps[1]);
  for (size_t i = 2; i < FST_COUNT(pace->gaps) && pace->gaps[i]; i++)
    shortest = FST_MIN(shortest, pace->gaps[i]);
  shortest = FST_MIN(shortest, FST_SLOWEST_PACE * usual);
  return 2 * shortest > 3 * usual ? shortest : usual;
}
