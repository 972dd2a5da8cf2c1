/* The recent steps of one SLO, for the report. */
#pragma once

#include "core/engine/results.h"

/* Under Scope "host": the worst of any host in each respect. */
typedef struct {
  fst_time start;
  float value, limit, probability;
  uint8_t verdict, condition;
} fst_track_point;

/* A ring. Start it at zero. */
typedef struct {
  fst_track_point *points;
  size_t count;
  size_t capacity;
  size_t oldest;
} fst_track;

void fst_track_release(fst_track *track);

/* A step under maintenance is not judged. */
fst_track_point fst_track_point_of(fst_time start,
                                   const fst_slo_results *results,
                                   bool maintenance);

int fst_track_add(fst_track *track, fst_track_point point);

/* Adds "track" to the open object: an array for each field, oldest first. */
void fst_track_describe(const fst_track *track, fst_json *json);

void fst_track_codec(fst_track *track, fst_codec *codec);
