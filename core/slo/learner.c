#include "core/slo/learner.h"

#include "core/base/array.h"
#include "core/learn/ensemble/odds.h"

#include <math.h>

_Static_assert(FST_TARGET_INPUTS + FST_MOST_SIGNALS * FST_SIGNAL_INPUTS <=
                   FST_MOST_INPUTS,
               "an example holds every input");

/* The Brier score in the health reaches about this far back. */
enum { RECENT_STEPS = 1000 };

/* The forecast starts after an hour, or this many steps if that is sooner. */
enum { LEAST_WATCHED = 6, MOST_WATCHED = 60 };

/* In a step, the forecast learns from about this many examples at most. */
enum { FORECAST_EXAMPLES = 128 };

/* Up to so many SLOs have a full share each, and none has less than this part.
 */
enum { UNCROWDED = 4, MOST_CROWDING = 32 };

size_t fst_slo_crowding(const fst_fleet_config *fleet,
                        const fst_slo_config *config) {
  size_t crowding = (fleet->slo_count + UNCROWDED - 1) / UNCROWDED;
  return config->template ? MOST_CROWDING
                          : FST_MAX(1, FST_MIN(crowding, MOST_CROWDING));
}

void fst_learner_start(fst_learner *learner, const fst_fleet_config *fleet,
                       const fst_slo_config *config) {
  size_t crowding = fst_slo_crowding(fleet, config);
  *learner = (fst_learner){
      .fleet = fleet,
      .config = config,
      .signals = {.fleet = fleet,
                  .slo = config,
                  .room = FST_MOST_SIGNALS / crowding},
      .examples = {.random = {fleet->seed},
                   .room = FST_MOST_EXAMPLES / ((crowding + 1) / 2)},
      .blend = fst_blend_start(config->horizon > 0),
      .limit = NAN};
  fst_peak_model_start(&learner->forecast);
}

void fst_learner_release(fst_learner *learner) {
  fst_signals_release(&learner->signals);
  fst_training_set_release(&learner->examples);
  fst_model_free(learner->model);
  fst_leads_release(&learner->leads);
}

double fst_learner_least_watched(const fst_learner *learner) {
  fst_time steps = FST_HOUR / learner->fleet->step;
  return FST_MAX(LEAST_WATCHED, FST_MIN(steps, MOST_WATCHED));
}

bool fst_learner_is_ready(const fst_learner *learner) {
  return learner->model ||
         (learner->watched >= fst_learner_least_watched(learner) &&
          !isnan(learner->limit));
}

size_t fst_learner_own_inputs(const fst_learner *learner) {
  return learner->config->horizon ? FST_TARGET_INPUTS : 0;
}

size_t fst_learner_width(const fst_learner *learner) {
  return fst_learner_own_inputs(learner) +
         learner->signals.count * FST_SIGNAL_INPUTS;
}

int fst_learner_advance(fst_learner *learner, const fst_frame *frame,
                        int64_t tick, float limit, size_t subjects) {
  learner->tick = tick;
  learner->time = frame->start;
  learner->limit = limit;
  learner->subjects = subjects;
  fst_peak_model_fit(&learner->forecast);
  int64_t read_since = learner->model     ? learner->model_tick
                       : learner->job_out ? learner->job_tick
                                          : tick;
  return fst_signals_sync(&learner->signals, frame, tick, read_since);
}

static size_t signals_in(const fst_learner *learner,
                         const fst_example *example) {
  return (example->width -
          FST_MIN(fst_learner_own_inputs(learner), example->width)) /
         FST_SIGNAL_INPUTS;
}

static float forecast_vote(const fst_learner *learner,
                           const fst_subject *subject, fst_peak_facts *facts,
                           fst_example *example) {
  if (!facts)
    return NAN;
  facts->lead = fst_leads_say(&learner->leads,
                              example->inputs + fst_learner_own_inputs(learner),
                              signals_in(learner, example));
  fst_peak_model_predict(&learner->forecast, facts, &subject->record,
                         &example->peak);
  if (isnan(learner->limit))
    return NAN;
  double log_odds =
      fst_peak_log_odds(&learner->forecast, &example->peak, learner->limit);
  /* A guess alone raises no warning about a limit that was not even reached. */
  if (learner->forecast.outcomes < FST_CHECKED_OUTCOMES &&
      !(facts->peak > learner->limit))
    log_odds = fmin(log_odds, -0.5);
  /* A new host's first values say little of its spread. */
  double most = 2 + subject->features.count;
  return fst_clamp_log_odds(FST_MAX(-most, FST_MIN(log_odds, most)));
}

