/* From one subject's step to its risk, its time left and its band. */
#include "core/slo/internal.h"

#include "core/base/array.h"
#include "core/learn/ensemble/odds.h"

#include <string.h>

/* A trend announces a violation if it is this much surer than the rest. */
#define ANNOUNCES 0.2

/* Whether any one host's passing the limit is the fleet's. */
static bool follows_worst_host(const fst_slo *slo, const fst_label *label) {
  const fst_statistic *statistic = &slo->config->statistic;
  if (statistic->is_count)
    return false;
  return label->notes.hosts == 1 ||
         (!statistic->is_mean && !statistic->is_sum &&
          statistic->quantile == (slo->sign > 0));
}

/* Leaves `worst` as it is if the subject's value hides no other series. */
static int follow_instances(fst_slo *slo, const fst_frame *frame, int host,
                            const fst_label *label, fst_worst_instance *worst) {
  if (label->metric < 0 || !slo->config->metric ||
      (host < 0 ? !follows_worst_host(slo, label)
                : !fst_frame_detail(frame, host)->instance_count))
    return 0;
  if (fst_host_table_follow(&slo->instances, frame))
    return -ENOMEM;
  fst_instance_query query = {.frame = frame,
                              .metric = label->metric,
                              .sign = slo->sign,
                              .limit = slo->learner.limit,
                              .horizon = slo->config->horizon};
  size_t end = host < 0 ? frame->host_count : (size_t)host + 1;
  for (size_t i = FST_MAX(host, 0); i < end; i++) {
    const fst_cell *cell = fst_host_cell(&frame->hosts[i], label->metric);
    bool hides = cell && (cell->instance || label->notes.hosts > 1);
    if (hides && fst_labeller_covers(slo->labeller, i) &&
        fst_instances_step(fst_host_table_at(&slo->instances, i), &query, i,
                           worst))
      return -ENOMEM;
  }
  if (worst->instance && label->notes.hosts > 1 && host < 0) {
    *slo->instance = '\0';
    fst_text_append(slo->instance, sizeof slo->instance, "%s%s%s", worst->host,
                    *worst->instance ? " " : "", worst->instance);
    worst->instance = slo->instance;
  }
  return 0;
}

static int follow_trends(fst_slo *slo, fst_subject *subject,
                         const fst_frame *frame, int host,
                         const fst_label *label, fst_worst_instance *worst) {
  if (!subject->forecaster)
    subject->forecaster = fst_forecaster_new(frame->step, slo->config->horizon);
  if (!subject->forecaster ||
      fst_forecaster_add(subject->forecaster, frame->start,
                         slo->sign * label->level) ||
      follow_instances(slo, frame, host, label, worst))
    return -ENOMEM;
  if (!worst->instance)
    worst->forecast =
        fst_forecaster_look(subject->forecaster, slo->learner.limit);
  return 0;
}

static fst_estimate in_own_sign(const fst_slo *slo, fst_estimate estimate) {
  return slo->sign > 0 ? estimate
                       : (fst_estimate){-estimate.expected, -estimate.high,
                                        -estimate.low};
}

/* Moves a band as little as makes it agree with a risk that knows more. */
static fst_estimate agreeing(fst_estimate band, double limit, double risk) {
  double share = (FST_MAX(0.1, FST_MIN(risk, 0.9)) - 0.5) / 0.4;
  double reach =
      share > 0 ? band.expected - band.low : band.high - band.expected;
  double shift = limit - (band.expected - share * reach);
  if (shift > 0 ? risk > 0.1 : shift < 0 && risk < 0.9)
    return (fst_estimate){band.expected + shift, band.low + shift,
                          band.high + shift};
  return band;
}

/* The longer a violation has lasted, the likelier it is to go on, unless the
 * forecast sees its end. */
static double staying_risk(const fst_subject *subject,
                           const fst_example *example) {
  double steps = subject->features.since_met;
  double forecast =
      isnan(example->value)
          ? 1
          : fst_probability(example->votes.log_odds[FST_FORECAST]);
  return fmin(forecast, (steps - 1) / (steps + 1));
}

