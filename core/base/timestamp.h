/* Reading moments, as people and programs spell them. */
#pragma once

#include "core/base/duration.h"

/* Reads an epoch (in s, ms, us or ns, told by its size) or a date that can
 * mean only one day, such as "2026-03-01", "2026-03-01 14:05" or
 * "2026-03-01T14:05:00.5+01:00". UTC unless a zone is given. */
bool fst_time_parse(const char *text, fst_time *time);

/* Reads a number of `unit_ns` nanoseconds since the epoch; with a unit of 0,
 * the number's size tells. A comma may stand for the point. */
bool fst_epoch_parse(const char *text, int64_t unit_ns, fst_time *time);

/* How to read 01/02/2026 and 01/02/26. */
typedef enum {
  FST_ORDER_UNKNOWN,
  FST_DAY_FIRST,
  FST_MONTH_FIRST,
  FST_YEAR_FIRST
} fst_date_order;

typedef struct {
  fst_time time;  /* as if in UTC, unless `zoned` */
  bool zoned;     /* the text named its zone */
  bool ambiguous; /* its numbers have several readings; `time` is day first */
  fst_date_order order; /* what the text proves, if its spelling leaves doubt */
} fst_date;

/* Reads a date with an optional time and zone, in numbers or with an English
 * month: ISO 8601, "1/3/26 2:05 PM", "Sun, 01 Mar 2026 14:05:00 GMT". */
bool fst_date_parse(const char *text, fst_date_order order, fst_date *date);

/* Dates such as "14-03 09:00:00" and "Mar 14 09:00". */
bool fst_date_lacks_year(const char *text);
bool fst_date_parse_in(const char *text, int year, fst_date_order order,
                       fst_date *date);
