#include "core/slo/learner.h"

#include "core/base/array.h"
#include "core/slo/target_features.h"

#include <math.h>

_Static_assert(FST_COURSE_INPUTS + FST_MOST_SIGNALS * FST_SIGNAL_INPUTS <=
                   FST_MOST_INPUTS,
               "an example holds every input");

/* The Brier score in the health reaches about this far back. */
enum { RECENT_STEPS = 1000 };

void fst_learner_start(fst_learner *learner, const fst_fleet_config *fleet,
                       const fst_slo_config *config) {
  *learner = (fst_learner){.fleet = fleet,
                           .config = config,
                           .signals = {.fleet = fleet, .slo = config},
                           .history = {.random = {fleet->seed}},
                           .blend = fst_blend_start(config->horizon > 0),
                           .limit = NAN};
}

void fst_learner_release(fst_learner *learner) {
  fst_signals_release(&learner->signals);
  fst_training_set_release(&learner->history);
  fst_model_free(learner->model);
}

size_t fst_learner_own_inputs(const fst_learner *learner) {
  return learner->config->horizon ? FST_COURSE_INPUTS : 0;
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
  int64_t read_since = learner->model     ? learner->model_tick
                       : learner->job_out ? learner->job_tick
                                          : tick;
  return fst_signals_sync(&learner->signals, frame, tick, read_since);
}

void fst_learner_predict(const fst_learner *learner, fst_example *example) {
  example->probability = NAN;
  if (!learner->model)
    return;
  if (fst_model_choice(learner->model) == FST_CLASSIFIER_AUTO) {
    example->votes = fst_model_vote(learner->model, example->inputs);
    example->probability =
        fst_blend_probability(&learner->blend, &example->votes);
  } else {
    example->probability = fst_model_predict(learner->model, example->inputs);
  }
  bool violating = learner->config->horizon && example->value > learner->limit;
  if (learner->near_miss && !violating)
    example->probability *= learner->near_miss_share;
}

static void score(fst_learner *learner, const fst_example *example,
                  bool label) {
  double miss = label - example->probability;
  double error = example->weight * miss * miss;
  learner->errors += error;
  learner->fresh_errors += error;
  learner->recent_errors += error;
  learner->recent_weight += example->weight;
  learner->history.wear += error / FST_MAX(learner->subjects, 1);
}

static void adapt(fst_learner *learner, const fst_example *example,
                  bool label) {
  fst_model_update(learner->model, example->inputs, example->width, label);
  /* Neighbouring steps share most of their horizon, and hosts much of their
   * fate, so an example is worth less than an independent one. */
  double overlap = FST_MAX(learner->config->horizon / learner->fleet->step, 2);
  if (learner->config->classifier == FST_CLASSIFIER_AUTO)
    fst_blend_learn(&learner->blend, &example->votes, label,
                    example->weight / overlap /
                        sqrt(FST_MAX(learner->subjects, 1)));
}

int fst_learner_learn(fst_learner *learner, const fst_example *example) {
  if (learner->counted_tick != learner->tick) {
    learner->counted_tick = learner->tick;
    learner->steps++;
    learner->fresh_steps++;
    learner->recent_errors *= 1 - 1.0 / RECENT_STEPS;
    learner->recent_weight *= 1 - 1.0 / RECENT_STEPS;
  }
  bool label = example->outcome > learner->limit;
  if (learner->model && !isnan(example->probability)) {
    score(learner, example, label);
    if (!learner->near_miss)
      adapt(learner, example, label);
  }
  return fst_training_set_offer(&learner->history, example, learner->limit);
}

void fst_learner_forget_before(fst_learner *learner, fst_time time) {
  fst_training_set_forget_before(&learner->history, time);
  fst_model_free(learner->model);
  learner->model = NULL;
  learner->near_miss = false;
  learner->trained = 0;
  learner->job_obsolete = learner->job_out;
  learner->blend = fst_blend_start(learner->config->horizon > 0);
  learner->steps = fmin(learner->steps, learner->history.count);
  learner->errors = learner->fresh_errors = 0;
  learner->recent_errors = learner->recent_weight = 0;
}

void fst_learner_describe(const fst_learner *learner, fst_json *json) {
  const fst_training_set *history = &learner->history;
  size_t violations = 0;
  for (size_t i = 0; i < history->count; i++)
    violations += history->items[i]->outcome > learner->limit;
  bool used[FST_MOST_INPUTS] = {false};
  if (learner->model)
    fst_model_mark_inputs(learner->model, used);
  size_t inputs = 0;
  for (size_t i = 0; i < FST_MOST_INPUTS; i++)
    inputs += used[i];
  fst_json_string(json, "classifier",
                  fst_classifier_name(learner->config->classifier));
  fst_json_number(json, "examples", history->count);
  fst_json_number(json, "violating_examples", violations);
  fst_json_bool(json, "from_near_misses", learner->near_miss);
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
  fst_training_set_codec(&learner->history, codec);
  fst_blend_codec(codec, &learner->blend);
  bool has_model = learner->model;
  fst_codec_bool(codec, &has_model);
  if (has_model)
    fst_model_codec(
        &learner->model,
        FST_COURSE_INPUTS + learner->signals.count * FST_SIGNAL_INPUTS, codec);
  int64_t *times[] = {&learner->model_tick, &learner->trained, &learner->tick,
                      &learner->time, &learner->counted_tick};
  for (size_t i = 0; i < FST_COUNT(times); i++)
    fst_codec_time(codec, times[i]);
  FST_CODEC(codec, learner->limit);
  fst_codec_bool(codec, &learner->near_miss);
  FST_CODEC(codec, learner->near_miss_share);
  fst_codec_require(codec, learner->near_miss_share >= 0 &&
                               learner->near_miss_share <= 1);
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
