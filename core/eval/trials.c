#include "core/eval/trials.h"

#include "core/base/array.h"
#include "core/base/random.h"
#include "core/learn/ensemble/blend.h"
#include "core/learn/ensemble/odds.h"
#include "core/learn/folds.h"
#include "core/slo/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
  FOLDS = 10,
  STRETCHES = 10,
  UNTESTED_STRETCHES = 2,
  DRAWS = 10,
  DRAW_TESTS = 500
};

typedef enum { LEFT_OUT, TRAINS, TESTS } role;

/* Sums over rounds, in each of which every row has a role. */
typedef struct {
  fst_trial_task task;
  fst_dataset all;
  uint8_t *all_labels;
  uint8_t *roles;
  fst_votes *votes; /* for `auto`, by row */
  fst_blend blend;
  size_t
      blended; /* forward in time: the rows that the blend has learned from */
  bool forward;
  float *inputs; /* room for the rows that train */
  uint8_t *labels;
  double tested[2], alarms[2]; /* by class */
  double squared_errors;
  double models, train_seconds, classify_seconds;
} trial;

const char *fst_trial_name(int classifier) {
  return classifier == FST_MAJORITY ? "majority"
                                    : fst_classifier_name(classifier);
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

/* Whether the outcome of `row` was known at the time of `later`. */
static bool is_known(const fst_example_table *examples, size_t row,
                     size_t later) {
  return examples->items[row]->time + examples->horizon <
         examples->items[later]->time;
}

/* The share of an independent outcome that a row is worth: the rows of one
 * horizon make one together. */
static double worth_of_rows(const fst_example_table *examples) {
  double span =
      examples->items[examples->rows - 1]->time - examples->items[0]->time;
  return examples->horizon
             ? fmin(fabs(span) / examples->horizon / examples->rows, 0.5)
             : 0.5;
}

/* The regressions know no limit, so their answers stand. The distribution
 * around them is learned anew. */
static void vote_forecasts(trial *t) {
  const fst_example_table *examples = t->task.examples;
  fst_peak_model model;
  fst_peak_model_start(&model);
  for (size_t row = 0, known = 0; row < examples->rows; row++) {
    for (; is_known(examples, known, row); known++) {
      const fst_example *past = examples->items[known];
      if (past->peak.size > 0)
        fst_peak_model_learn(&model, &past->peak, &(fst_peak_record){0},
                             past->outcome, t->task.limit,
                             worth_of_rows(examples));
    }
    fst_peak_model_fit(&model);
    const fst_peak *peak = &examples->items[row]->peak;
    t->votes[row] = (fst_votes){{NAN, NAN, NAN, NAN, NAN}};
    if (peak->size > 0)
      t->votes[row].log_odds[FST_FORECAST] =
          fst_clamp_log_odds(fst_peak_log_odds(&model, peak, t->task.limit));
  }
}

static int trial_start(trial *t, const fst_trial_task *task) {
  const fst_example_table *examples = task->examples;
  size_t rows = examples->rows;
  *t = (trial){.task = *task,
               .all_labels = FST_ARRAY(uint8_t, rows),
               .roles = FST_ARRAY(uint8_t, rows),
               .votes = FST_ARRAY(fst_votes, rows),
               .blend = fst_blend_start(examples->horizon > 0),
               .inputs = FST_ARRAY(float, rows * examples->columns),
               .labels = FST_ARRAY(uint8_t, rows)};
  t->all = (fst_dataset){.rows = rows,
                         .columns = examples->columns,
                         .values = examples->inputs,
                         .labels = t->all_labels,
                         .classes = 2};
  if (!t->all_labels || !t->roles || !t->votes || !t->inputs || !t->labels)
    return -ENOMEM;
  for (size_t row = 0; row < rows; row++)
    t->all_labels[row] = examples->items[row]->outcome > task->limit;
  if (task->classifier == FST_CLASSIFIER_AUTO)
    vote_forecasts(t);
  return 0;
}

static fst_dataset training_rows(trial *t) {
  const fst_dataset *all = &t->all;
  fst_dataset chosen = {0, all->columns, t->inputs, t->labels, 2, NULL};
  for (size_t row = 0; row < all->rows; row++) {
    if (t->roles[row] != TRAINS)
      continue;
    memcpy(t->inputs + chosen.rows * all->columns, fst_dataset_row(all, row),
           all->columns * sizeof *t->inputs);
    t->labels[chosen.rows++] = all->labels[row];
  }
  return chosen;
}

static double base_rate(const fst_dataset *data) {
  size_t violations = 0;
  for (size_t row = 0; row < data->rows; row++)
    violations += data->labels[row];
  return (double)violations / data->rows;
}

static double blend_row(trial *t, const fst_model *model, size_t row) {
  const fst_example_table *examples = t->task.examples;
  for (; t->forward && is_known(examples, t->blended, row); t->blended++)
    fst_blend_learn(&t->blend, &t->votes[t->blended], t->all.labels[t->blended],
                    worth_of_rows(examples));
  float forecast = t->votes[row].log_odds[FST_FORECAST];
  t->votes[row] = fst_model_vote(model, fst_dataset_row(&t->all, row));
  t->votes[row].log_odds[FST_FORECAST] = forecast;
  float given =
      t->forward && t->task.as_given ? examples->items[row]->probability : NAN;
  return isnan(given) ? fst_blend_probability(&t->blend, &t->votes[row])
                      : given;
}

/* Without a model, every row is given the probability `otherwise`. */
static void test(trial *t, const fst_model *model, double otherwise) {
  for (size_t row = 0; row < t->all.rows; row++) {
    if (t->roles[row] != TESTS)
      continue;
    double chance =
        t->task.classifier == FST_CLASSIFIER_AUTO ? blend_row(t, model, row)
        : model ? fst_model_predict(model, fst_dataset_row(&t->all, row))
                : otherwise;
    uint8_t label = t->all.labels[row];
    t->tested[label]++;
    t->alarms[label] += chance > 0.5;
    t->squared_errors += (chance - label) * (chance - label);
  }
}

static int trial_round(trial *t) {
  const fst_example_table *examples = t->task.examples;
  fst_dataset chosen = training_rows(t);
  if (!chosen.rows || !memchr(t->roles, TESTS, t->all.rows))
    return 0;
  fst_model *model = NULL;
  double start = cpu_seconds();
  double rate = base_rate(&chosen);
  if (t->task.classifier != FST_MAJORITY &&
      fst_model_train(t->task.classifier, &chosen, &examples->hints,
                      &examples->training, &model) < 0)
    return -ENOMEM;
  if (!t->forward)
    fst_blend_assume(&t->blend, rate * chosen.rows * worth_of_rows(examples));
  double trained = cpu_seconds();
  test(t, model, rate);
  t->classify_seconds += cpu_seconds() - trained;
  t->train_seconds += trained - start;
  t->models++;
  fst_model_free(model);
  return 0;
}

static double share(double part, double whole) {
  return whole > 0 ? part / whole : NAN;
}

static fst_trial_score trial_finish(trial *t) {
  free(t->all_labels);
  free(t->roles);
  free(t->votes);
  free(t->inputs);
  free(t->labels);
  double tested = t->tested[0] + t->tested[1];
  double detection = share(t->alarms[1], t->tested[1]);
  double false_alarm = share(t->alarms[0], t->tested[0]);
  return (fst_trial_score){
      .detection = detection,
      .false_alarm = false_alarm,
      .balanced_accuracy = (detection + 1 - false_alarm) / 2,
      .brier = share(t->squared_errors, tested),
      .train_seconds = share(t->train_seconds, t->models),
      .classify_seconds = share(t->classify_seconds, tested),
  };
}

int fst_trial_folds(const fst_trial_task *task, fst_trial_score *score) {
  trial t;
  uint8_t *fold_of =
      trial_start(&t, task) < 0
          ? NULL
          : fst_folds_deal(&t.all, FOLDS, task->examples->training.seed);
  int status = fold_of ? 0 : -ENOMEM;
  for (size_t fold = 0; !status && fold < FOLDS; fold++) {
    for (size_t row = 0; row < t.all.rows; row++)
      t.roles[row] = fold_of[row] == fold ? TESTS : TRAINS;
    status = trial_round(&t);
  }
  free(fold_of);
  *score = trial_finish(&t);
  return status;
}

int fst_trial_forward(const fst_trial_task *task, fst_trial_score *score) {
  const fst_example_table *examples = task->examples;
  trial t;
  int status = trial_start(&t, task);
  t.forward = true;
  for (size_t i = UNTESTED_STRETCHES; !status && i < STRETCHES; i++) {
    size_t first = i * examples->rows / STRETCHES;
    size_t end = (i + 1) * examples->rows / STRETCHES;
    for (size_t row = 0; row < end; row++)
      t.roles[row] = row >= first                     ? TESTS
                     : is_known(examples, row, first) ? TRAINS
                                                      : LEFT_OUT;
    status = trial_round(&t);
  }
  *score = trial_finish(&t);
  return status;
}

int fst_trial_small(const fst_trial_task *task, size_t size,
                    fst_trial_score *score) {
  trial t;
  size_t rows = task->examples->rows;
  uint32_t *order =
      trial_start(&t, task) < 0 ? NULL : FST_ARRAY(uint32_t, rows);
  int status = order ? 0 : -ENOMEM;
  for (size_t row = 0; !status && row < rows; row++)
    order[row] = row;
  fst_random random = {task->examples->training.seed};
  for (size_t draw = 0; !status && draw < DRAWS; draw++) {
    fst_random_shuffle(&random, order, rows);
    for (size_t i = 0; i < rows; i++)
      t.roles[order[i]] = i < size                ? TRAINS
                          : i < size + DRAW_TESTS ? TESTS
                                                  : LEFT_OUT;
    status = trial_round(&t);
  }
  free(order);
  *score = trial_finish(&t);
  return status;
}
