#include "core/base/timestamp.h"

#include "core/base/array.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define MILLISECOND_NS INT64_C(1000000)

/* Not <ctype.h>: the daemon that we live in may have set a locale. */
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }

typedef struct {
  int64_t value;
  int digits;
} integer;

static integer take_integer(const char **at, int most_digits) {
  integer number = {0};
  for (; number.digits < most_digits && is_digit(**at); number.digits++)
    number.value = number.value * 10 + (*(*at)++ - '0');
  return number;
}

static long double take_fraction(const char **at) {
  if ((**at != '.' && **at != ',') || !is_digit((*at)[1]))
    return 0;
  ++*at;
  integer fraction = take_integer(at, 18);
  *at += strspn(*at, "0123456789");
  long double scale = 1;
  while (fraction.digits-- > 0)
    scale *= 10;
  return fraction.value / scale;
}

bool fst_epoch_parse(const char *text, int64_t unit_ns, fst_time *time) {
  const char *at = text;
  integer whole = take_integer(&at, 18);
  if (!whole.digits)
    return false;
  long double number = whole.value;
  for (; is_digit(*at) && number < 1e30L; at++)
    number = number * 10 + (*at - '0');
  number += take_fraction(&at);
  if (*at == 'e' || *at == 'E') {
    at += 1 + (at[1] == '+');
    integer exponent = take_integer(&at, 2);
    if (!exponent.digits)
      return false;
    while (exponent.value-- > 0)
      number *= 10;
  }
  if (!unit_ns)
    unit_ns = number < 1e11L   ? 1000 * MILLISECOND_NS
              : number < 1e14L ? MILLISECOND_NS
              : number < 1e17L ? 1000
                               : 1;
  long double milliseconds = number * unit_ns / MILLISECOND_NS + 0.5L;
  if (*at || milliseconds > FST_TIME_MAX)
    return false;
  *time = milliseconds;
  return true;
}

/* What a date's text holds, before its numbers are given their roles. */
typedef struct {
  integer numbers[3];
  size_t count;
  int named_month; /* 1 to 12, or 0 */
  char mark;       /* after the first number */
  bool has_clock;
  fst_time clock;
  bool zoned;
  fst_time offset;
} parts;

static bool set_clock(parts *found, int64_t hour, int64_t minute,
                      int64_t second, const char **at) {
  if (found->has_clock || minute > 59 || second > 60 ||
      hour > (minute || second ? 23 : 24))
    return false;
  found->has_clock = true;
  found->clock = hour * FST_HOUR + minute * FST_MINUTE + second * FST_SECOND +
                 (fst_time)(take_fraction(at) * FST_SECOND + 0.5L);
  return true;
}

/* What follows the hour in 14:05, 14:05:00 or 14.05.00. */
static bool take_clock(const char **at, integer hour, parts *found) {
  char separator = *(*at)++;
  integer minute = take_integer(at, 2);
  integer second = {0};
  if (**at == separator && is_digit((*at)[1])) {
    ++*at;
    second = take_integer(at, 2);
  } else if (**at == '.' || (**at == ',' && is_digit((*at)[1]))) {
    return false;
  }
  return hour.digits <= 2 && minute.digits && !is_digit(**at) &&
         set_clock(found, hour.value, minute.value, second.value, at);
}

/* 14, 1405 or 140500. */
static bool take_packed_clock(const char **at, parts *found) {
  integer hour = take_integer(at, 2);
  if (**at == ':' || **at == '.')
    return take_clock(at, hour, found);
  integer minute = take_integer(at, 2);
  integer second = take_integer(at, 2);
  return minute.digits != 1 && second.digits != 1 && !is_digit(**at) &&
         set_clock(found, hour.value, minute.value, second.value, at);
}

