#include "sources/io/number.h"

#include "core/base/array.h"
#include "core/base/duration.h"

#include <float.h>
#include <fnmatch.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST = 400, MOST_EXPONENT = 9999 };

static bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }

/* Without a point, strtod cannot be misled by the locale. */
static double convert_slowly(const char *digits, const char *end,
                             int exponent) {
  char text[LONGEST + 16];
  size_t length = 0;
  for (; digits < end; digits++)
    if (is_digit(*digits))
      text[length++] = *digits;
  snprintf(text + length, sizeof text - length, "e%d", exponent);
  return strtod(text, NULL);
}

/* Clinger's shortcut: one operation on two exact numbers rounds correctly.
 * With 64 bits it serves 19 digits, but for results halfway between doubles. */
static bool convert_quickly(uint64_t whole, int exponent, double *value) {
  static const double powers[] = {
      1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
      1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  if (abs(exponent) >= (int)FST_COUNT(powers))
    return false;
  double power = powers[abs(exponent)];
  if (whole <= UINT64_C(1) << DBL_MANT_DIG) {
    double exact = (double)(int64_t)whole;
    *value = exponent > 0 ? exact * power : exact / power;
    return true;
  }
  long double wide =
      exponent > 0 ? (long double)whole * power : (long double)whole / power;
  *value = (double)wide;
  long double mirrored = wide + (wide - *value);
  return LDBL_MANT_DIG >= 64 &&
         (wide == *value || mirrored != (double)mirrored);
}

static const char *scan_exponent(const char *at, int *exponent) {
  const char *digit = at + 1 + (at[1] == '-' || at[1] == '+');
  if (!is_digit(*digit))
    return at;
  int size = 0;
  for (; is_digit(*digit); digit++)
    size = FST_MIN(size * 10 + (*digit - '0'), MOST_EXPONENT);
  *exponent += at[1] == '-' ? -size : size;
  return digit;
}

/* Appends them to `whole`, and returns their end. */
static inline const char *scan_digits(const char *at, uint64_t *whole) {
  for (uint64_t digit; (digit = (uint64_t)(unsigned char)*at - '0') < 10; at++)
    *whole = *whole * 10 + digit;
  return at;
}

const char *fst_number_scan(const char *text, char decimal, double *value) {
  const char *start = text + (*text == '-' || *text == '+');
  const char *at = start;
  uint64_t whole = 0;
  at = scan_digits(at, &whole);
  ptrdiff_t digits = at - start;
  ptrdiff_t decimals = 0;
  if (*at == decimal) {
    const char *fraction = ++at;
    at = scan_digits(at, &whole);
    decimals = at - fraction;
    digits += decimals;
  }
  if (digits == 0 || digits > LONGEST)
    return NULL;
  int exponent = (int)-decimals;
  const char *end = (*at | 32) == 'e' ? scan_exponent(at, &exponent) : at;
  double size;
  if (digits > 19 || !convert_quickly(whole, exponent, &size))
    size = convert_slowly(start, at, exponent);
  *value = *text == '-' ? -size : size;
  return end;
}

static size_t prefix_length(const char *text, const char *const *prefixes) {
  for (; *prefixes; prefixes++)
    if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
      return strlen(*prefixes);
  return 0;
}

/* Spaces, also the no-break ones of UTF-8 and of Windows-1252. */
static size_t space_length(const char *text) {
  static const char *const spaces[] = {" ", "\xc2\xa0", "\xe2\x80\xaf", "\xa0",
                                       NULL};
  return prefix_length(text, spaces);
}

static size_t group_mark_length(const char *text, char decimal) {
  const char *const marks[] = {decimal == '.' ? "," : ".", "'", "\xe2\x80\x99",
                               NULL};
  return space_length(text) + prefix_length(text, marks);
}

/* Copies the digits before the point, without the marks between thousands. */
static const char *ungroup(const char *at, char decimal, char *to) {
  size_t run = strspn(at, "0123456789");
  bool may_group = run >= 1 && run <= 3 && *at != '0';
  for (;;) {
    to = mempcpy(to, at, run);
    at += run;
    size_t mark = may_group ? group_mark_length(at, decimal) : 0;
    run = strspn(at + mark, "0123456789");
    if (!mark || run != 3)
      return at;
    at += mark;
  }
}

static bool is_among(const char *text, const char *const *words) {
  for (; *words; words++)
    if (strcasecmp(text, *words) == 0)
      return true;
  return false;
}

/* Takes a number to seconds, bytes or plain counts. */
typedef struct {
  const char *text;
  int exponent;
  double factor;
} scale;

/* "m" is missing: it may be minutes or thousandths. */
static const scale *find_scale(const char *unit) {
  static const scale times[] = {
      {"ns", -9, 1},        {"us", -6, 1},     {"\xc2\xb5s", -6, 1},
      {"\xce\xbcs", -6, 1}, {"\xb5s", -6, 1},  {"ms", -3, 1},
      {"msec", -3, 1},      {"s", 0, 1},       {"sec", 0, 1},
      {"second", 0, 1},     {"min", 0, 60},    {"minute", 0, 60},
      {"h", 0, 3600},       {"hr", 0, 3600},   {"hour", 0, 3600},
      {"d", 0, 86400},      {"day", 0, 86400}, {"week", 0, 604800},
      {"year", 0, 31536000}};
  static const scale prefixes[] = {
      {"", 0, 1},        {"k", 3, 1},       {"K", 3, 1},
      {"M", 6, 1},       {"G", 9, 1},       {"T", 12, 1},
      {"P", 15, 1},      {"Mil", 6, 1},     {"Bil", 9, 1},
      {"Tri", 12, 1},    {"Ki", 0, 0x1p10}, {"Mi", 0, 0x1p20},
      {"Gi", 0, 0x1p30}, {"Ti", 0, 0x1p40}, {"Pi", 0, 0x1p50}};
  static const char *const plain[] = {
      "",    "%",   "b",         "bit",       "bits", "byte", "bytes",
      "bps", "hz",  "w",         "wh",        "ops",  "iops", "rps",
      "pps", "rpm", "\302\260C", "\302\260F", NULL};
  for (const scale *time = times; time < times + FST_COUNT(times); time++) {
    size_t length = strlen(time->text);
    if (strncmp(unit, time->text, length) == 0 &&
        !unit[length + (length > 2 && unit[length] == 's')])
      return time;
  }
  /* The longest prefix that leaves a unit. Whatever comes per second is one. */
  for (const scale *prefix = prefixes + FST_COUNT(prefixes);
       prefix-- > prefixes;) {
    const char *rest = unit + strlen(prefix->text);
    if (strncmp(unit, prefix->text, rest - unit) != 0)
      continue;
    bool spaced = *rest == ' ';
    const char *slash = strrchr(rest, '/');
    char word[8] = "";
    if (slash && (!strcmp(slash, "/s") || !strcmp(slash, "/sec"))) {
      if (spaced || rest == unit)
        return prefix;
      snprintf(word, sizeof word, "%.*s", (int)(slash - rest), rest);
    }
    if (is_among(slash && *word ? word : rest + spaced, plain))
      return prefix;
  }
  return NULL;
}

static bool parse_dressed(const char *text, char decimal, double *value) {
  static const char *const minus_signs[] = {"-", "\xe2\x88\x92", "\xe2\x80\x93",
                                            NULL};
  char plain[LONGEST + 8] = "+";
  if (strlen(text) >= LONGEST)
    return false;
  size_t sign = prefix_length(text, minus_signs);
  if (sign)
    plain[0] = '-';
  const char *rest = ungroup(text + sign + (*text == '+'), decimal, plain + 1);
  memcpy(plain + strlen(plain), rest, strlen(rest) + 1);
  const char *end = fst_number_scan(plain, decimal, value);
  if (!end)
    return false;
  const scale *by =
      *end ? find_scale(end + space_length(end)) : &(scale){"", 0, 1};
  if (!by)
    return false;
  /* By its digits, so that 1.54 K is exactly 1540. */
  if (by->exponent && !memchr(plain, 'e', end - plain) &&
      !memchr(plain, 'E', end - plain)) {
    snprintf(plain + (end - plain), sizeof "e-99", "e%d", by->exponent % 100);
    fst_number_scan(plain, decimal, value);
  } else {
    *value *= by->factor * pow(10, by->exponent);
  }
  return true;
}

fst_cell_kind fst_cell_parse(const char *text, char decimal, double *value) {
  static const char *const unknowns[] = {
      "",      "nan",  "-nan",     "na",        "n/a",          "#n/a",
      "<na>",  "null", "none",     "nil",       "undefined",    "u",
      "\\n",   "-",    "--",       "?",         "\xe2\x80\x94", "inf",
      "+inf",  "-inf", "infinity", "-infinity", "#div/0!",      "#value!",
      "#num!", NULL};
  static const char *const truths[] = {"true", "false", NULL};
  if (parse_dressed(text, decimal, value))
    return FST_CELL_NUMBER;
  fst_time span; /* such as 1m30s */
  if (is_digit(*text) && fnmatch("*[dhm][0-9]*[hms]", text, 0) == 0 &&
      fst_duration_parse(text, &span)) {
    *value = fst_seconds(span);
    return FST_CELL_NUMBER;
  }
  if (is_among(text, truths)) {
    *value = (*text | 32) == 't';
    return FST_CELL_NUMBER;
  }
  *value = NAN;
  return is_among(text, unknowns) ? FST_CELL_UNKNOWN : FST_CELL_TEXT;
}

bool fst_cell_has_unit(const char *text) {
  return *text && strchr("smBbitnhdcry", strchr(text, '\0')[-1]);
}
