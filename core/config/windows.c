#include "core/config/windows.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { EVERY_DAY = 0x7f };

/* The readers move `*at` past what they accept. They do not use strptime,
 * whose names of days depend on the daemon's locale. */
static bool take(const char **at, const char *word) {
  const char *start = *at + strspn(*at, " ");
  if (strncasecmp(start, word, strlen(word)) != 0)
    return false;
  *at = start + strlen(word);
  return true;
}

static bool take_number(const char **at, int least, int most, int *number) {
  *at += strspn(*at, " ");
  size_t digits = strspn(*at, "0123456789");
  if (digits < 1 || digits > 4)
    return false;
  *number = (int)strtol(*at, NULL, 10);
  *at += digits;
  return *number >= least && *number <= most;
}

static bool take_clock(const char **at, fst_time *since_midnight) {
  int hour, minute, second = 0;
  if (!take_number(at, 0, 24, &hour) || !take(at, ":") ||
      !take_number(at, 0, 59, &minute) ||
      (take(at, ":") && !take_number(at, 0, 59, &second)))
    return false;
  *since_midnight = hour * FST_HOUR + minute * FST_MINUTE + second * FST_SECOND;
  return *since_midnight <= FST_DAY;
}

static int take_day(const char **at) {
  static const char *const names[7][2] = {
      {"Sun", "day"},   {"Mon", "day"}, {"Tue", "sday"}, {"Wed", "nesday"},
      {"Thu", "rsday"}, {"Fri", "day"}, {"Sat", "urday"}};
  for (int day = 0; day < 7; day++)
    if (take(at, names[day][0])) {
      take(at, names[day][1]);
      return day;
    }
  return -1;
}

static unsigned take_days(const char **at) {
  unsigned days = 0;
  for (int day = take_day(at); day >= 0; day = take_day(at)) {
    int last = take(at, "-") ? take_day(at) : day;
    if (last < 0)
      return 0;
    for (days |= 1U << last; day != last; day = (day + 1) % 7)
      days |= 1U << day;
    take(at, ",");
  }
  return days ? days : EVERY_DAY;
}

static bool take_repeating(const char **at, fst_window *window) {
  fst_time end;
  window->days = take_days(at);
  if (!window->days || !take_clock(at, &window->start) || !take(at, "-") ||
      !take_clock(at, &end))
    return false;
  window->length = end - window->start + (end < window->start ? FST_DAY : 0);
  return true;
}

/* Gives the time as if the clock on the wall showed UTC. */
static bool take_date(const char **at, fst_time *time) {
  int year, month, day;
  fst_time clock;
  if (!take_number(at, 1970, 2200, &year) || !take(at, "-") ||
      !take_number(at, 1, 12, &month) || !take(at, "-") ||
      !take_number(at, 1, 31, &day))
    return false;
  take(at, "T");
  struct tm date = {
      .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
  fst_time midnight = timegm(&date) * FST_SECOND;
  if (date.tm_mday != day || !take_clock(at, &clock))
    return false;
  *time = midnight + clock;
  return true;
}

static bool take_dated(const char **at, fst_window *window) {
  fst_time end;
  if (!take_date(at, &window->start))
    return false;
  window->utc = take(at, "Z") || take(at, "UTC");
  if (!take(at, "to") && !take(at, "-") && !take(at, "/"))
    return false;
  const char *second = *at;
  if (!take_date(at, &end)) {
    *at = second;
    if (!take_clock(at, &end))
      return false;
    end += fst_time_floor(window->start, FST_DAY);
    end += end < window->start ? FST_DAY : 0;
  }
  window->length = end - window->start;
  return true;
}

int fst_windows_add(fst_windows *windows, const char *text, fst_error *error) {
  fst_window window = {0};
  const char *at = text + strspn(text, " ");
  bool dated = strspn(at, "0123456789") == 4;
  bool valid = dated ? take_dated(&at, &window) : take_repeating(&at, &window);
  window.utc |= take(&at, "UTC") || take(&at, "Z");
  if (!valid || window.length <= 0 || at[strspn(at, " ")])
    return fst_fail(error, -EINVAL,
                    "\"%s\" is not a window such as \"Sun 02:00-04:00 UTC\" or "
                    "\"2026-05-01 22:00 to 2026-05-02 06:00\"; without UTC it "
                    "is in local time",
                    text);
  if (FST_RESERVE(windows->items, windows->capacity, windows->count + 1) < 0)
    return fst_fail_memory(error);
  window.text = strdup(text);
  if (!window.text)
    return fst_fail_memory(error);
  windows->items[windows->count++] = window;
  return 0;
}

void fst_windows_release(fst_windows *windows) {
  for (size_t i = 0; i < windows->count; i++)
    free(windows->items[i].text);
  free(windows->items);
  *windows = (fst_windows){0};
}

static bool covers(const fst_window *window, fst_time time) {
  time_t seconds = time / FST_SECOND;
  struct tm local;
  if (!window->utc && localtime_r(&seconds, &local))
    time += local.tm_gmtoff * FST_SECOND;
  fst_time since_start = time - window->start;
  if (!window->days)
    return since_start >= 0 && since_start < window->length;
  since_start += FST_WEEK + 4 * FST_DAY; /* the epoch was a Thursday */
  return window->days >> (since_start / FST_DAY % 7) & 1 &&
         since_start % FST_DAY < window->length;
}

bool fst_windows_cover(const fst_windows *windows, fst_time time) {
  for (size_t i = 0; i < windows->count; i++)
    if (covers(&windows->items[i], time))
      return true;
  return false;
}
