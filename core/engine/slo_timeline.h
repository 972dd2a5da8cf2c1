/* The steps of one SLO, for the page's charts. */
#pragma once

#include "core/engine/results.h"

/* Under Scope "host": the worst of any host in each respect. */
typedef struct {
  fst_time start;
  float value, limit, probability;
  uint8_t verdict, condition;
} fst_slo_timeline_point;

/* Set the first three, and start the rest at zero. */
typedef struct {
  fst_time width; /* of a point: the step, at first */
  bool minimum;   /* low values are the bad ones */
  /* False: only the latest 8,640 steps are kept. True: all are, and beyond
   * 131,072 each point becomes the worst of several. */
  bool whole;
  fst_slo_timeline_point *points; /* a ring */
  size_t oldest, count, capacity;
} fst_slo_timeline;

void fst_slo_timeline_release(fst_slo_timeline *timeline);

/* A step under maintenance is not judged. */
fst_slo_timeline_point fst_slo_timeline_point_of(fst_time start,
                                                 const fst_slo_results *results,
                                                 bool maintenance);

/* Drops the points that are later, which the clock was set back past. */
int fst_slo_timeline_add(fst_slo_timeline *timeline,
                         fst_slo_timeline_point point);

/* Adds the latest `most` points as the object `key`: "from", "width", and an
 * array for each field, oldest first, in which [x, n] stands for n times x. */
void fst_slo_timeline_describe(const fst_slo_timeline *timeline, size_t most,
                               const char *key, fst_json *json);

/* Adds "track", the plain form that readers of 0.1.0's report.json expect. */
void fst_slo_timeline_describe_track(const fst_slo_timeline *timeline,
                                     fst_json *json);

void fst_slo_timeline_codec(fst_slo_timeline *timeline, fst_codec *codec);