void fst_learner_predict(const fst_learner *learner, const fst_subject *subject,
                         fst_peak_facts *facts, fst_example *example) {
  float forecast = forecast_vote(learner, subject, facts, example);
  example->votes = (fst_votes){{NAN, NAN, NAN, NAN}};
  bool blends =
      learner->model && fst_model_choice(learner->model) == FST_CLASSIFIER_AUTO;
  if (blends)
    example->votes = fst_model_vote(learner->model, example->inputs);
  example->votes.log_odds[FST_FORECAST] = forecast;
  if (blends)
    example->probability =
        fst_blend_probability(&learner->blend, &example->votes);
  else if (learner->model)
    example->probability = fst_model_predict(learner->model, example->inputs);
  else
    example->probability = fst_learner_is_ready(learner) && !isnan(forecast)
                               ? fst_probability(forecast)
                               : NAN;
}

static void score(fst_learner *learner, const fst_example *example,
                  bool label) {
  double miss = label - example->probability;
  double error = example->weight * miss * miss;
  learner->errors += error;
  learner->fresh_errors += error;
  learner->recent_errors += error;
  learner->recent_weight += example->weight;
  learner->examples.wear += error / FST_MAX(learner->subjects, 1);
}

/* Neighbouring steps share most of their horizon, so an example is worth less
 * than an independent one. */
static double worth_of(const fst_learner *learner, const fst_example *example) {
  return example->weight /
         fmax((double)learner->config->horizon / learner->fleet->step, 2);
}

/* In a large fleet, the subjects take turns. */
static int teach_forecast(fst_learner *learner, const fst_subject *subject,
                          const fst_example *example, double weight) {
  uint64_t every =
      1 + (uint64_t)(learner->subjects / example->weight / FORECAST_EXAMPLES);
  fst_random turn = {example->subject + ((uint64_t)example->tick << 32)};
  if (!(example->peak.size > 0) || !isfinite(example->outcome) ||
      (every > 1 && fst_random_below(&turn, every)))
    return 0;
  weight = fmin(weight * every, 1);
  double error =
      fst_peak_own_error(&learner->forecast, &example->peak, example->outcome);
  fst_peak_model_learn(&learner->forecast, &example->peak, &subject->record,
                       example->outcome, learner->limit, weight);
  return fst_leads_learn(&learner->leads,
                         example->inputs + fst_learner_own_inputs(learner),
                         signals_in(learner, example), error, weight);
}

int fst_learner_learn(fst_learner *learner, fst_subject *subject,
                      const fst_example *example) {
  if (learner->counted_tick != learner->tick) {
    learner->counted_tick = learner->tick;
    learner->steps++;
    learner->fresh_steps++;
    learner->recent_errors *= 1 - 1.0 / RECENT_STEPS;
    learner->recent_weight *= 1 - 1.0 / RECENT_STEPS;
  }
  bool label = example->outcome > learner->limit;
  double alone = worth_of(learner, example);
  /* Hosts share much of their fate, too. */
  double weight = alone / sqrt(FST_MAX(learner->subjects, 1));
  int status = 0;
  if (!example->excused) {
    status = teach_forecast(learner, subject, example, weight);
    fst_subject_learn(subject, example, label, alone);
    if (!isnan(example->probability))
      score(learner, example, label);
    if (learner->model)
      fst_model_update(learner->model, example->inputs, example->width, label);
    if (!isnan(example->probability) &&
        (!learner->model || !isnan(example->votes.log_odds[FST_BOOST])))
      fst_blend_learn(&learner->blend, &example->votes, label, weight);
  }
  return fst_training_set_offer(&learner->examples, example, learner->limit)
             ? -ENOMEM
             : status;
}

void fst_learner_drop_model(fst_learner *learner) {
  fst_model_free(learner->model);
  learner->model = NULL;
  learner->trained = 0;
  learner->job_obsolete = learner->job_out;
}

