/* A series' level over the last week, to tell whether it keeps rising. */
#pragma once

#include "core/codec/codec.h"
#include "core/findings/short_float.h"

#define FST_LEVEL_BLOCK (6 * FST_HOUR)

/* The level's memory. */
#define FST_LEVEL_SMOOTHING (3 * FST_HOUR)

enum { FST_LEVEL_BLOCKS = 8, FST_LEVEL_DAYS = 7 };

/* The lists are latest first, with NaN where nothing is known. */
typedef struct {
  float now;                                /* smoothed */
  fst_short_float blocks[FST_LEVEL_BLOCKS]; /* the level as each ended */
  fst_short_float days[FST_LEVEL_DAYS - 1]; /* means, before the last day's */
  fst_short_float crest; /* the highest level that it has dropped from */
} fst_levels;

fst_levels fst_levels_new(float level);

/* Ends the block that ends at `time`. `known`: it had values. */
void fst_levels_end_block(fst_levels *levels, fst_time time, bool known);

/* Whether no block of the last two days had values. */
bool fst_levels_are_empty(const fst_levels *levels);

/* The mean of the day before the last block's end; NaN if that block is the
 * first. */
float fst_levels_last_day(const fst_levels *levels);

/* The mean of the earliest day that is remembered, or NaN. */
float fst_levels_past(const fst_levels *levels);

/* How much the level rose in the day before the last block's end, or NaN. */
float fst_levels_daily_rise(const fst_levels *levels);

/* Whether it rose clearly less in the last half day than in the one before. */
bool fst_levels_are_slowing(const fst_levels *levels);

typedef struct {
  double share;  /* the least rise, as a share of the level */
  size_t blocks; /* the fewest that show it; 0: blocks are not enough */
  size_t days;   /* the same for days */
} fst_rise_rule;

typedef struct {
  fst_time length; /* 0 if there is none */
  double from;
} fst_rise;

/* The longest steady rise up to the last block's end, `time`, that leads to a
 * new height and is not levelling off. */
fst_rise fst_levels_rise(const fst_levels *levels, fst_time time,
                         const fst_rise_rule *rule);

void fst_levels_codec(fst_levels *levels, fst_codec *codec);
