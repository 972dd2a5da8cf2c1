/* One host's series, each summarised as it goes by. */
#pragma once

#include "core/baseline/evidence.h"
#include "core/codec/codec.h"
#include "core/config/tuning.h"
#include "core/frame/frame.h"

/* In a map from old indexes to new ones: there is no new one. */
#define FST_GONE UINT32_MAX

typedef struct fst_series_baseline fst_series_baseline;

/* Start it at zero. */
typedef struct {
  fst_series_baseline *items; /* by rising metric */
  size_t count;
  uint32_t age;   /* compliant steps so far */
  bool troubled;  /* in the coming step */
  uint32_t quiet; /* compliant steps in a row, up to the last */
} fst_host_baseline;

/* What holds for all the hosts in one step. */
typedef struct {
  const fst_tuning *tuning;
  fst_time step;
} fst_baseline_rules;

void fst_host_baseline_release(fst_host_baseline *own);

/* After -ENOMEM, only the host's new series were left out. */
int fst_host_baseline_step(fst_host_baseline *own, const fst_host *host,
                           bool compliant, const fst_baseline_rules *rules);

/* Follows a change in the list of metrics: `map` gives their new indexes. */
void fst_host_baseline_renumber(fst_host_baseline *own, const uint32_t *map);

/* Fills in `own->count` items. `host` is that of the last step. */
void fst_host_baseline_evidence(const fst_host_baseline *own,
                                const fst_host *host, fst_evidence *evidence);

void fst_host_baseline_codec(fst_host_baseline *own, size_t metric_count,
                             fst_codec *codec);
