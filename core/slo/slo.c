#include "core/slo/internal.h"

#include "core/base/array.h"
#include "core/slo/prefetch.h"
#include "core/slo/training.h"

#include <math.h>
#include <stdlib.h>

/* Examples that wait for their outcome: about this many in all, and at most
 * this many of one subject. Each subject always has one, though, so that no
 * violation comes without an example of what preceded it. */
enum { WAITING_IN_ALL = 1024, WAITING_EACH = 32 };

/* The age at which a value counts half in a Percentile. */
#define PERCENTILE_HALF_LIFE (2 * FST_WEEK)

fst_subject *fst_slo_subject_in(void *item, const char *name) {
  fst_subject **subject = item;
  if (!*subject && (*subject = malloc(sizeof **subject)))
    **subject = fst_subject_start(name);
  return *subject;
}

static void free_subject(void *item) {
  fst_subject *subject = *(fst_subject **)item;
  if (subject)
    fst_subject_release(subject);
  free(subject);
}

fst_slo *fst_slo_new(const fst_fleet_config *fleet,
                     const fst_slo_config *config) {
  fst_slo *slo = FST_ARRAY(fst_slo, 1);
  if (!slo)
    return NULL;
  slo->fleet = fleet;
  slo->config = config;
  slo->horizon = config->horizon / fleet->step;
  slo->sign = fst_slo_config_is_minimum(config) ? -1 : 1;
  slo->percentile.share = config->percentile / 100;
  slo->hosts =
      (fst_host_table){.size = sizeof(fst_subject *), .release = free_subject};
  slo->instances = (fst_host_table){.size = sizeof(fst_instances),
                                    .release = fst_instances_release,
                                    .context = slo};
  fst_learner_start(&slo->learner, fleet, config);
  slo->example = fst_example_new(FST_MOST_INPUTS);
  slo->labeller = fst_labeller_new(fleet, config);
  if (slo->example && slo->labeller)
    return slo;
  fst_slo_free(slo);
  return NULL;
}

void fst_slo_free(fst_slo *slo) {
  if (!slo)
    return;
  fst_learner_release(&slo->learner);
  fst_subject_release(&slo->whole);
  fst_host_table_release(&slo->hosts);
  fst_host_table_release(&slo->instances);
  free(slo->example);
  fst_examples_drop_before(&slo->settled, INT64_MAX);
  free(slo->outlooks);
  fst_labeller_free(slo->labeller);
  free(slo);
}

double fst_slo_limit(const fst_slo *slo) {
  if (!isnan(slo->config->percentile))
    return fst_percentile_get(&slo->percentile);
  return fst_fixed_limit(slo->config);
}

void fst_slo_use_roles(fst_slo *slo, const fst_role_list *roles) {
  fst_labeller_use_roles(slo->labeller, roles);
}

void fst_slo_use_inputs(fst_slo *slo, fst_inputs *inputs) {
  slo->inputs = inputs;
}

/* Examples hold floats, and rounding must not undo a violation. */
static float outcome_of(const fst_slo *slo, const fst_label *label) {
  float outcome = slo->sign * label->level;
  if (label->verdict != FST_VIOLATED)
    return outcome;
  return isnan(outcome)
             ? INFINITY
             : fmaxf(outcome, nextafterf(slo->learner.limit, INFINITY));
}

static int learn(fst_slo *slo, fst_subject *subject,
                 const fst_example *example) {
  if (isnan(example->outcome))
    return 0;
  if (slo->fleet->whole_input) {
    fst_example *copy = fst_example_copy(example);
    if (!copy)
      return -ENOMEM;
    copy->next = slo->settled;
    slo->settled = copy;
  }
  return fst_learner_learn(&slo->learner, subject, example);
}

/* Gives this step's outcome to the examples whose horizon holds it, and learns
 * those whose horizon has passed. Maintenance spoils a horizon. */
