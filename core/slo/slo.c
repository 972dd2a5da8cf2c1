#include "core/slo/internal.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/slo/training.h"

#include <stdlib.h>

/* Examples that wait for their outcome: about this many in all, and at most
 * this many of one subject. Each subject always has one, though, so that no
 * violation comes without an example of what preceded it. */
enum { WAITING_IN_ALL = 1024, WAITING_EACH = 32 };

/* The age at which a value counts half in a Percentile. */
#define PERCENTILE_HALF_LIFE (2 * FST_WEEK)

typedef struct {
  const fst_frame *frame;
  bool maintenance;
  int metric; /* the SLO's, or -1 */
  int64_t tick;
  int64_t stride; /* a subject gives an example every so many steps */
  double limit;
} step_facts;

fst_slo *fst_slo_new(const fst_fleet_config *fleet,
                     const fst_slo_config *config) {
  fst_slo *slo = FST_ARRAY(fst_slo, 1);
  if (!slo || !(slo->example = fst_example_new(FST_MOST_INPUTS))) {
    free(slo);
    return NULL;
  }
  slo->fleet = fleet;
  slo->config = config;
  slo->horizon = config->horizon / fleet->step;
  slo->sign = fst_slo_config_is_minimum(config) ? -1 : 1;
  slo->budget_rules =
      fst_budget_rules_for(config->target, config->budget_period, fleet->step);
  slo->percentile.share = config->percentile / 100;
  fst_learner_start(&slo->learner, fleet, config);
  return slo;
}

void fst_slo_free(fst_slo *slo) {
  if (!slo)
    return;
  fst_learner_release(&slo->learner);
  fst_subject_release(&slo->whole);
  fst_roll_release(&slo->roll);
  free(slo->example);
  free(slo->outlooks);
  free(slo->values);
  free(slo);
}

double fst_slo_limit(const fst_slo *slo) {
  if (!isnan(slo->config->percentile))
    return fst_percentile_get(&slo->percentile);
  return slo->sign > 0 ? slo->config->max : slo->config->min;
}

static bool covers(const fst_slo *slo, const fst_frame *frame, size_t host) {
  return slo->config->hosts.count ? slo->roll.entries[host].named
                                  : frame->hosts[host].member;
}

static double host_value(const fst_host *host, int metric) {
  const fst_cell *cell = metric < 0 ? NULL : fst_host_cell(host, metric);
  return cell ? cell->value : NAN;
}

static double fleet_value(const fst_slo *slo, const step_facts *step) {
  const fst_frame *frame = step->frame;
  const fst_statistic *statistic = &slo->config->statistic;
  if (step->metric < 0)
    return NAN;
  if (statistic->is_mean && !slo->config->hosts.count)
    return frame->metrics[step->metric].mean;
  fst_moments moments = {0};
  size_t count = 0;
  for (size_t i = 0; i < frame->host_count; i++) {
    double value = covers(slo, frame, i)
                       ? host_value(&frame->hosts[i], step->metric)
                       : NAN;
    if (!isnan(value))
      fst_moments_add(&moments, slo->values[count++] = value);
  }
  return count && statistic->is_mean
             ? moments.mean
             : fst_quantile(slo->values, count, statistic->quantile);
}

static fst_verdict judge(const fst_slo *slo, const fst_subject *subject,
                         double value, double limit) {
  if (isnan(value))
    return slo->config->missing == FST_MISSING_VIOLATION &&
                   subject->has_reported
               ? FST_VIOLATED
               : FST_UNJUDGED;
  if (isnan(limit))
    return FST_UNJUDGED;
  return slo->sign * value > slo->sign * limit ? FST_VIOLATED : FST_MET;
}

/* Examples hold floats, and rounding must not undo a violation. */
static float outcome_of(const fst_slo *slo, const fst_outlook *outlook) {
  float outcome = slo->sign * outlook->value;
  if (outlook->verdict != FST_VIOLATED)
    return outcome;
  return isnan(outcome)
             ? INFINITY
             : fmaxf(outcome, nextafterf(slo->learner.limit, INFINITY));
}

static int learn(fst_slo *slo, const fst_example *example) {
  if (isnan(example->outcome))
    return 0;
  if (slo->watcher.watch)
    slo->watcher.watch(slo->watcher.context, example);
  return fst_learner_learn(&slo->learner, example);
}

/* Gives this step's outcome to the examples whose horizon holds it, and learns
 * those whose horizon has passed. Maintenance spoils a horizon. */
