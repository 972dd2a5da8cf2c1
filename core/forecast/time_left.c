#include "core/forecast/time_left.h"

#include "core/base/duration.h"

#include <string.h>

#define SAY(word, ...)                                                         \
  fst_text_append((word).text, sizeof(word).text, __VA_ARGS__)

fst_word fst_rough_duration(double seconds) {
  fst_time time = llround(fmin(seconds * FST_SECOND, FST_TIME_MAX));
  fst_time unit = time < 90 * FST_SECOND ? FST_SECOND
                  : time < FST_HOUR      ? FST_MINUTE
                  : time < 3 * FST_HOUR  ? 10 * FST_MINUTE
                  : time < 5 * FST_DAY   ? FST_HOUR
                                         : FST_DAY;
  return fst_duration_text(fst_time_floor(time + unit / 2, unit));
}

fst_word fst_eta_text(fst_estimate eta) {
  fst_word words = {""};
  fst_word low = fst_rough_duration(fmin(eta.low, eta.expected));
  fst_word high = fst_rough_duration(fmax(eta.high, eta.expected));
  SAY(words, "in about %s", fst_rough_duration(eta.expected).text);
  if (!isnan(eta.low) && !isfinite(eta.high))
    SAY(words, " (%s or later)", low.text);
  else if (strcmp(low.text, high.text) != 0)
    SAY(words, " (%s to %s)", low.text, high.text);
  return words;
}

fst_word fst_pace_text(double rise, double eta, bool percent) {
  bool daily = eta >= fst_seconds(FST_DAY);
  bool hourly = eta >= fst_seconds(FST_HOUR);
  fst_time unit = daily ? FST_DAY : hourly ? FST_HOUR : FST_MINUTE;
  double change = fabs(rise) * fst_seconds(unit);
  double digit = change > 0 ? pow(10, floor(log10(change)) - 1) : 1;
  fst_word amount = fst_number_text(round(change / digit) * digit);
  const char *points = strcmp(amount.text, "1") == 0 ? " point" : " points";
  fst_word words = {""};
  SAY(words, "%s %s%s %s", rise < 0 ? "falling" : "rising", amount.text,
      percent ? points : "",
      daily    ? "a day"
      : hourly ? "an hour"
               : "a minute");
  return words;
}

const char *fst_mount_point(const char *metric, const char *instance) {
  bool root = strncmp(metric, "df/", 3) == 0 && strcmp(instance, "root") == 0;
  return root ? "/" : instance;
}
