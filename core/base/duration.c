#include "core/base/duration.h"

#include "core/base/array.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const struct {
  char letter;
  fst_time length;
} units[] = {{'w', FST_WEEK},
             {'d', FST_DAY},
             {'h', FST_HOUR},
             {'m', FST_MINUTE},
             {'s', FST_SECOND}};

static fst_time unit_length(char letter) {
  for (size_t i = 0; i < FST_COUNT(units); i++)
    if (units[i].letter == letter)
      return units[i].length;
  return 0;
}

bool fst_duration_parse(const char *text, fst_time *duration) {
  double total = 0;
  const char *at = text;
  do {
    if (!isdigit((unsigned char)*at) && *at != '.')
      return false;
    char *end;
    double count = strtod(at, &end);
    bool bare = at == text && !*end;
    fst_time unit = bare ? FST_SECOND : unit_length(*end);
    if (end == at || !unit)
      return false;
    total += count * unit;
    at = bare ? end : end + 1;
  } while (*at);
  if (!(total <= 36500.0 * FST_DAY))
    return false;
  *duration = llround(total);
  return true;
}

fst_word fst_duration_text(fst_time duration) {
  fst_word word = {""};
  if (duration < FST_MINUTE) {
    snprintf(word.text, sizeof word.text, "%gs", fst_seconds(duration));
    return word;
  }
  size_t major = 1; /* "14d" reads better than "2w" */
  while (duration < units[major].length)
    major++;
  fst_text_append(word.text, sizeof word.text, "%" PRId64 "%c",
                  duration / units[major].length, units[major].letter);
  fst_time minor = duration % units[major].length / units[major + 1].length;
  if (minor)
    fst_text_append(word.text, sizeof word.text, "%" PRId64 "%c", minor,
                    units[major + 1].letter);
  return word;
}

fst_word fst_time_text(fst_time time) {
  fst_word word = {"unknown"};
  time_t seconds = time / FST_SECOND;
  struct tm parts;
  if (gmtime_r(&seconds, &parts))
    strftime(word.text, sizeof word.text, "%Y-%m-%d %H:%M:%S UTC", &parts);
  return word;
}

fst_word fst_epoch_text(fst_time time) {
  fst_word word;
  snprintf(word.text, sizeof word.text, "%.*f", time % FST_SECOND ? 3 : 0,
           fst_seconds(time));
  return word;
}
