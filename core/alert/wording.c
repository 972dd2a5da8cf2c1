#include "core/alert/wording.h"

#include "core/base/array.h"
#include "core/forecast/time_left.h"
#include "core/frame/metric_name.h"

#include <string.h>

#define ADD(text, ...) fst_text_append(text, FST_MESSAGE_SIZE, __VA_ARGS__)
#define SAY(notice, ...) ADD((notice)->message, __VA_ARGS__)

static const char *short_name(const fst_slo_config *slo) {
  if (fst_slo_config_is_ratio(slo))
    return slo->good.count && !fst_alerts_by_burn(slo) ? "the good share"
                                                       : "the error ratio";
  /* A regex is no name. */
  if (slo->metrics.count && slo->metrics.items[0].regex)
    return "its value";
  /* The SLO's name stands for the plugin, but a percentage needs its own. */
  const char *name = fst_metric_short(slo->metric);
  const char *type = strchr(name, '/');
  bool plain =
      type && type[1] && !strchr(name, ' ') && !strstr(type, "percent");
  return plain ? type + 1 : name;
}

/* What the SLO is about, in a few words. */
static fst_quantity quantity(const fst_slo_config *slo) {
  fst_quantity words = {""};
  fst_text_append(words.text, sizeof words.text, "%s%s",
                  slo->statistic.is_count                ? "the count of "
                  : slo->statistic.is_sum && slo->metric ? "the sum of "
                                                         : "",
                  short_name(slo));
  return words;
}

static bool is_percent(const fst_slo_config *slo) {
  return slo->metric && strstr(slo->metric, "percent");
}

/* A ratio is set as a fraction, but read as a percentage. */
static fst_word amount(const fst_slo_config *slo, double value) {
  if (!fst_slo_config_is_ratio(slo))
    return fst_number_text(value);
  fst_word word = {""};
  double percent = 100 * value;
  fst_text_append(word.text, sizeof word.text, "%.*g%%", percent > 90 ? 5 : 3,
                  percent);
  return word;
}

static const char *crossing(const fst_slo_config *slo) {
  return fst_slo_config_is_minimum(slo) ? "falls below" : "passes";
}

static void word_eta(char *text, const fst_slo_config *slo,
                     const fst_outlook *outlook) {
  ADD(text, "%s", fst_eta_text(outlook->eta).text);
  bool ratio = fst_slo_config_is_ratio(slo);
  if (fabs(outlook->rise) > 0 && !fst_alerts_by_burn(slo))
    ADD(text, ", %s",
        fst_pace_text(outlook->rise * (ratio ? 100 : 1), outlook->eta.expected,
                      ratio || is_percent(slo))
            .text);
}

static const char *instance_of(const fst_slo_config *slo,
                               const fst_outlook *outlook) {
  return outlook->instance && slo->metric
             ? fst_mount_point(slo->metric, outlook->instance)
             : "";
}

void fst_word_time_left(char *text, const fst_slo_config *slo,
                        const fst_outlook *outlook) {
  if (!(outlook->eta.expected > 0))
    return;
  const char *instance = instance_of(slo, outlook);
  fst_quantity name = quantity(slo);
  if (outlook->host)
    ADD(text, "%s ", outlook->host);
  if (fst_alerts_by_burn(slo))
    ADD(text, "the burn becomes fast ");
  else
    ADD(text, "%s %s %s%s ", *instance ? instance : name.text, crossing(slo),
        amount(slo, outlook->limit).text, is_percent(slo) ? "%" : "");
  word_eta(text, slo, outlook);
}