static bool take_number(const char **at, parts *found) {
  if (found->count + (found->named_month > 0) == 3)
    return take_packed_clock(at, found);
  integer number = take_integer(at, 8);
  if (number.digits == 8 && !found->count) {
    found->numbers[0] = (integer){number.value / 10000, 4};
    found->numbers[1] = (integer){number.value / 100 % 100, 2};
    found->numbers[2] = (integer){number.value % 100, 2};
    found->count = 3;
    return !found->named_month;
  }
  if (**at == ':' && number.digits <= 2)
    return take_clock(at, number, found);
  if (!found->count)
    found->mark = **at;
  found->numbers[found->count++] = number;
  return number.digits <= 2 || number.digits == 4;
}

static bool take_offset(const char **at, parts *found) {
  int sign = *(*at)++ == '-' ? -1 : 1;
  integer hours = take_integer(at, 2);
  *at += **at == ':';
  integer minutes = take_integer(at, 2);
  if (found->offset || !hours.digits || hours.value > 14 ||
      minutes.digits == 1 || minutes.value > 59)
    return false;
  found->zoned = true;
  found->offset = sign * (hours.value * FST_HOUR + minutes.value * FST_MINUTE);
  return true;
}

typedef struct {
  const char *text;
  size_t length;
} word;

static bool word_is(word seen, const char *name) {
  return seen.length == strlen(name) &&
         strncasecmp(seen.text, name, seen.length) == 0;
}

/* The position, from 1, of the name that `seen` is or shortens; else 0. */
static int find_name(word seen, const char *const *names, size_t count) {
  for (size_t i = 0; i < count && seen.length >= 3; i++)
    if (strncasecmp(seen.text, names[i], seen.length) == 0)
      return (int)i + 1;
  return 0;
}

static bool take_zone(word seen, parts *found) {
  /* CST, IST and BST are missing because each names several zones. */
  static const struct {
    const char *name;
    int hours;
  } zones[] = {{"z", 0},     {"utc", 0},  {"gmt", 0},  {"ut", 0},   {"wet", 0},
               {"west", 1},  {"cet", 1},  {"cest", 2}, {"eet", 2},  {"eest", 3},
               {"msk", 3},   {"jst", 9},  {"kst", 9},  {"est", -5}, {"edt", -4},
               {"cdt", -5},  {"mst", -7}, {"mdt", -6}, {"pst", -8}, {"pdt", -7},
               {"aest", 10}, {"aedt", 11}};
  for (size_t i = 0; i < FST_COUNT(zones); i++)
    if (word_is(seen, zones[i].name)) {
      if (!found->zoned)
        found->offset = zones[i].hours * FST_HOUR;
      found->zoned = true;
      return true;
    }
  /* In "-0600 CST" the number has said it all. */
  return found->zoned && seen.length >= 3 && seen.length <= 4;
}

static bool take_word(const char **at, parts *found) {
  static const char *const months[] = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  static const char *const weekdays[] = {"monday",   "tuesday", "wednesday",
                                         "thursday", "friday",  "saturday",
                                         "sunday"};
  static const char *const fillers[] = {"t", "at", "st", "nd", "rd", "th"};
  word seen = {*at, 0};
  for (; is_letter(**at); ++*at)
    seen.length++;
  for (size_t i = 0; i < FST_COUNT(fillers); i++)
    if (word_is(seen, fillers[i]))
      return true;
  if (word_is(seen, "am") || word_is(seen, "pm")) {
    if (found->clock < FST_HOUR || found->clock >= 13 * FST_HOUR)
      return false;
    found->clock %= 12 * FST_HOUR;
    found->clock += word_is(seen, "pm") ? 12 * FST_HOUR : 0;
    return true;
  }
  int month = find_name(seen, months, FST_COUNT(months));
  if (month && !found->named_month && found->count < 3) {
    found->named_month = month;
    return true;
  }
  return find_name(seen, weekdays, FST_COUNT(weekdays)) ||
         take_zone(seen, found);
}

