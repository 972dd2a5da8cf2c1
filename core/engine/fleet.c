#include "core/engine/parts.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { JOURNAL_LENGTH = 100 };

/* By then a metric that is slower than the step has shown up too. */
enum { STEPS_BEFORE_METRIC_CHECK = 12 };

static bool make_objective(fst_objective *objective,
                           const fst_fleet_config *fleet,
                           const fst_slo_config *config) {
  *objective = (fst_objective){.config = config,
                               .slo = fst_slo_new(fleet, config),
                               .causes = fst_causes_new(fleet, config),
                               .alerts = fst_alerts_new(fleet, config),
                               .training_seconds = NAN};
  return objective->slo && objective->causes && objective->alerts;
}

fst_fleet *fst_fleet_new(const fst_fleet_config *config, fst_logger logger) {
  fst_fleet *fleet = malloc(sizeof *fleet);
  if (!fleet)
    return NULL;
  *fleet = (fst_fleet){
      .config = config,
      .logger = logger,
      .objectives = FST_ARRAY(fst_objective, config->slo_count),
      .slo_results = FST_ARRAY(fst_slo_results, config->slo_count),
      .states = config->states.enable ? fst_states_new(config) : NULL,
      .rebuild_seconds = NAN,
      .state = -1,
      .journal = {.most = JOURNAL_LENGTH}};
  bool made = fleet->objectives && fleet->slo_results &&
              (fleet->states || !config->states.enable);
  for (size_t i = 0; made && i < config->slo_count; i++)
    made = make_objective(&fleet->objectives[i], config, &config->slos[i]);
  if (made)
    return fleet;
  fst_fleet_free(fleet);
  return NULL;
}

void fst_fleet_free(fst_fleet *fleet) {
  if (!fleet)
    return;
  for (size_t i = 0; fleet->objectives && i < fleet->config->slo_count; i++) {
    fst_objective *objective = &fleet->objectives[i];
    fst_slo_free(objective->slo);
    fst_causes_free(objective->causes);
    fst_alerts_free(objective->alerts);
    fst_slo_timeline_release(&objective->timeline);
    free(objective->compliant);
  }
  fst_states_free(fleet->states);
  fst_records_release(&fleet->journal);
  free(fleet->objectives);
  free(fleet->slo_results);
  free(fleet);
}

static void check_metric(const fst_fleet *fleet, fst_objective *objective,
                         const fst_frame *frame) {
  const fst_slo_config *config = objective->config;
  objective->metric_seen |= fst_frame_find_metric(frame, config->metric) >= 0;
  if (objective->metric_seen || fleet->steps != STEPS_BEFORE_METRIC_CHECK)
    return;
  fst_nearest nearest = {.wanted = config->metric};
  for (size_t i = 0; i < frame->metric_count; i++)
    fst_nearest_offer(&nearest, frame->metrics[i].name);
  char *hint = objective->unmatched;
  fst_text_append(hint, sizeof objective->unmatched,
                  "Metric \"%s\", which matches nothing so far",
                  config->metric);
  fst_nearest_append(&nearest, hint, sizeof objective->unmatched);
  fst_log(&fleet->logger, FST_LOG_WARNING, "SLO %s is waiting for %s",
          config->name, hint);
}

static bool is_compliant(const fst_slo_results *results, size_t index) {
  return results->outlooks.items[index].verdict != FST_VIOLATED &&
         results->alarms[index].condition == FST_OKAY;
}

static int step_causes(fst_objective *objective, const fst_frame *frame,
                       bool maintenance, const fst_slo_results *results) {
  if (objective->config->scope == FST_SCOPE_FLEET || maintenance)
    return fst_causes_step(objective->causes, frame,
                           !maintenance && is_compliant(results, 0));
  if (FST_RESERVE(objective->compliant, objective->compliant_capacity,
                  frame->host_count + 1) < 0)
    return -ENOMEM;
  /* The outlooks are for some of the frame's hosts, in the same order. */
  const fst_outlooks *outlooks = &results->outlooks;
  for (size_t host = 0, next = 0; host < frame->host_count; host++) {
    bool covered =
        next < outlooks->count &&
        strcmp(outlooks->items[next].host, frame->hosts[host].name) == 0;
    objective->compliant[host] = !covered || is_compliant(results, next);
    next += covered;
  }
  return fst_causes_step_hosts(objective->causes, frame, objective->compliant);
}