static void word_risk(fst_notice *notice, const fst_slo_config *slo,
                      const fst_outlook *outlook) {
  const char *verb = crossing(slo);
  if (!slo->horizon)
    verb = fst_slo_config_is_minimum(slo) ? "is below" : "is above";
  /* A model is never certain, whatever rounding makes of it. */
  if (!isnan(notice->probability))
    SAY(notice, "%.0f%% ", fmin(100 * notice->probability, 99));
  const char *instance = instance_of(slo, outlook);
  if (fst_alerts_by_burn(slo))
    SAY(notice, "risk that the error budget burns fast");
  else
    SAY(notice, "risk that %s%s%s %s %s", quantity(slo).text,
        *instance ? " of " : "", instance, verb,
        amount(slo, notice->limit).text);
  if (slo->horizon)
    SAY(notice, " within %s", fst_duration_text(slo->horizon).text);
  if (outlook->basis == FST_BASIS_GUESS)
    SAY(notice, " (a guess)");
  if (outlook->eta.expected > 0) {
    SAY(notice, ": ");
    word_eta(notice->message, slo, outlook);
  }
}

static void word_burn(fst_notice *notice, const fst_slo_config *slo,
                      const fst_outlook *outlook) {
  const fst_label_notes *notes = &outlook->notes;
  double share = notes->burn_window_rate * (100 - slo->target) / 100;
  SAY(notice, "the error budget burns at %sx, with %s bad in the last %s",
      fst_number_text(notes->burn_window_rate).text, amount(slo, share).text,
      fst_duration_text(notes->burn_window).text);
  if (outlook->budget_left <= 0)
    SAY(notice, ", and is spent");
  else if (notes->budget_lasts)
    SAY(notice, ", and runs out in %s",
        fst_rough_duration(fst_seconds(notes->budget_lasts)).text);
}

static void word_failure(fst_notice *notice, const fst_slo_config *slo,
                         const fst_alert *subject) {
  const fst_outlook *outlook = &subject->outlook;
  SAY(notice, "missed, ");
  if (subject->alarm.reason == FST_BY_BURN)
    word_burn(notice, slo, outlook);
  else if (isnan(notice->value))
    SAY(notice, "%s is not being reported", short_name(slo));
  else if (subject->alarm.reason == FST_BY_SILENCE)
    SAY(notice, "%s was not reported for %s", short_name(slo),
        outlook->notes.outage ? fst_duration_text(outlook->notes.outage).text
                              : "a while");
  else
    SAY(notice, "%s is %s, %s its limit of %s", quantity(slo).text,
        amount(slo, notice->value).text,
        fst_slo_config_is_minimum(slo) ? "below" : "above",
        amount(slo, notice->limit).text);
}

static void word_recovery(fst_notice *notice, const fst_slo_config *slo,
                          const fst_alert *subject) {
  fst_reason reason = subject->alarm.reason;
  if (reason == FST_BY_OLD_RULES)
    SAY(notice, "its settings were changed, so its alert is closed");
  else if (reason == FST_BY_LOST_HOSTS)
    SAY(notice, "met, and the hosts that went silent are back, retired or "
                "forgotten");
  else if (subject->noticed == FST_FAILURE)
    SAY(notice, "met again");
  else
    SAY(notice, reason == FST_BY_SLOW_BURN ? "the burn has ended"
                                           : "the risk has passed");
  if (!isnan(notice->value))
    SAY(notice, ", %s is %s", quantity(slo).text,
        amount(slo, notice->value).text);
  if (!isnan(notice->value) && !isnan(notice->limit) &&
      !fst_alerts_by_burn(slo))
    SAY(notice, " (limit %s)", amount(slo, notice->limit).text);
}

void fst_word_change(fst_notice *notice, const fst_slo_config *slo,
                     const fst_alert *subject) {
  const fst_outlook *outlook = &subject->outlook;
  const char *vanished = outlook->notes.vanished;
  fst_reason reason = subject->alarm.reason;
  SAY(notice, "%s%s%s: ", slo->name, notice->host ? " on " : "",
      notice->host ? notice->host : "");
  if (notice->condition == FST_FAILURE) {
    word_failure(notice, slo, subject);
  } else if (notice->condition == FST_OKAY) {
    word_recovery(notice, slo, subject);
  } else if (reason == FST_BY_LOST_HOSTS) {
    SAY(notice, "met only by the hosts that still report");
  } else {
    if (subject->noticed == FST_FAILURE)
      SAY(notice, "%s, but still ",
          fst_alerts_by_burn(slo) ? "the fast burn is over" : "met again");
    (reason == FST_BY_SLOW_BURN ? word_burn : word_risk)(notice, slo, outlook);
  }
  if (vanished)
    SAY(notice, ", while %s went silent%s", vanished,
        outlook->verdict == FST_MET ? " past the limit" : "");
}

