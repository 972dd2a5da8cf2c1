/* What the SLO metric usually does at each time of day and at each minute of
 * the hour, so that a forecast sees the daily peak and cron's jobs coming. */
#pragma once

#include "core/base/duration.h"

enum { FST_DAY_PARTS = 288, FST_HOUR_PARTS = 60 };

/* Plain data that owns nothing. Larger values are worse. */
typedef struct {
  float levels[FST_DAY_PARTS]; /* NaN where there was no value yet */
  float lifts[FST_HOUR_PARTS]; /* above the level of the steps before */
} fst_seasons;

/* NaN where the horizon's times were not seen yet. */
typedef struct {
  float daily_peak; /* the worst usual level within the horizon */
  float daily_rise; /* from the usual level of this step to that */
  float hourly_lift;
} fst_season_outlook;

void fst_seasons_start(fst_seasons *seasons);

void fst_seasons_learn(fst_seasons *seasons, fst_time time, fst_time step,
                       float value, float recent_level);

void fst_seasons_prefetch(const fst_seasons *seasons, fst_time time);

/* For the steps that start in (time, time + horizon]. */
fst_season_outlook fst_seasons_look(const fst_seasons *seasons, fst_time time,
                                    fst_time step, fst_time horizon);