int fst_objective_step(fst_objective *objective, const fst_frame *frame,
                       bool maintenance, fst_slo_results *results) {
  *results = (fst_slo_results){.config = objective->config,
                               .training_seconds = objective->training_seconds};
  int status =
      fst_slo_step(objective->slo, frame, maintenance, &results->outlooks);
  if (status >= 0)
    status = fst_alerts_step(objective->alerts, frame, results->outlooks,
                             maintenance, &results->alarms);
  if (status >= 0)
    status = step_causes(objective, frame, maintenance, results);
  if (status >= 0)
    status = fst_slo_timeline_add(
        &objective->timeline,
        fst_slo_timeline_point_of(frame->start, results, maintenance));
  results->health = fst_slo_get_health(objective->slo);
  return status;
}

double fst_results_violated(const fst_results *results) {
  double violated = NAN;
  for (size_t i = 0; i < results->config->slo_count; i++) {
    fst_outlooks outlooks = results->slos[i].outlooks;
    for (size_t j = 0; j < outlooks.count && !results->maintenance; j++)
      if (outlooks.items[j].verdict != FST_UNJUDGED)
        violated = fmax(violated, outlooks.items[j].verdict == FST_VIOLATED);
  }
  return violated;
}

int fst_deliver(void *delivery, const fst_notice *notice) {
  const fst_delivery *to = delivery;
  /* The notice matters more than its entry in the journal. */
  fst_records_add(&to->fleet->journal, notice);
  return to->sink->notice ? to->sink->notice(to->sink->context, notice) : 0;
}

static int tell_of_states(fst_delivery *to, fst_notice_kind kind,
                          fst_condition condition, const char *words) {
  fst_fleet *fleet = to->fleet;
  bool *told = kind == FST_NOTICE_UNKNOWN_STATE ? &fleet->told_unknown
                                                : &fleet->told_radical;
  /* An alert that was sent is closed, even if Notify is off by then. */
  bool send = condition == FST_OKAY ? *told : fleet->config->states.notify;
  *told = condition != FST_OKAY && (*told || send);
  fst_notice notice = {.kind = kind,
                       .time = to->time,
                       .fleet = fleet->config->name,
                       .condition = condition,
                       .send = send,
                       .probability = NAN,
                       .value = NAN,
                       .limit = NAN,
                       .state = fleet->state};
  fst_text_append(notice.message, sizeof notice.message, "fleet %s: %s",
                  notice.fleet, words);
  return fst_deliver(to, &notice);
}

int fst_close_state_alerts(fst_delivery *to) {
  const char *words =
      "its states are no longer watched, so the alert is closed";
  fst_fleet *fleet = to->fleet;
  fleet->in_unknown_state = false;
  fleet->radical_model = 0;
  int status = 0;
  if (fleet->told_unknown)
    status = tell_of_states(to, FST_NOTICE_UNKNOWN_STATE, FST_OKAY, words);
  if (fleet->told_radical && status >= 0)
    status = tell_of_states(to, FST_NOTICE_MODEL_CHANGE, FST_OKAY, words);
  return status;
}

static int announce_states(fst_delivery *to, const fst_results *results) {
  fst_fleet *fleet = to->fleet;
  const fst_state_reading *reading = results->state;
  fst_time trained = results->states_health.trained;
  int status = 0;
  if (reading->radical_change) {
    fleet->radical_model = trained;
    status = tell_of_states(to, FST_NOTICE_MODEL_CHANGE, FST_WARNING,
                            reading->radical_change);
  } else if (fleet->radical_model && fleet->radical_model != trained) {
    fleet->radical_model = 0;
    status = tell_of_states(to, FST_NOTICE_MODEL_CHANGE, FST_OKAY,
                            "the new model of its states holds");
  }
  bool unknown = reading->state == 0;
  if (status < 0 || unknown == fleet->in_unknown_state ||
      (unknown && results->maintenance))
    return status;
  fleet->in_unknown_state = unknown;
  char words[FST_MESSAGE_SIZE] = "";
  fst_text_append(words, sizeof words, "back in state %u, %s", reading->state,
                  reading->name);
  return tell_of_states(
      to, FST_NOTICE_UNKNOWN_STATE, unknown ? FST_WARNING : FST_OKAY,
      unknown ? "its behaviour is like no known state" : words);
}

