#include "core/causes/cause.h"

#include "core/base/text.h"

#include <string.h>

fst_cause fst_cause_of(const fst_ranked *finding, const char *host,
                       const char *metric, const char *instance) {
  fst_cause cause = {.score = finding->verdict.score,
                     .usual = finding->verdict.usual,
                     .now = finding->verdict.now,
                     .host_silent = finding->host_silent,
                     .alike = finding->alike};
  fst_text_append(cause.host, sizeof cause.host, "%s", host);
  fst_text_append(cause.metric, sizeof cause.metric, "%s", metric);
  fst_text_append(cause.instance, sizeof cause.instance, "%s", instance);
  return cause;
}

/* Leaves out a plugin that the type repeats, or that only carries a gauge:
 * "disk/disk_ops" is "disk_ops", and "statsd/gauge-queue" is "queue". Other
 * plugins stay, as "percent-used" could be of memory or of swap. */
static const char *short_name(const char *metric) {
  static const char gauge[] = "/gauge-";
  const char *rest = metric + strcspn(metric, "/-");
  if (*rest != '/' || rest == metric)
    return metric;
  if (!strncmp(rest, gauge, strlen(gauge)) && rest[strlen(gauge)])
    return rest + strlen(gauge);
  return strncmp(metric, rest + 1, rest - metric) != 0 ? metric : rest + 1;
}

void fst_cause_append_change(const fst_cause *cause, char *buffer,
                             size_t size) {
  double ratio = cause->usual > 0 ? cause->now / cause->usual : NAN;
  if (isnan(cause->now))
    fst_text_append(buffer, size, "silent");
  else if (ratio >= 1.5 && ratio < 1000)
    fst_text_append(buffer, size, "%.*fx usual", ratio < 9.95 ? 1 : 0, ratio);
  else
    fst_text_append(buffer, size, "%s from %s to %s",
                    cause->now > cause->usual ? "up" : "down",
                    fst_number_text(cause->usual).text,
                    fst_number_text(cause->now).text);
}

void fst_cause_append(const fst_cause *cause, char *buffer, size_t size) {
  fst_text_append(buffer, size, "%s ", cause->host);
  if (*cause->instance)
    fst_text_append(buffer, size, "%s ", cause->instance);
  if (!cause->host_silent)
    fst_text_append(buffer, size, "%s ", short_name(cause->metric));
  fst_cause_append_change(cause, buffer, size);
  if (cause->alike)
    fst_text_append(buffer, size, " (and %zu more host%s)", cause->alike,
                    cause->alike > 1 ? "s" : "");
}
