#include "core/alert/wording.h"

#include "core/base/array.h"

#include <math.h>
#include <string.h>

#define SAY(notice, ...)                                                       \
  fst_text_append((notice)->message, sizeof(notice)->message, __VA_ARGS__)

/* Without collectd's plugin, and without its type if that says nothing. */
static const char *short_metric(const char *metric) {
  const char *slash = strchr(metric, '/');
  if (!slash || !slash[1] || memchr(metric, ' ', slash - metric))
    return metric;
  return strncmp(slash, "/gauge-", 7) == 0 ? slash + 7 : slash + 1;
}

static void word_risk(fst_notice *notice, const fst_slo_config *slo) {
  const char *verb = fst_slo_config_is_minimum(slo) ? "falls below" : "passes";
  if (!slo->horizon)
    verb = fst_slo_config_is_minimum(slo) ? "is below" : "is above";
  /* A model is never certain, whatever rounding makes of it. */
  if (!isnan(notice->probability))
    SAY(notice, "%.0f%% ", fmin(100 * notice->probability, 99));
  SAY(notice, "risk that %s %s %s", short_metric(slo->metric), verb,
      fst_number_text(notice->limit).text);
  if (slo->horizon)
    SAY(notice, " within %s", fst_duration_text(slo->horizon).text);
}

void fst_word_change(fst_notice *notice, const fst_slo_config *slo,
                     fst_condition before) {
  const char *metric = short_metric(slo->metric);
  fst_word value = fst_number_text(notice->value);
  fst_word limit = fst_number_text(notice->limit);
  SAY(notice, "%s%s%s: ", slo->name, notice->host ? " on " : "",
      notice->host ? notice->host : "");
  if (notice->condition == FST_FAILURE && isnan(notice->value)) {
    SAY(notice, "missed, %s is not being reported", metric);
  } else if (notice->condition == FST_FAILURE) {
    SAY(notice, "missed, %s is %s, %s its limit of %s", metric, value.text,
        fst_slo_config_is_minimum(slo) ? "below" : "above", limit.text);
  } else if (notice->condition == FST_WARNING) {
    if (before == FST_FAILURE)
      SAY(notice, "met again, but still ");
    word_risk(notice, slo);
  } else {
    SAY(notice, "%s",
        before == FST_FAILURE ? "met again" : "the risk has passed");
    if (!isnan(notice->value))
      SAY(notice, ", %s is %s (limit %s)", metric, value.text, limit.text);
  }
}

void fst_word_crowd(fst_notice *notice, const fst_slo_config *slo,
                    const fst_crowd *crowd) {
  SAY(notice, "%s: ", slo->name);
  if (!crowd->failing && !crowd->warned) {
    SAY(notice, "the hosts that were reported together have recovered");
    return;
  }
  if (crowd->failing)
    SAY(notice, "missed on %zu host%s%s", crowd->failing,
        crowd->failing > 1 ? "s" : "", crowd->warned ? " and " : "");
  if (crowd->warned)
    SAY(notice, "at risk on %zu host%s", crowd->warned,
        crowd->warned > 1 ? "s" : "");
  SAY(notice, " (%s", short_metric(slo->metric));
  for (size_t i = 0; i < FST_COUNT(crowd->examples) && crowd->examples[i]; i++)
    SAY(notice, "%s%.40s", i ? ", " : " of ", crowd->examples[i]);
  bool more = crowd->failing + crowd->warned > FST_COUNT(crowd->examples);
  SAY(notice, "%s)", more ? ", ..." : "");
  fst_text_clean(notice->message);
}

void fst_word_context(fst_notice *notice) {
  enum { CAUSES_NAMED = 2 };
  char state[48] = "";
  if (notice->state > 0)
    fst_text_append(state, sizeof state, "; fleet in state %d", notice->state);
  else if (notice->state == 0)
    fst_text_append(state, sizeof state, "; fleet in no known state");
  size_t causes = notice->diagnosis ? notice->diagnosis->cause_count : 0;
  for (size_t i = 0; i < FST_MIN(causes, CAUSES_NAMED); i++) {
    char words[FST_MESSAGE_SIZE] = "";
    fst_cause_append(&notice->diagnosis->causes[i], words, sizeof words);
    if (strlen(notice->message) + strlen(words) + strlen(state) + 2 <
        sizeof notice->message)
      SAY(notice, "%s%s", i ? ", " : "; ", words);
  }
  if (strlen(notice->message) + strlen(state) < sizeof notice->message)
    SAY(notice, "%s", state);
}

const char *fst_condition_name(fst_condition condition) {
  static const char *const names[] = {"OKAY", "WARNING", "FAILURE"};
  return names[condition];
}
