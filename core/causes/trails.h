/* One host's series, each summarised as it goes by. */
#pragma once

#include "core/causes/evidence.h"
#include "core/codec/codec.h"
#include "core/config/tuning.h"
#include "core/frame/frame.h"

/* In a map from old indexes to new ones: there is no new one. */
#define FST_GONE UINT32_MAX

typedef struct fst_trail fst_trail;

/* Start it at zero. */
typedef struct {
  fst_trail *items; /* by rising metric */
  size_t count;
  uint32_t age;   /* compliant steps so far */
  uint32_t quiet; /* compliant steps in a row, up to the last */
} fst_trails;

/* What holds for all the hosts in one step. */
typedef struct {
  const fst_tuning *tuning;
  fst_time step;
  const bool *excluded; /* by metric */
} fst_trail_rules;

void fst_trails_release(fst_trails *trails);

/* After -ENOMEM, only the host's new series were left out. */
int fst_trails_step(fst_trails *trails, const fst_host *host, bool compliant,
                    const fst_trail_rules *rules);

/* Follows a change in the list of metrics: `map` gives their new indexes. */
void fst_trails_renumber(fst_trails *trails, const uint32_t *map);

/* Fills in `trails->count` items. `host` is that of the last step. */
void fst_trails_evidence(const fst_trails *trails, const fst_host *host,
                         fst_evidence *evidence);

void fst_trails_codec(fst_trails *trails, size_t metric_count,
                      fst_codec *codec);
