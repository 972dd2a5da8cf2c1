#include "sources/csv/times.h"

#include "sources/csv/head.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The day numbers that spreadsheets give to 1970, 2000 and 2050. */
enum { EXCEL_1970 = 25569, EXCEL_2000 = 36526, EXCEL_2050 = 54789 };

/* As in "Time (UTC+2)", "time_cet", or "(Pacific Standard Time)(480)", where
 * the number is the minutes behind UTC. */
static void read_zone(fst_times *times, const char *heading) {
  const char *part = heading;
  for (const char *at = heading; *at; at++)
    if (strchr("([", *at) || (strchr(" _", *at) && !strpbrk(heading, "([")))
      part = at + 1;
  int length = (int)strcspn(part, ")]");
  char text[FST_TIME_TEXT_SIZE];
  snprintf(text, sizeof text, "1970-01-02 00:00 %.*s", length, part);
  fst_date date;
  if (fnmatch("*)\\(?(-)+([0-9])\\)", heading, FNM_EXTMATCH) == 0 &&
      length <= 4)
    times->offset = -strtol(part, NULL, 10) * FST_MINUTE;
  else if (fst_date_parse(text, FST_YEAR_FIRST, &date))
    times->offset = FST_DAY - date.time;
  else if (part > heading && part[length])
    times->zone_unknown =
        fnmatch("* @(* Time|[A-Z]?([A-Z])[A-Z]T|[A-Z][a-z][a-z]*/[A-Z][a-z]*)",
                text, FNM_EXTMATCH) == 0;
}

void fst_times_start(fst_times *times, const fst_csv_options *options,
                     const char *heading) {
  *times = (fst_times){.unit = options->time_unit,
                       .order = options->date_order,
                       .local = options->local_time,
                       .first_year = options->year};
  if (!times->unit && (fst_head_is_named(heading, "time ms") ||
                       fst_head_is_named(heading, "time (ms)")))
    times->unit = FST_UNIT_MS;
  if (!times->local)
    read_zone(times, heading);
}

void fst_times_rewind(fst_times *times) {
  times->last_text[0] = '\0';
  times->last = 0;
  times->year = times->first_year;
  times->doubt_line = 0;
}

static bool parse_number(const char *text, fst_time_unit unit, fst_time *time) {
  static const int64_t nanoseconds[] = {
      [FST_UNIT_AUTO] = 0,     [FST_UNIT_S] = 1000000000,
      [FST_UNIT_MS] = 1000000, [FST_UNIT_US] = 1000,
      [FST_UNIT_NS] = 1,       [FST_UNIT_EXCEL] = FST_DAY * 1000000};
  if (!fst_epoch_parse(text, nanoseconds[unit], time))
    return false;
  /* A fraction of a day is never quite the second that was meant. */
  if (unit == FST_UNIT_EXCEL)
    *time = fst_time_floor(*time + FST_SECOND / 2, FST_SECOND) -
            EXCEL_1970 * FST_DAY;
  return *time >= 0;
}

static int judge_first(fst_times *times, const char *text, size_t line,
                       fst_error *error) {
  fst_time time;
  fst_date date;
  times->started = true;
  if (times->unit)
    return 0;
  times->packed_dates = !text[strspn(text, "0123456789")] &&
                        fst_date_parse(text, FST_ORDER_UNKNOWN, &date) &&
                        date.time < (EXCEL_2050 - EXCEL_1970) * FST_DAY;
  if (!fst_epoch_parse(text, 0, &time))
    return 0;
  if (time >= EXCEL_2000 * FST_SECOND && time < EXCEL_2050 * FST_SECOND)
    return fst_fail(error, -EINVAL,
                    "line %zu: \"%s\" may be seconds or a spreadsheet's days; "
                    "say which with --time-unit s or --time-unit excel",
                    line, text);
  if (strstr(text, "E+") && strlen(text) <= strlen("1.23457E+09"))
    return fst_fail(
        error, -EINVAL,
        "line %zu: the time \"%s\" has lost digits, as spreadsheets "
        "do to long numbers; save it in full, or accept it with "
        "--time-unit",
        line, text);
  return 0;
}

