/* Tells the fleet's time from its hosts' samples. docs/values.md has the rule.
 *
 * The time is the median of the hosts that still send. Whether one does is
 * judged on an odometer: it counts a host's progress through time, at most one
 * interval a sample, so that history can come at any speed and a jump of one
 * clock makes no other look silent. The server's clocks, if they are given,
 * decide between hosts that disagree. */
#pragma once

#include "core/ingest/sender.h"

#include <stdlib.h>

/* Some items may be NULL. */
typedef struct {
  fst_sender *const *items;
  size_t count;
} fst_senders;

typedef struct {
  const fst_fleet_config *config;
  fst_time closed_until; /* the end of the last closed step; the framer's */
  fst_time now;          /* most of the fleet has reached this */
  fst_time front;        /* and some of it this */
  fst_time interval;     /* the hosts' usual one, or 0 */
  fst_time lateness;     /* how long a sample may be late */
  fst_time tolerance;    /* how far apart two clocks may be, and still agree */
  fst_time odometer;     /* the farthest of any host */

  /* At the last vote. */
  fst_role moved;  /* the best role of a trusted host that had moved on */
  size_t skewed;   /* hosts that were ahead or behind */
  fst_role voters; /* the role of those who voted */
  bool on_time;    /* they agreed with the server */
  bool ever_on_time;

  /* The server's wall and monotonic clocks at the last tick; 0 without ticks.
   * The times below are monotonic. */
  fst_time wall, steady;
  fst_time arrived; /* when a usable sample last came */
  fst_time heard;   /* the same, but not from an outsider */
  fst_time surplus; /* how far the odometer has lately outrun `steady` */
  fst_time pause;   /* the length of a recent pause of all input, or 0 */
  fst_time resumed; /* its end */
  bool strayed;     /* a host may be back from a gap, since the last vote */
  bool waiting;     /* for backlogs: no step may close that lacks a value */
  fst_time wait_until;

  double *scratch;
  size_t scratch_capacity;
} fst_clock;

void fst_clock_init(fst_clock *clock, const fst_fleet_config *config);
void fst_clock_release(fst_clock *clock);

void fst_clock_tick(fst_clock *clock, fst_time wall, fst_time steady);

/* How long a host may go without a sample, and still be sending. */
static inline fst_time fst_clock_reach(const fst_clock *clock,
                                       const fst_sender *sender) {
  return clock->lateness + sender->interval;
}

/* Whether it is sending by the server's clock. */
static inline bool fst_clock_hears(const fst_clock *clock,
                                   const fst_sender *sender) {
  return sender->heard &&
         clock->steady - sender->heard <= fst_clock_reach(clock, sender);
}

/* Moves a host's time on. */
static inline void fst_clock_advance(const fst_clock *clock, fst_sender *sender,
                                     fst_time time, fst_time interval) {
  if (!sender->interval || interval < sender->interval)
    sender->interval = interval;
  fst_time most = clock->interval ? clock->interval : interval;
  sender->progress += sender->newest ? FST_MIN(time - sender->newest, most) : 1;
  sender->newest = time;
  sender->stray = 0;
}

/* For a sample that is far from its host's time. */
void fst_clock_hear_stray(fst_clock *clock, fst_sender *sender, fst_time time,
                          fst_time interval);

/* Notes a live sample. */
static inline void fst_clock_hear(fst_clock *clock, fst_sender *sender,
                                  fst_time time, fst_time interval) {
  fst_time lead = time - sender->newest;
  if (llabs(lead) > fst_clock_reach(clock, sender))
    fst_clock_hear_stray(clock, sender, time, interval);
  else if (lead > 0)
    fst_clock_advance(clock, sender, time, interval);
}

/* The input has ended, so samples after a gap get no more to confirm them.
 * True if a host's time moved. */
bool fst_clock_trust_strays(const fst_clock *clock, fst_senders senders);

/* Moves the fleet's time on. */
int fst_clock_vote(fst_clock *clock, fst_senders senders);
