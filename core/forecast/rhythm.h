/* A series' last week, by the quarter of an hour. Each earlier day tells what
 * may follow now: the same as then, from today's level. */
#pragma once

#include "core/codec/codec.h"

enum { FST_RHYTHM_DAYS = 7 };

typedef struct {
  float mean, peak; /* NaN without a value */
} fst_quarter;

/* Start it at zero. Quarters are numbered from the epoch. */
typedef struct {
  int64_t open; /* the last value's quarter */
  double sum;
  float count, peak;
  int64_t first, last; /* of the closed ones */
  fst_quarter *ring;
  size_t size;
} fst_rhythm;

/* What followed this time of day on one earlier day. */
typedef struct {
  size_t days_ago;
  double peak;     /* within the horizon, as it was then */
  double shift;    /* by which today is higher */
  double expected; /* today's peak, if it goes the same way */
  double eta;      /* seconds until that passes the limit; or infinity */
} fst_precedent;

typedef struct {
  fst_time now, horizon;
  double limit;
  /* If not 0: only the days that rose in this span before now as today did,
   * and what today rose beyond them is taken to go on. */
  fst_time rising_for;
} fst_rhythm_query;

void fst_rhythm_release(fst_rhythm *rhythm);

/* Returns 1 if a quarter was closed, 0 if not, or -ENOMEM. */
int fst_rhythm_add(fst_rhythm *rhythm, fst_time time, double value);

/* Lists up to FST_RHYTHM_DAYS days, latest first, and returns how many. */
size_t fst_rhythm_recall(const fst_rhythm *rhythm,
                         const fst_rhythm_query *query, fst_precedent *days);

/* Whether the last day had the shape of the one before, whatever its level. */
bool fst_rhythm_is_daily(const fst_rhythm *rhythm);

void fst_rhythm_codec(fst_rhythm *rhythm, fst_codec *codec);
