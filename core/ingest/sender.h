/* A host that a fleet hears from. */
#pragma once

#include "core/ingest/series.h"

/* In the order in which they are trusted to tell the fleet's time. */
typedef enum {
  FST_SITE,    /* another daemon's fleet, taken in by Merge */
  FST_MEMBER,  /* a host of the fleet */
  FST_GUEST,   /* not one, but an SLO names it */
  FST_OUTSIDER /* only its times count, when the whole fleet is silent */
} fst_role;

typedef enum { FST_IN_TIME, FST_SEEMS_AHEAD, FST_AHEAD } fst_skew;

typedef struct {
  const char *name;
  fst_role role;
  fst_queue queue;
  fst_series_list series;
  fst_time moved_past; /* the end of the last step that it has completed */
  bool named;          /* the log has said what is wrong with it */
  bool listed;         /* it was in the last frame */
  bool silent;         /* in the last frame */

  /* A site's. */
  bool was_silent;   /* in the frame before */
  bool doubled;      /* the log has said that two daemons use its name */
  size_t late_steps; /* in which samples of earlier ones came */

  /* The clock's. */
  fst_time newest;
  fst_time interval; /* the shortest of its series */
  fst_time progress; /* since the last vote */
  fst_time odometer;
  fst_skew skew;
  fst_time doubted_at;       /* the fleet's time when it first seemed ahead */
  fst_time doubted_odometer; /* and its own odometer then */
} fst_sender;