void fst_learner_forget_before(fst_learner *learner, fst_time time) {
  fst_training_set_forget_before(&learner->examples, time);
  fst_learner_drop_model(learner);
  learner->blend = fst_blend_start(learner->config->horizon > 0);
  for (size_t i = 0; i < learner->examples.count; i++) {
    const fst_example *example = learner->examples.items[i];
    if (example->outcome > learner->limit && !example->excused)
      fst_blend_assume(&learner->blend,
                       learner->blend.violations + worth_of(learner, example));
  }
  learner->steps = fmin(learner->steps, learner->examples.count);
  learner->errors = learner->fresh_errors = 0;
  learner->recent_errors = learner->recent_weight = 0;
}

void fst_learner_describe(const fst_learner *learner, fst_json *json) {
  const fst_training_set *set = &learner->examples;
  size_t violations = 0;
  for (size_t i = 0; i < set->count; i++)
    violations +=
        !set->items[i]->excused && set->items[i]->outcome > learner->limit;
  bool used[FST_MOST_INPUTS] = {false};
  if (learner->model)
    fst_model_mark_inputs(learner->model, used);
  size_t inputs = 0;
  for (size_t i = 0; i < FST_MOST_INPUTS; i++)
    inputs += used[i];
  fst_json_string(json, "classifier",
                  fst_classifier_name(learner->config->classifier));
  fst_json_number(json, "examples", set->count);
  fst_json_number(json, "violating_examples", violations);
  /* 0.1.0's name for a probability that no violation has taught. */
  fst_json_bool(json, "from_near_misses",
                !learner->model && fst_learner_is_ready(learner));
  fst_json_rounded(json, "forecast_outcomes", learner->forecast.outcomes, 3);
  fst_json_number(json, "inputs", inputs);
  fst_json_number(json, "inputs_offered", fst_learner_width(learner));
  fst_json_array(json, "candidates");
  bool blended =
      learner->model && learner->config->classifier == FST_CLASSIFIER_AUTO;
  for (size_t i = 0; blended && i < FST_CANDIDATES; i++) {
    fst_json_object(json, NULL);
    fst_json_string(json, "name", fst_candidate_name(i));
    fst_json_rounded(json, "weight", learner->blend.weights[i], 3);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

void fst_learner_codec(fst_learner *learner, fst_codec *codec) {
  fst_signals_codec(&learner->signals, codec);
  fst_training_set_codec(&learner->examples, codec);
  fst_blend_codec(codec, &learner->blend);
  bool has_model = learner->model;
  fst_codec_bool(codec, &has_model);
  if (has_model)
    fst_model_codec(
        &learner->model,
        FST_TARGET_INPUTS + learner->signals.count * FST_SIGNAL_INPUTS, codec);
  int64_t *times[] = {&learner->model_tick, &learner->trained, &learner->tick,
                      &learner->time, &learner->counted_tick};
  for (size_t i = 0; i < FST_COUNT(times); i++)
    fst_codec_time(codec, times[i]);
  FST_CODEC(codec, learner->limit);
  if (codec->version >= 2) {
    fst_peak_model_codec(&learner->forecast, codec);
    fst_leads_codec(&learner->leads, codec);
    FST_CODEC(codec, learner->watched);
  } else {
    /* A classifier of near misses, for which the forecast stands in now. */
    bool near_miss = false;
    double share = 0;
    fst_codec_bool(codec, &near_miss);
    FST_CODEC(codec, share);
    if (near_miss)
      fst_learner_drop_model(learner);
    learner->watched = learner->examples.count;
    if (!learner->model)
      learner->blend = fst_blend_start(learner->blend.ahead);
  }
  double *sums[] = {&learner->steps,         &learner->fresh_steps,
                    &learner->errors,        &learner->fresh_errors,
                    &learner->recent_errors, &learner->recent_weight};
  for (size_t i = 0; i < FST_COUNT(sums); i++) {
    fst_codec_numbers(codec, sums[i], 1, sizeof(double));
    fst_codec_require(codec, *sums[i] >= 0 && isfinite(*sums[i]));
  }
  bool due = learner->requested || learner->job_out;
  fst_codec_bool(codec, &due);
  if (codec->loading)
    learner->requested = due;
}