/* No classifier has seen a first violation, so a steady trend sets a floor. */
static void heed_trend(const fst_slo *slo, const fst_subject *subject,
                       const fst_worst_instance *worst, fst_outlook *outlook) {
  const fst_forecast *trend = &worst->forecast;
  fst_example *example = slo->example;
  double trust = fst_subject_trust(subject);
  if (trust >= 0.5 && !isnan(trend->eta.expected)) {
    outlook->eta = trend->eta;
    outlook->rise = slo->sign * trend->rise;
    outlook->instance = worst->instance;
    if (trend->peak.expected > outlook->worst.expected)
      outlook->worst = trend->peak;
  }
  if (slo->learner.model && slo->config->classifier != FST_CLASSIFIER_AUTO)
    return;
  if (outlook->verdict == FST_VIOLATED || example->value > slo->learner.limit) {
    double floor = trend->peak.low > slo->learner.limit ? 0.9 * trust : 0;
    example->probability =
        fmax(example->probability, fmax(floor, staying_risk(subject, example)));
    return;
  }
  if (trend->probability > example->probability + ANNOUNCES)
    example->announced = trend->probability;
  example->probability = fmax(example->probability, trust * trend->probability);
  if (trust * trend->probability > 0.5)
    outlook->basis = FST_BASIS_TREND;
}

static void tell(const fst_slo *slo, const fst_subject *subject,
                 const fst_worst_instance *worst, fst_outlook *outlook) {
  const fst_learner *learner = &slo->learner;
  fst_example *example = slo->example;
  outlook->basis = learner->model ? FST_BASIS_VIOLATIONS
                   : learner->forecast.outcomes < FST_CHECKED_OUTCOMES
                       ? FST_BASIS_GUESS
                       : FST_BASIS_FORECAST;
  if (slo->horizon && example->peak.size > 0 && fst_learner_is_ready(learner))
    outlook->worst = fst_peak_range(&learner->forecast, &example->peak);
  if (!isnan(example->probability) && slo->horizon)
    heed_trend(slo, subject, worst, outlook);
  if (outlook->verdict == FST_VIOLATED)
    outlook->eta = (fst_estimate){0, 0, 0};
  outlook->probability = example->probability;
  outlook->worst = in_own_sign(
      slo, agreeing(outlook->worst, learner->limit, example->probability));
  if (isnan(outlook->probability))
    outlook->basis = FST_BASIS_NONE;
}

int fst_slo_predict(fst_slo *slo, fst_subject *subject, int host,
                    const fst_slo_step_facts *step, const fst_label *label,
                    fst_outlook *outlook) {
  const fst_frame *frame = step->frame;
  fst_learner *learner = &slo->learner;
  fst_example *example = slo->example;
  *example = (fst_example){.time = frame->start,
                           .tick = step->tick,
                           .weight = step->stride,
                           .value = slo->sign * label->level,
                           .outcome = NAN,
                           .subject = subject->hash,
                           .width = fst_learner_width(learner)};
  /* What maintenance does to the SLO metric says nothing of what follows. */
  fst_target_features_point point = {
      .time = frame->start,
      .step = frame->step,
      .horizon = slo->horizon,
      .value = label->notes.maintenance ? NAN : example->value,
      .limit = learner->limit,
      .judged = !label->notes.maintenance && label->verdict != FST_UNJUDGED,
      .violated = label->verdict == FST_VIOLATED,
      .held = label->notes.presence == FST_HELD};
  fst_peak_facts facts;
  bool has_facts =
      subject->features.count > 0 || (slo->horizon && !isnan(point.value));
  if (!slo->horizon)
    facts = fst_target_features_background(&subject->features);
  /* Under Horizon 0 these inputs are not kept: the signals' overwrite them. */
  fst_target_features_step(&subject->features, &point, example->inputs);
  if (slo->horizon)
    facts = subject->features.since_value > slo->horizon
                ? fst_target_features_background(&subject->features)
                : fst_target_features_facts(example->inputs);

  fst_worst_instance worst = {.forecast = fst_no_forecast};
  const fst_traces *traces = fst_inputs_of(slo->inputs, frame, host);
  if (!traces || (slo->horizon && !isnan(point.value) &&
                  follow_trends(slo, subject, frame, host, label, &worst)))
    return -ENOMEM;
  size_t known =
      fst_signals_read(&learner->signals, traces,
                       example->inputs + fst_learner_own_inputs(learner));
  if (!known && (!slo->horizon || isnan(label->level)))
    return 0;
  slo->saw_value |= !isnan(point.value);
  facts.usual = fst_forecaster_usual(subject->forecaster);
  fst_learner_predict(learner, subject, has_facts ? &facts : NULL, example);
  tell(slo, subject, &worst, outlook);
  return 1;
}
