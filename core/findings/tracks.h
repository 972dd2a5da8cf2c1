/* What the findings remember of each host and series. They look at a series
 * once a tick: a minute, or the fleet's step if that is longer. */
#pragma once

#include "core/findings/resource.h"
#include "core/findings/routine.h"
#include "core/frame/host_table.h"
#include "core/roles/familiar.h"

#define FST_TICK FST_MINUTE

/* The day is cut into slots, for each of which a series' range is known. */
#define FST_SLOT (2 * FST_HOUR)
enum { FST_DAY_SLOTS = 12, FST_EVENTS = 16 };

/* NaN if it is unknown. */
typedef struct {
  fst_short_float low, high;
} fst_range;

/* One series. A fleet may have millions: mind the size. */
typedef struct {
  uint32_t metric : 21;   /* a number among the tracks' names */
  uint32_t in_block : 1;  /* it had a value in this block of its levels */
  uint32_t fresh : 1;     /* it had one in the last tick */
  uint32_t odd_hours : 8; /* for how long it has been apart from its peers */
  uint32_t odd_above : 1; /* and on which side */
  float value;            /* the mean in this tick */
  uint16_t count;         /* of the values in it */
  float recent;           /* the mean of the last few ticks */
  float jitter;           /* its usual distance from that */
  fst_range today;        /* in the present slot */
  fst_range usual[FST_DAY_SLOTS];
  fst_levels levels;
} fst_track;

typedef struct {
  fst_track *items; /* by rising metric */
  size_t count;
  fst_time heard; /* the end of its last tick with values */
  fst_time age;   /* the time in those ticks */

  /* The time between its samples, in ticks at least. Old rows of an RRD file
   * are further apart than new ones. */
  bool sampled;                 /* in this tick */
  float waited;                 /* seconds since the last such tick */
  float spacing, usual_spacing; /* seconds: the last, and the last day's */

  /* How unusual it is, and has been. */
  float score;
  float hour_peak, unrest; /* this hour's highest, and the last hours' */
  /* When it last stood out, latest first, and its scores then. */
  uint32_t event_minutes[FST_EVENTS];
  uint8_t event_scores[FST_EVENTS];
  fst_routine routine;
  float finding_peak;
  uint32_t finding_metric; /* of the open finding */

  fst_resource *resources;
  size_t resource_count;
} fst_host_tracks;

typedef struct {
  fst_familiar familiar;
  bool resource; /* judged as a part of a resource, with its capacity */
  bool listed;   /* in the last frame, or in use by some host */
  float floor;   /* the least change worth a word */
} fst_tracked_metric;

#define FST_UNTRACKED UINT32_MAX

typedef struct {
  const fst_fleet_config *config;
  size_t series_count;
  fst_host_table hosts;
  fst_names *names;            /* of metrics */
  fst_tracked_metric *metrics; /* by name */
  size_t metric_capacity;

  uint64_t layout;            /* of the last frame, or 0 */
  fst_host_tracks **in_frame; /* by its hosts */
  size_t in_frame_capacity;
  uint32_t *numbers; /* by its metrics; FST_UNTRACKED for those of no use */
  size_t number_capacity;
} fst_tracks;

/* Release it also after a failure. */
int fst_tracks_init(fst_tracks *tracks, const fst_fleet_config *config);
void fst_tracks_release(fst_tracks *tracks);

/* Follows the frame's lists, if they have changed. */
int fst_tracks_follow(fst_tracks *tracks, const fst_frame *frame);

/* Adds the values of one of the frame's hosts to the present tick. */
int fst_tracks_add(fst_tracks *tracks, const fst_frame *frame, size_t index);

/* NULL if the host has no such series. */
fst_track *fst_track_find(const fst_host_tracks *host, uint32_t metric);

bool fst_memory_is_filling(const fst_host_tracks *host);

/* Ends one host's tick at `now`: its values go into the levels. */
void fst_tracks_end_tick(fst_host_tracks *host, fst_time now, fst_time tick);

/* Ends the levels' blocks that have ended after `before` and by `now`. */
void fst_tracks_end_blocks(fst_tracks *tracks, fst_time before, fst_time now,
                           fst_time tick);

/* Forgets the hosts, series and metrics that have gone. */
void fst_tracks_sweep(fst_tracks *tracks, const fst_frame *frame);

void fst_tracks_codec(fst_tracks *tracks, fst_codec *codec);
