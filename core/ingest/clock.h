/* Tells the fleet's time from its hosts' samples, without a wall clock.
 *
 * The time is the median of the hosts that still send. Whether one does is
 * judged on an odometer: it counts a host's progress through time, at most one
 * interval a sample, so that a jump of one clock makes no other look silent. */
#pragma once

#include "core/ingest/sender.h"

/* Start it at zero, with the configuration. */
typedef struct {
  const fst_fleet_config *config;
  fst_time now;              /* most of the fleet has reached this */
  fst_time interval;         /* the hosts' usual one, or 0 */
  fst_time odometer;         /* the farthest of any host */
  fst_time trusted_odometer; /* when a host in time was last heard */
  double *scratch;
  size_t scratch_capacity;
} fst_clock;

void fst_clock_release(fst_clock *clock);

fst_time fst_clock_lateness(const fst_clock *clock);

/* How far a host's time may be from the fleet's before its clock is doubted. */
fst_time fst_clock_tolerance(const fst_clock *clock);

/* Notes a sample that is newer than its host's others. */
void fst_clock_hear(const fst_clock *clock, fst_sender *sender, fst_time time,
                    fst_time interval);

/* Moves the fleet's time on, and marks the hosts that are ahead of it. Some of
 * `senders` may be NULL. */
int fst_clock_vote(fst_clock *clock, fst_sender *const *senders, size_t count);
