#include "sources/csv/times.h"

#include "sources/csv/head.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* The day numbers that spreadsheets give to 1970, 2000 and 2050. */
enum { EXCEL_1970 = 25569, EXCEL_2000 = 36526, EXCEL_2050 = 54789 };

fst_times fst_times_start(const fst_csv_options *options, const char *heading) {
  fst_times times = {.unit = options->time_unit,
                     .order = options->date_order,
                     .local = options->local_time};
  if (!times.unit && (fst_head_is_named(heading, "time ms") ||
                      fst_head_is_named(heading, "time (ms)")))
    times.unit = FST_UNIT_MS;
  return times;
}

void fst_times_rewind(fst_times *times) {
  times->last_text[0] = '\0';
  times->last = 0;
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

static int read_date(fst_times *times, const char *text, size_t line,
                     fst_time *time) {
  fst_date date;
  if (!fst_date_parse(text, times->order, &date))
    return 0;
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
      (status = read_date(times, text, line, time)) <= 0)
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
