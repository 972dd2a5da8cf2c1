/* Reads a CSV file's column of times, and learns how they are spelled. */
#pragma once

#include "sources/source.h"

enum { FST_TIME_TEXT_SIZE = 128 };

typedef struct {
  fst_time_unit unit;
  fst_date_order order;
  bool local;
  fst_time offset;      /* of the zone that the heading names */
  bool zone_unknown;    /* it names one that has no fixed offset */
  int first_year, year; /* for dates that have none; 0 if it was not given */
  bool started;
  bool packed_dates; /* 20260301140500 is no epoch */

  size_t doubt_line; /* of the first date read while the order was unknown */
  char doubt[FST_TIME_TEXT_SIZE];

  char last_text[FST_TIME_TEXT_SIZE];
  fst_time last;
} fst_times;

/* `heading` is the column's name, which may give the unit or the zone. */
void fst_times_start(fst_times *times, const fst_csv_options *options,
                     const char *heading);

/* Before the file is read again. What was learned is kept. */
void fst_times_rewind(fst_times *times);

/* `clock` is "" unless the time of day has a column of its own. Returns 1, or 0
 * if this is no time, or -EAGAIN if it shows that earlier dates were misread.
 */
int fst_times_read(fst_times *times, const char *text, const char *clock,
                   size_t line, fst_time *time, fst_error *error);

/* At the file's end: fails if day and month still cannot be told apart. */
int fst_times_check(const fst_times *times, fst_error *error);