static bool take_parts(const char *at, parts *found) {
  bool valid = true;
  while (valid && *at) {
    if (is_digit(*at))
      valid = take_number(&at, found);
    else if (is_letter(*at))
      valid = take_word(&at, found);
    else if (found->has_clock && (*at == '+' || *at == '-'))
      valid = take_offset(&at, found);
    else if (strncmp(at, "\xe2\x80\xaf", 3) == 0) /* narrow no-break space */
      at += 3;
    else if (strncmp(at, "\xc2\xa0", 2) == 0) /* no-break space */
      at += 2;
    else
      valid = strchr(" -/.,:_", *at++);
  }
  return valid && found->count + (found->named_month > 0) == 3;
}

/* Days since 1970, or -1 if there is no such day. */
static int64_t day_number(integer written_year, int64_t month, int64_t day) {
  int64_t year = written_year.value;
  if (written_year.digits == 2)
    year += year < 70 ? 2000 : 1900;
  struct tm date = {.tm_year = (int)year - 1900,
                    .tm_mon = (int)month - 1,
                    .tm_mday = (int)day};
  time_t seconds = timegm(&date);
  bool exists = year >= 1970 && date.tm_mon + 1 == month && date.tm_mday == day;
  return exists ? seconds * FST_SECOND / FST_DAY : -1;
}

static int64_t assign_roles(const parts *found, fst_date_order order,
                            fst_date *date) {
  const integer *n = found->numbers;
  bool year_first = n[0].digits == 4 || order == FST_YEAR_FIRST;
  if (found->named_month)
    return day_number(n[!year_first], found->named_month, n[year_first].value);
  if (year_first)
    return day_number(n[0], n[1].value, n[2].value);
  int64_t day_first = day_number(n[2], n[1].value, n[0].value);
  int64_t month_first = day_number(n[2], n[0].value, n[1].value);
  if (order != FST_ORDER_UNKNOWN)
    return order == FST_DAY_FIRST ? day_first : month_first;
  if (found->mark == '-' && n[2].digits == 2 && day_first >= 0 &&
      day_number(n[0], n[1].value, n[2].value) >= 0) {
    date->ambiguous = true;
    return day_first;
  }
  if (day_first < 0) {
    date->order = FST_MONTH_FIRST;
    return month_first;
  }
  if (month_first < 0)
    date->order = FST_DAY_FIRST;
  /* Those who write 01.02.2026 put the day first. */
  date->ambiguous =
      month_first >= 0 && month_first != day_first && found->mark != '.';
  return day_first;
}

bool fst_date_parse(const char *text, fst_date_order order, fst_date *date) {
  parts found = {0};
  if (!take_parts(text, &found))
    return false;
  fst_date parsed = {.zoned = found.zoned};
  int64_t day = assign_roles(&found, order, &parsed);
  parsed.time = day * FST_DAY + found.clock - found.offset;
  if (day < 0 || parsed.time < 0 || parsed.time > FST_TIME_MAX)
    return false;
  *date = parsed;
  return true;
}

bool fst_date_parse_in(const char *text, int year, fst_date_order order,
                       fst_date *date) {
  char whole[128];
  if (order == FST_YEAR_FIRST)
    order = FST_MONTH_FIRST;
  return snprintf(whole, sizeof whole, "%s %04d", text, year) <
             (int)sizeof whole &&
         fst_date_parse(whole, order, date);
}

bool fst_date_lacks_year(const char *text) {
  fst_date date;
  return strchr(text, ':') && !fst_date_parse(text, FST_ORDER_UNKNOWN, &date) &&
         fst_date_parse_in(text, 2000, FST_ORDER_UNKNOWN, &date);
}

bool fst_time_parse(const char *text, fst_time *time) {
  if (fst_epoch_parse(text, 0, time))
    return true;
  fst_date date;
  if (!fst_date_parse(text, FST_ORDER_UNKNOWN, &date) || date.ambiguous)
    return false;
  *time = date.time;
  return true;
}