static int settle(fst_slo *slo, fst_subject *subject, const step_facts *step,
                  float outcome) {
  int status = 0;
  fst_example **link = &subject->waiting;
  while (*link) {
    fst_example *example = *link;
    int64_t left = example->tick + slo->horizon - step->tick;
    if (left >= 0)
      example->outcome =
          step->maintenance ? NAN : fmaxf(example->outcome, outcome);
    if (left > 0 && !step->maintenance) {
      link = &example->next;
      continue;
    }
    *link = example->next;
    if (learn(slo, example))
      status = -ENOMEM;
    free(example);
  }
  return status;
}

static int await_outcome(fst_subject *subject, const fst_example *example) {
  fst_example **link = &subject->waiting;
  while (*link)
    link = &(*link)->next;
  *link = fst_example_copy(example);
  return *link ? 0 : -ENOMEM;
}

static void spend_budget(const fst_slo *slo, fst_budget *budget,
                         const step_facts *step, fst_outlook *outlook) {
  const fst_budget_rules *rules = &slo->budget_rules;
  fst_budget_advance(budget, rules, step->tick);
  if (!step->maintenance && outlook->verdict != FST_UNJUDGED)
    fst_budget_count(budget, rules, outlook->verdict == FST_VIOLATED);
  outlook->budget_left = fst_budget_left(budget, rules, step->tick);
  outlook->burn_rate = fst_budget_burn_rate(budget, rules);
}

/* Fills slo->example. Returns how many metrics had a value, or -ENOMEM. */
static int read_inputs(fst_slo *slo, fst_subject *subject, const fst_host *host,
                       const step_facts *step, const fst_outlook *outlook) {
  const fst_frame *frame = step->frame;
  fst_example *example = slo->example;
  *example = (fst_example){.time = frame->start,
                           .tick = step->tick,
                           .weight = step->stride,
                           .value = slo->sign * outlook->value,
                           .outcome = NAN,
                           .width = fst_learner_width(&slo->learner)};
  /* What maintenance does to the SLO metric says nothing of what follows. */
  fst_target_features_point point = {
      .time = frame->start,
      .step = frame->step,
      .horizon = slo->horizon,
      .value = step->maintenance ? NAN : example->value,
      .limit = slo->learner.limit,
      .judged = !step->maintenance && outlook->verdict != FST_UNJUDGED,
      .violated = outlook->verdict == FST_VIOLATED};
  if (slo->horizon)
    fst_target_features_step(&subject->course, &point, example->inputs);
  int known = fst_signals_read(
      &slo->learner.signals, frame, host, step->tick, &subject->traces,
      example->inputs + fst_learner_own_inputs(&slo->learner));
  return known < 0 ? known : known + (slo->horizon && !isnan(outlook->value));
}

/* `turn` spreads the subjects' examples over the steps. */
static int step_subject(fst_slo *slo, fst_subject *subject,
                        const fst_host *host, uint32_t turn,
                        const step_facts *step, fst_outlook *outlook) {
  double value = host ? host_value(host, step->metric) : fleet_value(slo, step);
  *outlook = (fst_outlook){.host = host ? host->name : NULL,
                           .value = value,
                           .limit = step->limit,
                           .verdict = judge(slo, subject, value, step->limit),
                           .probability = NAN,
                           .budget_left = NAN,
                           .burn_rate = NAN,
                           .headroom = slo->sign * (step->limit - value),
                           .eta = FST_NO_ESTIMATE,
                           .rise = NAN,
                           .worst = FST_NO_ESTIMATE};
  if (!isnan(value))
    slo->has_reported = subject->has_reported = true;
  if (!isnan(value) && !isnan(slo->config->percentile) && !step->maintenance)
    fst_percentile_add(&slo->percentile, value, 1);
  if (!isnan(slo->config->target) && subject->has_reported)
    spend_budget(slo, &subject->budget, step, outlook);

  int status = settle(slo, subject, step, outcome_of(slo, outlook));
  int known = read_inputs(slo, subject, host, step, outlook);
  if (known <= 0)
    return known ? known : status;
  fst_learner_predict(&slo->learner, slo->example);
  outlook->probability = slo->example->probability;
  if (!isnan(outlook->probability))
    outlook->basis = FST_BASIS_VIOLATIONS;
  if (step->maintenance || (step->tick + turn) % step->stride)
    return status;
  if (slo->horizon)
    return await_outcome(subject, slo->example) ? -ENOMEM : status;
  slo->example->outcome = outcome_of(slo, outlook);
  return learn(slo, slo->example);
}