/* When the clocks go back an hour comes twice: take the reading that follows
 * the row before. */
static fst_time from_local(fst_time wall, fst_time previous) {
  time_t seconds = wall / FST_SECOND;
  fst_time chosen = -1;
  for (int summer = 1; summer >= -1; summer--) {
    struct tm parts;
    gmtime_r(&seconds, &parts);
    parts.tm_isdst = summer;
    fst_time time = mktime(&parts) * FST_SECOND + wall % FST_SECOND;
    bool exists = summer < 0 ? chosen < 0 : parts.tm_isdst == summer;
    if (exists && (chosen < 0 || (chosen < previous - FST_HOUR / 2 &&
                                  time < previous + FST_HOUR)))
      chosen = time;
  }
  return chosen;
}

/* A leap from December to January is the turn of the year. While day and month
 * are in doubt, so is any leap. */
static bool add_year(fst_times *times, const char *text, fst_date *date) {
  if (!fst_date_parse_in(text, times->year, times->order, date))
    return false;
  if (times->last && !times->doubt_line)
    times->year += (int)((times->last - date->time) / (300 * FST_DAY));
  return fst_date_parse_in(text, times->year, times->order, date);
}

static int read_date(fst_times *times, const char *text, size_t line,
                     fst_time *time, fst_error *error) {
  fst_date date;
  if (!fst_date_parse(text, times->order, &date)) {
    if (!fst_date_lacks_year(text))
      return 0;
    if (!times->year)
      return fst_fail(
          error, -EINVAL,
          "line %zu: the date \"%s\" lacks a year; give that of the "
          "first row with --year",
          line, text);
    if (!add_year(times, text, &date))
      return 0;
  }
  if (times->zone_unknown && !date.zoned)
    return fst_fail(
        error, -EINVAL,
        "line %zu: the offset of the zone in the header is not known; "
        "give --local-time, with the zone in TZ, as in TZ=Europe/Berlin",
        line);
  if (!date.zoned)
    date.time -= times->offset;
  if (date.order) {
    times->order = date.order;
    if (date.order == FST_MONTH_FIRST || times->doubt_line)
      return -EAGAIN;
  }
  if (date.ambiguous && !times->doubt_line) {
    times->doubt_line = line;
    snprintf(times->doubt, sizeof times->doubt, "%s", text);
  }
  *time = times->local && !date.zoned ? from_local(date.time, times->last)
                                      : date.time;
  return *time >= 0 && *time <= FST_TIME_MAX;
}

int fst_times_read(fst_times *times, const char *text, const char *clock,
                   size_t line, fst_time *time, fst_error *error) {
  char joined[FST_TIME_TEXT_SIZE];
  if (*clock && *text) {
    snprintf(joined, sizeof joined, "%.60s %.60s", text, clock);
    text = joined;
  }
  if (*text &&
      (text == times->last_text || strcmp(text, times->last_text) == 0)) {
    *time = times->last;
    return 1;
  }
  size_t length = strlen(text);
  if (length >= sizeof times->last_text)
    return 0;
  int status = times->started ? 0 : judge_first(times, text, line, error);
  if (status < 0)
    return status;
  if ((times->packed_dates || !parse_number(text, times->unit, time)) &&
      (status = read_date(times, text, line, time, error)) <= 0)
    return status;
  memcpy(times->last_text, text, length + 1);
  times->last = *time;
  return 1;
}

int fst_times_check(const fst_times *times, fst_error *error) {
  if (!times->doubt_line)
    return 0;
  return fst_fail(error, -EINVAL,
                  "line %zu: \"%s\" can be read as several dates; say which "
                  "with --date-order dmy, mdy or ymd",
                  times->doubt_line, times->doubt);
}
