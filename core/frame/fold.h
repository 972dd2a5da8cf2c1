/* One host's value for one metric, from the series behind it. */
#pragma once

#include "core/base/stats.h"
#include "core/frame/frame.h"
#include "core/ingest/series.h"

/* A series' value in the open step; NaN if it is unknown or silent. */
static inline double fst_step_value(const fst_series *series,
                                    const fst_settling *settling) {
  if (series->count)
    return series->mean;
  return fst_series_is_live(series, settling->start, settling->step)
             ? series->value
             : NAN;
}

/* Combines a host's cores, disks or other instances. The cell's value is NaN
 * if it is unknown; its metric is left to the caller. */
fst_cell fst_fold_instances(const fst_series *series, size_t count,
                            const fst_settling *settling);

enum { FST_SITE_PARTS = 3 };

/* Turns a site's hosts, mean and deviation back into moments, whose count is 0
 * if any of them is unknown. */
fst_moments fst_fold_site(const fst_series *series, size_t count,
                          const fst_settling *settling);