void fst_word_no_value(char *text, const fst_slo_config *slo,
                       const fst_alert *subject, fst_time duration) {
  const fst_label_notes *notes = subject ? &subject->outlook.notes : NULL;
  bool ever = subject && subject->last_time;
  if (!subject) {
    ADD(text, "it covers no host");
    return;
  }
  if (notes->problem && (!ever || notes->presence == FST_INVALID ||
                         strstr(notes->problem, "matches no host"))) {
    ADD(text, "%s", notes->problem);
    return;
  }
  if (notes->presence == FST_HOST_DOWN && subject->outlook.host)
    ADD(text, "%s has been silent", subject->outlook.host);
  else if (notes->presence == FST_RESET)
    ADD(text, "its counters have been going down");
  else
    ADD(text, "%s has had no usable value%s%s", fst_quantity_of(slo).text,
        ever && subject->outlook.host ? " on " : "",
        ever && subject->outlook.host ? subject->outlook.host : "");
  if (!ever)
    ADD(text, " so far");
  else if (duration > 0)
    ADD(text, " for %s", fst_duration_text(duration).text);
}

void fst_word_blindness(fst_notice *notice, const fst_slo_config *slo,
                        const fst_alert *subject, fst_time duration) {
  if (notice->condition == FST_OKAY) {
    SAY(notice, "%s: has values to judge again", slo->name);
    return;
  }
  SAY(notice, "%s: cannot be judged, ", slo->name);
  fst_word_no_value(notice->message, slo, subject, duration);
}

void fst_word_closing(fst_notice *notice, fst_time absent, bool forgotten) {
  SAY(notice, "%s: %s ", notice->slo, notice->host ? notice->host : "this SLO");
  if (absent > 0)
    SAY(notice, "was %s after %s of silence and ",
        forgotten ? "forgotten" : "retired", fst_duration_text(absent).text);
  SAY(notice, "is no longer watched, so its alert is closed");
}

void fst_word_crowd(fst_notice *notice, const fst_slo_config *slo,
                    const fst_crowd *crowd) {
  SAY(notice, "%s: ", slo->name);
  if (!crowd->failing && !crowd->warned) {
    SAY(notice, "the hosts that were reported together have recovered or gone");
    return;
  }
  if (crowd->failing)
    SAY(notice, "missed on %zu host%s%s", crowd->failing,
        crowd->failing > 1 ? "s" : "", crowd->warned ? " and " : "");
  if (crowd->warned)
    SAY(notice, "at risk on %zu host%s", crowd->warned,
        crowd->warned > 1 ? "s" : "");
  SAY(notice, " (%s", quantity(slo).text);
  for (size_t i = 0; i < FST_COUNT(crowd->examples) && crowd->examples[i]; i++)
    SAY(notice, "%s%.40s", i ? ", " : " of ", crowd->examples[i]);
  bool more = crowd->failing + crowd->warned > FST_COUNT(crowd->examples);
  SAY(notice, "%s)", more ? ", ..." : "");
  fst_text_clean(notice->message);
}

void fst_word_context(fst_notice *notice) {
  char state[48] = "";
  if (notice->state > 0)
    fst_text_append(state, sizeof state, "; fleet in state %d", notice->state);
  else if (notice->state == 0)
    fst_text_append(state, sizeof state, "; fleet in no known state");
  if (notice->diagnosis)
    fst_diagnosis_append(notice->diagnosis, notice->message,
                         sizeof notice->message - strlen(state));
  if (strlen(notice->message) + strlen(state) < sizeof notice->message)
    SAY(notice, "%s", state);
}