/* Makes room for the step, and returns the number of its subjects. */
static int prepare(fst_slo *slo, const fst_frame *frame) {
  const fst_slo_config *config = slo->config;
  bool by_host = config->scope == FST_SCOPE_HOST;
  if ((by_host || config->hosts.count) &&
      fst_roll_sync(&slo->roll, frame, &config->hosts))
    return -ENOMEM;
  if (!by_host)
    return FST_RESERVE(slo->values, slo->value_capacity, frame->host_count)
               ? -ENOMEM
               : 1;
  int count = 0;
  for (size_t i = 0; i < frame->host_count; i++) {
    fst_roll_entry *entry = &slo->roll.entries[i];
    if (!covers(slo, frame, i))
      continue;
    if (!entry->subject && !(entry->subject = FST_ARRAY(fst_subject, 1)))
      return -ENOMEM;
    count++;
  }
  return count;
}

/* After the clock was set back, the ticks go on past every open horizon. */
static int64_t next_tick(const fst_slo *slo, const fst_frame *frame) {
  const fst_learner *learner = &slo->learner;
  if (!learner->tick)
    return 1;
  int64_t steps = (frame->start - learner->time) / frame->step;
  return FST_MIN(learner->tick + (steps > 0 ? steps : slo->horizon + 1),
                 FST_TIME_MAX);
}

static int64_t stride_for(const fst_slo *slo, size_t subjects) {
  int64_t each = WAITING_IN_ALL / FST_MAX(subjects, 1);
  each = FST_MAX(1, FST_MIN(each, WAITING_EACH));
  return FST_MAX(1, (slo->horizon + each - 1) / each);
}

static void prefetch(const void *bytes, size_t size) {
  for (size_t offset = 0; offset < size; offset += 64)
    __builtin_prefetch((const char *)bytes + offset);
}

/* A large fleet is not in the cache. The next hosts' memory arrives while this
 * one is predicted. */
static void prefetch_after(const fst_slo *slo, const fst_frame *frame,
                           size_t host) {
  if (host + 2 >= frame->host_count)
    return;
  const fst_subject *next = slo->roll.entries[host + 1].subject;
  const fst_subject *later = slo->roll.entries[host + 2].subject;
  if (!next || !later)
    return;
  prefetch(later, offsetof(fst_subject, course.seasons));
  __builtin_prefetch(&later->traces);
  __builtin_prefetch(next->waiting);
  prefetch(next->traces.items, next->traces.count * sizeof(fst_trace));
  prefetch(frame->hosts[host + 1].cells,
           frame->hosts[host + 1].cell_count * sizeof(fst_cell));
}

int fst_slo_step(fst_slo *slo, const fst_frame *frame, bool maintenance,
                 fst_outlooks *outlooks) {
  int subjects = prepare(slo, frame);
  if (subjects < 0 ||
      FST_RESERVE(slo->outlooks, slo->outlook_capacity, subjects))
    return -ENOMEM;
  step_facts step = {.frame = frame,
                     .maintenance = maintenance,
                     .metric =
                         fst_frame_find_metric(frame, slo->config->metric),
                     .tick = next_tick(slo, frame),
                     .stride = stride_for(slo, subjects),
                     .limit = fst_slo_limit(slo)};
  if (!isnan(slo->config->percentile))
    fst_percentile_fade(&slo->percentile,
                        exp2(-(double)frame->step / PERCENTILE_HALF_LIFE));
  int status = fst_learner_advance(&slo->learner, frame, step.tick,
                                   slo->sign * step.limit, subjects);
  if (status)
    return status;
  fst_outlook *outlook = slo->outlooks;
  if (slo->config->scope == FST_SCOPE_FLEET)
    status = step_subject(slo, &slo->whole, NULL, 0, &step, outlook++);
  for (size_t i = 0; outlook - slo->outlooks < subjects; i++) {
    const fst_roll_entry *entry = &slo->roll.entries[i];
    prefetch_after(slo, frame, i);
    if (covers(slo, frame, i) &&
        step_subject(slo, entry->subject, &frame->hosts[i], entry->hash, &step,
                     outlook++))
      status = -ENOMEM;
  }
  if (!status)
    *outlooks = (fst_outlooks){.items = slo->outlooks, .count = subjects};
  return status;
}

fst_job *fst_slo_take_job(fst_slo *slo) {
  return fst_training_take(&slo->learner);
}

void fst_slo_request_training(fst_slo *slo) { slo->learner.requested = true; }

void fst_slo_watch(fst_slo *slo, fst_slo_watcher watcher) {
  slo->watcher = watcher;
}

fst_hints fst_slo_hints(const fst_slo *slo) {
  return (fst_hints){.own_columns = fst_learner_own_inputs(&slo->learner)};
}
