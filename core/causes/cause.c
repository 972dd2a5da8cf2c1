#include "core/causes/cause.h"

#include "core/base/array.h"
#include "core/base/text.h"
#include "core/frame/metric_name.h"

fst_cause fst_cause_of(const fst_ranked *ranked, const char *host,
                       const char *metric, const char *instance) {
  fst_cause cause = {.score = ranked->verdict.score,
                     .usual = ranked->verdict.usual,
                     .now = ranked->verdict.now,
                     .host_silent = ranked->host_silent,
                     .alike = ranked->alike,
                     .echo = ranked->echo_of >= 0,
                     .echo_of = FST_MAX(ranked->echo_of, 0)};
  fst_text_append(cause.host, sizeof cause.host, "%s", host);
  fst_text_append(cause.metric, sizeof cause.metric, "%s", metric);
  fst_text_append(cause.instance, sizeof cause.instance, "%s", instance);
  return cause;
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
    fst_text_append(buffer, size, "%s ", fst_metric_short(cause->metric));
  fst_cause_append_change(cause, buffer, size);
  if (cause->alike)
    fst_text_append(buffer, size, " (and %zu more host%s)", cause->alike,
                    cause->alike > 1 ? "s" : "");
}

void fst_cause_describe(const fst_cause *cause, fst_json *json) {
  char words[FST_CAUSE_TEXT_SIZE] = "";
  fst_cause_append(cause, words, sizeof words);
  fst_json_string(json, "host", cause->host);
  fst_json_string(json, "metric", cause->metric);
  fst_json_string(json, "instance", cause->instance);
  fst_json_rounded(json, "score", cause->score, 4);
  fst_json_rounded(json, "usual", cause->usual, 6);
  fst_json_rounded(json, "now", cause->now, 6);
  fst_json_number(json, "echo_of", cause->echo ? (double)cause->echo_of : NAN);
  fst_json_string(json, "text", words);
}
