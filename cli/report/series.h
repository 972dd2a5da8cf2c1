/* All steps of one SLO, for the report's charts. Up to a year of 5-minute steps
 * is kept whole; beyond that, each point is the worst of several steps. */
#pragma once

#include "core/engine/slo_timeline.h"

/* Start it at zero, with `width` the step and with `minimum`. */
typedef struct {
  fst_time width; /* of a point */
  bool minimum;   /* low values are the bad ones */
  fst_slo_timeline_point *points;
  size_t count;
  size_t capacity;
} report_series;

void report_series_release(report_series *series);

/* Takes the steps in rising order. Returns 0 or -ENOMEM. */
int report_series_add(report_series *series, fst_slo_timeline_point point);

/* Adds "series" to the open object. */
void report_series_describe(const report_series *series, fst_json *json);
