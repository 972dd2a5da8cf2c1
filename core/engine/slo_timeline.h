/* The recent steps of one SLO, for the report. */
#pragma once

#include "core/engine/results.h"

/* Under Scope "host": the worst of any host in each respect. */
typedef struct {
  fst_time start;
  float value, limit, probability;
  uint8_t verdict, condition;
} fst_slo_timeline_point;

/* A ring. Start it at zero. */
typedef struct {
  fst_slo_timeline_point *points;
  size_t count;
  size_t capacity;
  size_t oldest;
} fst_slo_timeline;

void fst_slo_timeline_release(fst_slo_timeline *timeline);

/* A step under maintenance is not judged. */
fst_slo_timeline_point fst_slo_timeline_point_of(fst_time start,
                                                 const fst_slo_results *results,
                                                 bool maintenance);

int fst_slo_timeline_add(fst_slo_timeline *timeline,
                         fst_slo_timeline_point point);

/* Adds "timeline" to the open object: an array for each field, oldest first. */
void fst_slo_timeline_describe(const fst_slo_timeline *timeline,
                               fst_json *json);

void fst_slo_timeline_codec(fst_slo_timeline *timeline, fst_codec *codec);
