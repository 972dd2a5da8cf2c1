/* Maintenance windows: weekly, daily or dated. */
#pragma once

#include "core/base/duration.h"

typedef struct {
  char *text;
  unsigned days;  /* bit 0 is Sunday; 0 for a dated range */
  fst_time start; /* on the clock: since midnight, or the epoch if dated */
  fst_time length;
  bool utc; /* otherwise in the local time zone */
} fst_window;

typedef struct {
  fst_window *items;
  size_t count;
  size_t capacity;
} fst_windows;

/* Reads "Sun 02:00-04:00 UTC", "Mon-Fri 23:30-00:30", "03:00-03:15" or
 * "2026-05-01 22:00 to 2026-05-02 06:00 UTC". */
int fst_windows_add(fst_windows *windows, const char *text, fst_error *error);
void fst_windows_release(fst_windows *windows);

bool fst_windows_cover(const fst_windows *windows, fst_time time);
