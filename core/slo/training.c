#include "core/slo/training.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The shares by which the steps, or the errors, must have grown. */
#define STEP_GROWTH (1.0 / 15)
#define ERROR_GROWTH (1.0 / 25)

/* Between two trainings. */
enum { LEAST_STEPS = 4, MOST_STEPS = 2000 };

/* Steps for which a signal is followed before it may lose its slot. */
enum { TRIAL_STEPS = 300 };

typedef struct {
  fst_job job;
  fst_learner *learner;
  fst_time time;
  fst_classifier_choice choice;
  fst_training training;
  size_t rows, columns, own_columns;
  float *values, *weights;
  uint8_t *labels;
  fst_model *model;
} training_job;

/* A training is due when the steps, or the errors on them, have grown by a
 * share: often at first and after a surprise, and seldom in quiet times. */
static bool is_due(const fst_learner *learner) {
  const fst_training_set *set = &learner->examples;
  if (learner->job_out || set->count < FST_LEAST_EXAMPLES ||
      !(set->best <= learner->limit && learner->limit < set->worst) ||
      !fst_learner_width(learner))
    return false;
  if (learner->requested || !learner->model)
    return true;
  double usual = fmin(learner->steps * STEP_GROWTH, MOST_STEPS);
  if (learner->fresh_steps < fmax(LEAST_STEPS, fmin(usual / 20, 30)))
    return false;
  double surprise =
      learner->errors / learner->steps * usual / STEP_GROWTH * ERROR_GROWTH;
  return learner->fresh_steps >= usual ||
         learner->fresh_errors >= fmax(surprise, 2);
}

static void copy_inputs(const fst_learner *learner, const fst_example *example,
                        size_t columns, float *row) {
  size_t width = FST_MIN(example->width, columns);
  memcpy(row, example->inputs, width * sizeof *row);
  for (size_t i = width; i < columns; i++)
    row[i] = NAN;
  fst_signals_blank_former(&learner->signals, example->tick,
                           row + fst_learner_own_inputs(learner));
}

/* The learners' penalties count examples, so the weights are scaled to make
 * one of the rarer class weigh 1 on average. */
static void copy_examples(const fst_learner *learner, training_job *job) {
  const fst_training_set *set = &learner->examples;
  double weights[2] = {0};
  double counts[2] = {0};
  for (size_t i = 0; i < set->count; i++) {
    const fst_example *example = set->items[i];
    if (example->excused)
      continue;
    size_t row = job->rows++;
    bool label = example->outcome > learner->limit;
    copy_inputs(learner, example, job->columns,
                job->values + row * job->columns);
    job->labels[row] = label;
    job->weights[row] =
        example->weight * fst_training_set_freshness(set, example);
    weights[label] += job->weights[row];
    counts[label]++;
  }
  bool rare = weights[1] < weights[0];
  for (size_t i = 0; i < job->rows; i++)
    job->weights[i] *= counts[rare] / weights[rare];
}

static int run(fst_job *base, const fst_cancel *cancel) {
  training_job *job = (training_job *)base;
  fst_dataset data = {.rows = job->rows,
                      .columns = job->columns,
                      .values = job->values,
                      .labels = job->labels,
                      .classes = 2,
                      .weights = job->weights};
  fst_hints hints = {.own_columns = job->own_columns};
  job->training.cancel = cancel;
  return fst_model_train(job->choice, &data, &hints, &job->training,
                         &job->model);
}

static void free_job(training_job *job) {
  fst_model_free(job->model);
  free(job->values);
  free(job->weights);
  free(job->labels);
  free(job);
}

static void rotate_signals(fst_learner *learner) {
  bool inputs[FST_MOST_INPUTS] = {false};
  bool slots[FST_MOST_SIGNALS] = {false};
  fst_model_mark_inputs(learner->model, inputs);
  size_t own = fst_learner_own_inputs(learner);
  for (size_t i = 0; i < learner->signals.count * FST_SIGNAL_INPUTS; i++)
    slots[i / FST_SIGNAL_INPUTS] |= inputs[own + i];
  fst_signals_rotate(&learner->signals, slots,
                     learner->model_tick - TRIAL_STEPS, learner->tick);
}

static void finish(fst_job *base, int status) {
  training_job *job = (training_job *)base;
  fst_learner *learner = job->learner;
  if (status) {
    learner->requested = true;
  } else if (!learner->job_obsolete) {
    fst_model_free(learner->model);
    learner->model = job->model;
    learner->model_tick = learner->job_tick;
    learner->trained = job->time;
    job->model = NULL;
    rotate_signals(learner);
  }
  learner->job_out = learner->job_obsolete = false;
  free_job(job);
}

static training_job *new_job(fst_learner *learner) {
  training_job *job = FST_ARRAY(training_job, 1);
  if (!job)
    return NULL;
  size_t rows = learner->examples.count;
  size_t columns = fst_learner_width(learner);
  *job =
      (training_job){.job = {.run = run, .finish = finish},
                     .learner = learner,
                     .time = learner->time,
                     .choice = learner->config->classifier,
                     .training = {.bins = learner->fleet->tuning.bins,
                                  .seed = learner->fleet->seed + learner->tick},
                     .columns = columns,
                     .own_columns = fst_learner_own_inputs(learner),
                     .values = malloc(rows * columns * sizeof(float)),
                     .weights = FST_ARRAY(float, rows),
                     .labels = FST_ARRAY(uint8_t, rows)};
  if (!job->values || !job->weights || !job->labels) {
    free_job(job);
    return NULL;
  }
  copy_examples(learner, job);
  return job;
}

fst_job *fst_training_take(fst_learner *learner) {
  training_job *job = is_due(learner) ? new_job(learner) : NULL;
  if (!job)
    return NULL;
  learner->requested = false;
  learner->fresh_steps = learner->fresh_errors = 0;
  learner->job_out = true;
  learner->job_tick = learner->tick;
  return &job->job;
}
