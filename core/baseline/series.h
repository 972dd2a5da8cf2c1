/* The baseline of one host's series, for the files of this folder. */
#pragma once

#include "core/baseline/baseline.h"

typedef struct fst_series_baseline fst_series_baseline;

/* Start it at zero. */
typedef struct {
  fst_series_baseline *items; /* by rising metric */
  size_t count;
  uint32_t age;     /* calm steps so far */
  uint32_t quiet;   /* calm steps in a row, up to the last */
  uint32_t trouble; /* the same for steps of trouble */
  uint32_t steps;   /* of any kind; not saved */
  bool marked;      /* the coming step is trouble */
} fst_host_baseline;

/* After -ENOMEM, only the host's new series were left out. */
int fst_host_baseline_step(fst_host_baseline *own, const fst_host *host,
                           fst_step_kind kind, fst_time step,
                           const fst_tuning *tuning);

/* `map` gives each metric's new index, or -1 if it has gone. */
void fst_host_baseline_renumber(fst_host_baseline *own, const int *map);

/* The index of a metric's series, or -1. */
int fst_host_baseline_find(const fst_host_baseline *own, size_t metric);

fst_evidence fst_host_baseline_evidence(const fst_host_baseline *own,
                                        size_t index, const fst_tuning *tuning);

void fst_host_baseline_values(const fst_host_baseline *own, size_t index,
                              double values[FST_BASELINE_VALUES]);

void fst_host_baseline_codec(fst_host_baseline *own, size_t metric_count,
                             fst_codec *codec);
