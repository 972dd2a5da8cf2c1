/* One percentile of a stream, in constant memory. Old values fade. */
#pragma once

#include "core/codec/codec.h"

enum { FST_CENTROIDS = 256 };

typedef struct {
  double mean, weight;
} fst_centroid;

/* Plain data that owns nothing. Set `share` (0 to 1), and the rest to zero. */
typedef struct {
  double share;
  double estimate;
  double total; /* of the merged centroids' weights */
  size_t merged, count;
  fst_centroid centroids[FST_CENTROIDS]; /* the merged ones first, rising */
} fst_percentile;

void fst_percentile_add(fst_percentile *percentile, double value,
                        double weight);

/* Multiplies the weight of all that was merged by `factor`. */
void fst_percentile_fade(fst_percentile *percentile, double factor);

/* Takes in all that was added. The estimate otherwise lags a little. */
void fst_percentile_merge(fst_percentile *percentile);

/* How many values an estimate needs. */
double fst_percentile_needs(const fst_percentile *percentile);

/* NaN until there were that many. */
double fst_percentile_get(const fst_percentile *percentile);

/* Loading keeps `share`. */
void fst_percentile_codec(fst_percentile *percentile, fst_codec *codec);
