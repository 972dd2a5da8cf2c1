/* One host's series, each summarised as it goes by. */
#pragma once

#include "core/causes/evidence.h"
#include "core/codec/codec.h"
#include "core/config/tuning.h"
#include "core/frame/frame.h"

/* In a map from old indexes to new ones: there is no new one. */
#define FST_GONE UINT32_MAX

typedef struct fst_track fst_track;

/* Start it at zero. */
typedef struct {
  fst_track *items; /* by rising metric */
  size_t count;
  uint32_t age;   /* compliant steps so far */
  uint32_t quiet; /* compliant steps in a row, up to the last */
} fst_tracks;

/* What holds for all the hosts in one step. */
typedef struct {
  const fst_tuning *tuning;
  fst_time step;
  const bool *excluded; /* by metric */
} fst_tracking;

void fst_tracks_release(fst_tracks *tracks);

/* After -ENOMEM, only the host's new series were left out. */
int fst_tracks_step(fst_tracks *tracks, const fst_host *host, bool compliant,
                    const fst_tracking *tracking);

/* Follows a change in the list of metrics: `map` gives their new indexes. */
void fst_tracks_renumber(fst_tracks *tracks, const uint32_t *map);

/* Fills in `tracks->count` items. `host` is that of the last step. */
void fst_tracks_evidence(const fst_tracks *tracks, const fst_host *host,
                         fst_evidence *evidence);

void fst_tracks_codec(fst_tracks *tracks, size_t metric_count,
                      fst_codec *codec);
