/* Steady rises of a series, over spans from 8 steps to a million.
 *
 * Each span is 8 blocks, and its blocks are twice as long as the last span's.
 * A rise is steady if the blocks' means go up by much the same each time. That
 * is rare by chance, both in noise and in a random walk.
 *
 * A span also remembers how high its last rises got before they ended, by a
 * rotation, a restart, a garbage collection or the end of a rush. */
#pragma once

#include "core/codec/codec.h"

enum { FST_TREND_SPANS = 18, FST_SPAN_BLOCKS = 8, FST_SPAN_TOPS = 6 };

typedef struct {
  float sum, count, peak;       /* of the open block */
  float means[FST_SPAN_BLOCKS]; /* oldest first; NaN for an empty block */
  float crest; /* how far a block's peak usually is above the line */
  /* If the span is steady: its line, by the block, and at the last one. */
  float slope, slope_error, end, scatter;
  float rest; /* what is left of a rise that levels off; or infinity */
  float top;  /* of the rise so far */
  float tops[FST_SPAN_TOPS]; /* of earlier ones, latest first; or NaN */
} fst_span;

/* Plain data. Start it at zero. */
typedef struct {
  int64_t tick;    /* the last value's step, from 1 */
  double origin;   /* taken off every value, to keep the floats precise */
  float last;      /* value */
  float noise;     /* the usual change from one value to the next */
  uint32_t steady; /* a bit for each span */
  fst_span spans[FST_TREND_SPANS];
} fst_trend;

/* A steady rise that still goes on. Times are in steps. */
typedef struct {
  double steps; /* for which it has been seen */
  double level; /* of its crests, now */
  double slope, slope_error;
  double scatter; /* around the line */
  double noise;   /* the part of the crests that is only noise */
  double ceiling; /* at which it levels off; or infinity */
  const fst_span *span;
} fst_rise;

/* `tick` must be above the last one. */
void fst_trend_add(fst_trend *trend, int64_t tick, double value);

/* Lists up to FST_TREND_SPANS rises, shortest first, and returns how many. */
size_t fst_trend_rises(const fst_trend *trend, fst_rise *rises);

/* The chance that a rise does not end below `level`, if it ends as the earlier
 * ones did. It is near 1 for one that has outgrown them all. */
double fst_trend_reach(const fst_trend *trend, const fst_rise *rise,
                       double level);

void fst_trend_codec(fst_trend *trend, fst_codec *codec);