static int settle(fst_slo *slo, fst_subject *subject, int64_t tick,
                  bool maintenance, float outcome) {
  int status = 0;
  fst_example **link = &subject->waiting;
  while (*link) {
    fst_example *example = *link;
    int64_t left = example->tick + slo->horizon - tick;
    if (left >= 0)
      example->outcome = maintenance ? NAN : fmaxf(example->outcome, outcome);
    if (left > 0 && !maintenance) {
      link = &example->next;
      continue;
    }
    *link = example->next;
    if (learn(slo, subject, example))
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

static int step_subject(fst_slo *slo, fst_subject *subject, int index,
                        const fst_slo_step_facts *step, fst_outlook *outlook) {
  const fst_host *host = index < 0 ? NULL : &step->frame->hosts[index];
  fst_label label;
  int status = fst_labeller_label(slo->labeller, &subject->label, index,
                                  step->limit, &label);
  double value = label.value;
  bool maintenance = label.notes.maintenance;
  *outlook = (fst_outlook){.host = host ? host->name : NULL,
                           .value = value,
                           .limit = step->limit,
                           .verdict = label.verdict,
                           .probability = NAN,
                           .budget_left = label.budget_left,
                           .burn_rate = label.burn_rate,
                           .headroom = slo->sign * (step->limit - label.level),
                           .eta = FST_NO_ESTIMATE,
                           .rise = NAN,
                           .worst = FST_NO_ESTIMATE,
                           .notes = label.notes};
  slo->has_reported |= subject->label.has_reported;
  if (!isnan(value) && !isnan(slo->config->percentile) && !maintenance)
    fst_percentile_add(&slo->percentile, value, 1);

  if (settle(slo, subject, step->tick, maintenance, outcome_of(slo, &label)))
    status = -ENOMEM;
  int known = fst_slo_predict(slo, subject, index, step, &label, outlook);
  if (known <= 0)
    return known ? known : status;
  /* The hash spreads the subjects' examples over the steps. */
  if (maintenance || (step->tick + subject->hash) % step->stride)
    return status;
  if (slo->horizon)
    return await_outcome(subject, slo->example) ? -ENOMEM : status;
  slo->example->outcome = outcome_of(slo, &label);
  return learn(slo, subject, slo->example);
}

/* Makes room for the step, and returns the number of its subjects. */
static int prepare(fst_slo *slo, const fst_frame *frame) {
  if (slo->config->scope == FST_SCOPE_FLEET)
    return 1;
  if (fst_host_table_follow(&slo->hosts, frame))
    return -ENOMEM;
  int count = 0;
  for (size_t i = 0; i < frame->host_count; i++) {
    if (!fst_labeller_covers(slo->labeller, i))
      continue;
    if (!fst_slo_subject_in(fst_host_table_at(&slo->hosts, i),
                            frame->hosts[i].name))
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
  int64_t each = WAITING_IN_ALL / fst_slo_crowding(slo->fleet, slo->config) /
                 FST_MAX(subjects, 1);
  each = FST_MAX(1, FST_MIN(each, WAITING_EACH));
  return FST_MAX(1, (slo->horizon + each - 1) / each);
}

static fst_subject *subject_at(const fst_slo *slo, size_t host) {
  return *(fst_subject **)fst_host_table_at(&slo->hosts, host);
}

/* A large fleet is not in the cache. The next hosts' memory arrives while this
 * one is predicted. */
static void prefetch_after(const fst_slo *slo, const fst_frame *frame,
                           size_t host) {
  if (host + 2 >= frame->host_count)
    return;
  const fst_subject *next = subject_at(slo, host + 1);
  const fst_subject *later = subject_at(slo, host + 2);
  if (!next || !later)
    return;
  fst_prefetch(later, offsetof(fst_subject, features.seasons));
  fst_seasons_prefetch(&later->features.seasons, frame->start);
  fst_prefetch(next->waiting, offsetof(fst_example, votes));
  fst_prefetch(next->forecaster, 512);
  fst_inputs_prefetch(slo->inputs, frame, host + 1);
}

int fst_slo_step(fst_slo *slo, const fst_frame *frame, bool maintenance,
                 fst_outlooks *outlooks) {
  fst_examples_drop_before(&slo->settled, INT64_MAX);
  if (fst_labeller_begin(slo->labeller, frame, maintenance))
    return -ENOMEM;
  int subjects = prepare(slo, frame);
  if (subjects < 0 ||
      FST_RESERVE(slo->outlooks, slo->outlook_capacity, subjects))
    return -ENOMEM;
  fst_slo_step_facts step = {.frame = frame,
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
    status = step_subject(slo, &slo->whole, -1, &step, outlook++);
  for (size_t i = 0; outlook - slo->outlooks < subjects; i++) {
    prefetch_after(slo, frame, i);
    if (fst_labeller_covers(slo->labeller, i) &&
        step_subject(slo, subject_at(slo, i), (int)i, &step, outlook++))
      status = -ENOMEM;
  }
  slo->learner.watched += slo->saw_value;
  slo->saw_value = false;
  if (!status)
    *outlooks = (fst_outlooks){.items = slo->outlooks, .count = subjects};
  return status;
}

fst_job *fst_slo_take_job(fst_slo *slo) {
  return fst_training_take(&slo->learner);
}

void fst_slo_request_training(fst_slo *slo) { slo->learner.requested = true; }
