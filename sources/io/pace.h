/* How often values come, where a file does not say. */
#pragma once

#include "core/base/duration.h"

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
fst_time fst_pace_note(fst_pace *pace, fst_time time);

/* `usual`, unless the series has shown that it reports less often. */
uint32_t fst_pace_interval(const fst_pace *pace, fst_time usual);
