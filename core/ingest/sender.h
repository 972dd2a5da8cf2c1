/* A host that a fleet hears from. */
#pragma once

#include "core/ingest/series.h"

/* In the order in which they are trusted to tell the fleet's time. */
typedef enum {
  FST_SITE,     /* another daemon's fleet, taken in by Merge */
  FST_MEMBER,   /* a host of the fleet */
  FST_GUEST,    /* not one, but an SLO names it */
  FST_OUTSIDER, /* only its times count, when the whole fleet is silent */
  FST_NO_ROLE
} fst_role;

/* A host that is ahead or behind has no say in the fleet's time. */
typedef enum { FST_TRUSTED, FST_AHEAD, FST_BEHIND } fst_skew;

typedef struct {
  const char *name;
  fst_role role;
  fst_queue queue;
  fst_series_list series;
  fst_time moved_past; /* the end of the last step that it has completed */
  fst_time seen; /* the last step with a sample; FST_TIME_MAX: the open one */
  bool named;    /* the log has said what is wrong with it */
  bool listed;   /* it was in the last frame */
  bool silent;   /* in the last frame */

  size_t late_values; /* today */

  /* A site's. */
  bool was_silent;   /* in the frame before */
  bool doubled;      /* the log has said that two daemons use its name */
  size_t late_steps; /* in which samples of earlier ones came */

  /* The clock's. Steady times are by the server's monotonic clock. */
  fst_time newest;
  fst_time interval; /* the shortest of its series */
  fst_time stray;    /* a time far from `newest`, since that last moved; or 0 */
  fst_time progress; /* since the last vote */
  fst_time odometer;
  fst_time heard;        /* steady: when `newest` last moved */
  fst_time offset;       /* of `newest` from the wall, roughly */
  fst_time offset_since; /* steady: it has run like a clock since then */
  fst_skew skew;
  bool on_time;     /* it agreed with the server when it was last heard */
  bool sending;     /* at the last vote */
  bool awaited;     /* its backlog may still come */
  fst_time left_at; /* the fleet's odometer when it stopped sending */

  /* While it has samples ahead of the fleet. */
  fst_time doubted;          /* the latest of them when first seen, or 0 */
  fst_time doubted_at;       /* the fleet's time then */
  fst_time doubted_odometer; /* and its odometer */
  fst_time alone_since;      /* steady: when a trusted host was last heard */
  fst_time alone_for;        /* its own progress since then */
} fst_sender;
