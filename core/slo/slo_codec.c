/* What an SLO forgets on request, and what it remembers across a restart. */
#include "core/slo/internal.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The fleet, and then each host; NULL for a host that is not judged. */
static fst_subject *subject_at(fst_slo *slo, size_t index) {
  return index ? slo->roll.entries[index - 1].subject : &slo->whole;
}

static void forget_before(fst_slo *slo, fst_time time) {
  fst_learner_forget_before(&slo->learner, time);
  for (size_t i = 0; i <= slo->roll.count; i++)
    if (subject_at(slo, i))
      fst_subject_forget_before(subject_at(slo, i), time);
}

/* A digest cannot tell old values from new, but the history can. */
static void refill_percentile(fst_slo *slo) {
  const fst_training_set *history = &slo->learner.history;
  slo->percentile = (fst_percentile){.share = slo->percentile.share};
  if (isnan(slo->config->percentile))
    return;
  for (size_t i = 0; i < history->count; i++)
    if (isfinite(history->items[i]->value))
      fst_percentile_add(&slo->percentile, slo->sign * history->items[i]->value,
                         history->items[i]->weight);
  fst_percentile_merge(&slo->percentile);
  slo->learner.limit = slo->sign * fst_slo_limit(slo);
}

void fst_slo_relearn(fst_slo *slo, fst_time since) {
  forget_before(slo, since);
  refill_percentile(slo);
}

int fst_slo_excuse(fst_slo *slo, const char *host, fst_time from, fst_time to,
                   bool excused) {
  for (size_t i = 0; i <= slo->roll.count; i++)
    if (subject_at(slo, i) &&
        (!host || !i || !strcmp(host, slo->roll.entries[i - 1].name)) &&
        fst_error_budget_excuse(&subject_at(slo, i)->label.budget, from, to,
                                excused) < 0)
      return -ENOMEM;
  return 0;
}

/* Saves the settings, or tells whether the saved ones are the same. */
static bool same_numbers(fst_codec *codec, const double *numbers,
                         size_t count) {
  bool same = true;
  for (size_t i = 0; i < count; i++) {
    double saved = numbers[i];
    FST_CODEC(codec, saved);
    same &= saved == numbers[i] || (isnan(saved) && isnan(numbers[i]));
  }
  return same;
}

/* Changes with the text of any pattern. */
static double digest_of(const fst_patterns *patterns) {
  double sum = 0;
  for (size_t i = 0; i < patterns->count; i++)
    sum += fst_hash(patterns->items[i].text, strlen(patterns->items[i].text));
  return sum;
}

/* Nothing applies any more if another quantity is judged. */
static bool same_quantity(const fst_slo *slo, fst_codec *codec) {
  const fst_slo_config *config = slo->config;
  /* A ratio is known by its patterns. */
  char ratio[80] = "";
  fst_text_append(ratio, sizeof ratio, "%.0f %.0f / %.0f",
                  digest_of(&config->bad), digest_of(&config->good),
                  digest_of(&config->total));
  char *written = config->metric ? config->metric : ratio;
  char *metric = codec->loading ? NULL : written;
  fst_codec_string(codec, &metric);
  bool same = metric && !strcmp(metric, written);
  if (codec->loading)
    free(metric);
  double numbers[] = {slo->fleet->step, config->scope, slo->sign,
                      config->statistic.is_mean  ? NAN
                      : config->statistic.is_sum ? 2
                      : config->statistic.is_count
                          ? 3
                          : config->statistic.quantile};
  return same_numbers(codec, numbers, FST_COUNT(numbers)) && same;
}

void fst_slo_codec(fst_slo *slo, fst_codec *codec) {
  const fst_slo_config *config = slo->config;
  if (!same_quantity(slo, codec))
    return;
  double labels[] = {config->horizon, config->missing};
  double limit[] = {config->max, config->min, config->percentile};
  double model[] = {config->classifier, slo->fleet->tuning.bins,
                    digest_of(&config->exclude)};
  double period = FST_MAX(config->budget_period / slo->fleet->step, 1);
  bool same_labels = same_numbers(codec, labels, FST_COUNT(labels));
  bool same_limit = same_numbers(codec, limit, FST_COUNT(limit));
  bool same_model = same_numbers(codec, model, FST_COUNT(model));
  FST_CODEC(codec, period);

  fst_learner_codec(&slo->learner, codec);
  fst_percentile_codec(&slo->percentile, codec);
  fst_stored_clock clock = {slo->learner.tick, slo->learner.time,
                            slo->fleet->step,
                            period >= 1 && period < 1e15 ? (int64_t)period : 0};
  fst_subject_codec(&slo->whole, &clock, codec);
  fst_roll_codec(&slo->roll, &clock, codec);
  fst_labeller_codec(slo->labeller, codec);
  fst_codec_bool(codec, &slo->has_reported);
  if (!codec->loading || codec->status)
    return;

  if (!same_limit)
    refill_percentile(slo);
  slo->learner.limit =
      same_limit ? slo->learner.limit : slo->sign * fst_slo_limit(slo);
  if (!same_labels || !same_limit || !same_model)
    forget_before(slo, same_labels ? 0 : INT64_MAX);
  const fst_model *loaded = slo->learner.model;
  fst_codec_require(
      codec,
      !loaded || (fst_model_choice(loaded) == config->classifier &&
                  fst_model_width(loaded) <= fst_learner_width(&slo->learner)));
}
