/* Turns Ganglia's counters into rates, from one dump to the next. */
#pragma once

#include "sources/ganglia/dump.h"

typedef struct {
  double count;
  fst_time sent;
  double rate;
} fst_last_count;

/* The counters of the last dump, and no others. Start it at zero. */
typedef struct {
  fst_names *keys;
  fst_last_count *counts; /* by key */
} fst_rates;

void fst_rates_release(fst_rates *rates);

/* Replaces the dump's counts. A rate lasts until its host sends anew, and is
 * unknown at first and after a reset. A 32-bit wrap is followed. */
int fst_rates_apply(fst_rates *rates, fst_dump *dump);