static int announce(fst_fleet *fleet, const fst_results *results,
                    const fst_sink *sink) {
  fst_delivery to = {fleet, sink, fleet->now};
  int status = 0;
  for (size_t i = 0; i < fleet->config->slo_count && status >= 0; i++) {
    const fst_objective *objective = &fleet->objectives[i];
    fst_circumstances around = {results->frame, objective->causes, fleet->state,
                                fst_deliver, &to};
    status = fst_alerts_announce(objective->alerts, &around);
  }
  return status >= 0 && results->state ? announce_states(&to, results) : status;
}

static void note_frame(fst_fleet *fleet, const fst_frame *frame) {
  fleet->now = frame->start + frame->step;
  fleet->steps++;
  fleet->reporting = frame->reporting;
  fleet->silent = frame->silent;
  fleet->metric_count = frame->metric_count;
  fleet->maintenance =
      frame->start < fleet->silent_until ||
      fst_windows_cover(&fleet->config->maintenance, frame->start);
}

int fst_fleet_train(fst_fleet *fleet, const fst_cancel *cancel) {
  int status = 0;
  double *seconds;
  for (fst_job *job;
       status >= 0 && (job = fst_fleet_take_job(fleet, &seconds));)
    status = fst_job_do(job, cancel);
  return status;
}

int fst_fleet_step(fst_fleet *fleet, const fst_frame *frame,
                   const fst_sink *sink) {
  note_frame(fleet, frame);
  fst_results results = {.config = fleet->config,
                         .frame = frame,
                         .maintenance = fleet->maintenance,
                         .slos = fleet->slo_results,
                         .states_health = {.accuracy = NAN},
                         .rebuild_seconds = fleet->rebuild_seconds};
  int status = 0;
  for (size_t i = 0; i < fleet->config->slo_count && status >= 0; i++) {
    check_metric(fleet, &fleet->objectives[i], frame);
    status = fst_objective_step(&fleet->objectives[i], frame,
                                fleet->maintenance, &fleet->slo_results[i]);
  }
  fst_state_reading reading;
  if (status >= 0 && fleet->states) {
    status = fst_states_step(fleet->states, frame,
                             fst_results_violated(&results), &reading);
    results.states_health = fst_states_get_health(fleet->states);
    if (!results.states_health.ready)
      fleet->state = -1;
    if (status == 1) {
      results.state = &reading;
      fleet->state = (int)reading.state;
    }
  }
  if (status >= 0 && sink->results)
    status = sink->results(sink->context, &results);
  if (status >= 0)
    status = announce(fleet, &results, sink);
  if (status >= 0 && !fleet->deferred)
    status = fst_fleet_train(fleet, NULL);
  return FST_MIN(status, 0);
}

void fst_fleet_defer_training(fst_fleet *fleet) { fleet->deferred = true; }

fst_job *fst_fleet_take_job(fst_fleet *fleet, double **seconds) {
  for (size_t i = 0; i < fleet->config->slo_count; i++) {
    fst_job *job = fst_slo_take_job(fleet->objectives[i].slo);
    *seconds = &fleet->objectives[i].training_seconds;
    if (job)
      return job;
  }
  *seconds = &fleet->rebuild_seconds;
  return fleet->states ? fst_states_take_job(fleet->states) : NULL;
}

void fst_fleet_silence(fst_fleet *fleet, fst_time until) {
  fleet->silent_until = FST_MIN(until, FST_TIME_MAX);
}

void fst_fleet_relearn(fst_fleet *fleet, fst_time since) {
  fleet->relearned_since = since;
  for (size_t i = 0; i < fleet->config->slo_count; i++) {
    fst_slo_relearn(fleet->objectives[i].slo, since);
    fleet->objectives[i].warmed = true; /* History may be under way */
  }
  if (fleet->states)
    fst_states_relearn(fleet->states, since);
  fleet->states_warmed = true;
}
