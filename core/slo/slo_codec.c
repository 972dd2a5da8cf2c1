/* What an SLO forgets on request, and what it remembers across a restart. */
#include "core/slo/internal.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t subjects_end(const fst_slo *slo) {
  return fst_host_table_end(&slo->hosts) + 1;
}

/* The fleet, and then each host; NULL for a number that has no subject. */
static fst_subject *subject_at(fst_slo *slo, size_t number) {
  fst_subject **item =
      number ? fst_host_table_item(&slo->hosts, number - 1) : NULL;
  return item ? *item : number ? NULL : &slo->whole;
}

static void forget_before(fst_slo *slo, fst_time time) {
  fst_learner_forget_before(&slo->learner, time);
  for (size_t i = 0; i < subjects_end(slo); i++)
    if (subject_at(slo, i))
      fst_examples_drop_before(&subject_at(slo, i)->waiting, time);
}

/* The forecast knows no limit, so it outlasts a change of that. */
static void forget_forecast(fst_slo *slo) {
  fst_peak_model_start(&slo->learner.forecast);
  slo->learner.watched =
      fmin(slo->learner.watched, slo->learner.examples.count);
  for (size_t i = 0; i < subjects_end(slo); i++) {
    fst_subject *subject = subject_at(slo, i);
    if (subject) {
      subject->record = (fst_peak_record){0};
      subject->announced = subject->came = 0;
    }
  }
}

/* A digest cannot tell old values from new, but the set can. */
static void refill_percentile(fst_slo *slo) {
  const fst_training_set *set = &slo->learner.examples;
  slo->percentile = (fst_percentile){.share = slo->percentile.share};
  if (isnan(slo->config->percentile))
    return;
  for (size_t i = 0; i < set->count; i++)
    if (isfinite(set->items[i]->value))
      fst_percentile_add(&slo->percentile, slo->sign * set->items[i]->value,
                         set->items[i]->weight);
  fst_percentile_merge(&slo->percentile);
  slo->learner.limit = slo->sign * fst_slo_limit(slo);
}

void fst_slo_relearn(fst_slo *slo, fst_time since) {
  forget_before(slo, since);
  forget_forecast(slo);
  refill_percentile(slo);
  fst_host_table_release(&slo->instances);
  for (size_t i = 0; i < subjects_end(slo); i++)
    if (subject_at(slo, i)) {
      fst_forecaster_free(subject_at(slo, i)->forecaster);
      subject_at(slo, i)->forecaster = NULL;
    }
}

int fst_slo_excuse(fst_slo *slo, const char *host, fst_time from, fst_time to,
                   bool excused) {
  uint32_t hash = fst_subject_start(host).hash;
  const uint32_t *only =
      host && slo->config->scope == FST_SCOPE_HOST ? &hash : NULL;
  /* An earlier example has it within its horizon. */
  fst_time first = from - slo->config->horizon;
  if (fst_training_set_excuse(&slo->learner.examples, only, first, to, excused))
    fst_learner_drop_model(&slo->learner);
  for (size_t i = 0; i < subjects_end(slo); i++) {
    fst_subject *subject = subject_at(slo, i);
    if (!subject ||
        (host && i &&
         strcmp(host, fst_host_table_name(&slo->hosts, i - 1)) != 0))
      continue;
    for (fst_example *example = subject->waiting; example;
         example = example->next)
      fst_example_excuse(example, NULL, first, to, excused);
    if (fst_error_budget_excuse(&subject->label.budget, from, to, excused) < 0)
      return -ENOMEM;
  }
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

/* 0.1.0 kept the signals' traces with each subject, by slot. */
static void adopt_traces(fst_slo *slo, const char *host, fst_codec *codec) {
  const fst_signals *signals = &slo->learner.signals;
  size_t count = 0;
  fst_codec_size(codec, &count, signals->count);
  for (size_t i = 0; i < count; i++) {
    fst_trace trace = {0};
    FST_CODEC(codec, trace.fast);
    FST_CODEC(codec, trace.slow);
    FST_CODEC(codec, trace.spread);
    const fst_signal *slot = &signals->slots[i];
    if (!codec->status && slot->metric && !isnan(trace.fast))
      codec->status = fst_inputs_adopt(slo->inputs, host, slot->metric,
                                       slot->deviation, trace);
  }
  fst_time tick = 0;
  fst_codec_time(codec, &tick);
}

static void code_forecast(const fst_slo *slo, fst_subject *subject,
                          fst_codec *codec) {
  bool has_forecaster = subject->forecaster;
  fst_codec_bool(codec, &has_forecaster);
  if (has_forecaster && !subject->forecaster)
    subject->forecaster =
        fst_forecaster_new(slo->fleet->step, slo->config->horizon);
  if (has_forecaster && fst_codec_allocated(codec, subject->forecaster))
    fst_forecaster_codec(subject->forecaster, codec);
  fst_peak_record_codec(&subject->record, codec);
  FST_CODEC(codec, subject->announced);
  FST_CODEC(codec, subject->came);
}

static void code_subject(fst_slo *slo, fst_subject *subject, const char *host,
                         const fst_stored_clock *clock, fst_codec *codec) {
  fst_label_state_codec(&subject->label, clock, codec);
  fst_target_features_codec(&subject->features, codec);
  if (codec->version >= 2)
    code_forecast(slo, subject, codec);
  else
    adopt_traces(slo, host, codec);
  for (fst_example **link = &subject->waiting;; link = &(*link)->next) {
    bool more = *link;
    fst_codec_bool(codec, &more);
    if (more)
      fst_example_codec(link, codec);
    if (!more || codec->status)
      return;
  }
}

static void code_hosts(fst_slo *slo, const fst_stored_clock *clock,
                       fst_codec *codec) {
  size_t count = 0;
  for (size_t i = 1; i < subjects_end(slo); i++)
    count += subject_at(slo, i) != NULL;
  fst_codec_count(codec, &count);
  char *name = NULL;
  for (size_t number = 0; count-- && !codec->status;) {
    while (!codec->loading && !subject_at(slo, ++number))
      ;
    name = codec->loading
               ? name
               : (char *)fst_host_table_name(&slo->hosts, number - 1);
    bool judged = true;
    fst_codec_string(codec, &name);
    fst_codec_bool(codec, &judged);
    if (!judged || codec->status ||
        !fst_codec_require(codec, !codec->loading ||
                                      !fst_host_table_find(&slo->hosts, name)))
      continue;
    void *item = fst_host_table_add(&slo->hosts, name);
    fst_subject *subject = item ? fst_slo_subject_in(item, name) : NULL;
    if (fst_codec_allocated(codec, subject))
      code_subject(slo, subject, name, clock, codec);
  }
  if (codec->loading)
    free(name);
}

static void code_instances(void *instances, fst_codec *codec, void *context) {
  const fst_slo *slo = context;
  fst_instances_codec(instances, slo->fleet->step, slo->config->horizon, codec);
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
  code_subject(slo, &slo->whole, NULL, &clock, codec);
  code_hosts(slo, &clock, codec);
  if (codec->version >= 2)
    fst_host_table_codec(&slo->instances, codec, code_instances);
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
  if (!same_labels)
    forget_forecast(slo);
  const fst_model *loaded = slo->learner.model;
  fst_codec_require(
      codec,
      !loaded || (fst_model_choice(loaded) == config->classifier &&
                  fst_model_width(loaded) <= fst_learner_width(&slo->learner)));
}
