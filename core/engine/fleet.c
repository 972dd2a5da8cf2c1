#include "core/engine/parts.h"

#include "core/base/array.h"
#include "core/engine/trouble.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LATEST_NOTICES = 100, MOST_OPEN_ALERTS = 2000 };

fst_fleet *fst_fleet_new(const fst_fleet_config *config, fst_logger logger) {
  fst_fleet *fleet = malloc(sizeof *fleet);
  if (!fleet)
    return NULL;
  *fleet = (fst_fleet){
      .config = config,
      .logger = logger,
      .stages = FST_ALL_STAGES,
      .roles = fst_roles_new(config),
      .samples = fst_host_samples_new(),
      .baseline = config->slo_count ? fst_baseline_new(config) : NULL,
      .findings = fst_findings_new(config),
      .tracker = fst_tracker_new(config),
      .states = config->states.enable ? fst_states_new(config) : NULL,
      .outages = fst_outages_new(config),
      .rebuild_seconds = NAN,
      .state = -1,
      .notices = {.most = LATEST_NOTICES},
      .open = {.most = MOST_OPEN_ALERTS}};
  bool made = fleet->tracker && fleet->roles && fleet->outages &&
              fleet->samples && fleet->findings &&
              (fleet->baseline || !config->slo_count) &&
              (fleet->states || !config->states.enable);
  fst_objective *added;
  for (size_t i = 0; made && i < config->slo_count; i++)
    made = fst_slo_config_is_template(&config->slos[i]) ||
           fst_objective_add(fleet, &config->slos[i], NULL, &added) == 0;
  if (made)
    return fleet;
  fst_fleet_free(fleet);
  return NULL;
}

void fst_fleet_free(fst_fleet *fleet) {
  if (!fleet)
    return;
  while (fleet->objective_count)
    fst_objective_remove(fleet, fleet->objective_count - 1);
  for (size_t i = 0; i < fleet->former_count; i++)
    free(fleet->former[i].bytes);
  fst_names_free(fleet->metrics);
  fst_roles_free(fleet->roles);
  fst_host_samples_free(fleet->samples);
  fst_baseline_free(fleet->baseline);
  fst_inputs_release(&fleet->inputs);
  fst_findings_free(fleet->findings);
  fst_tracker_free(fleet->tracker);
  fst_states_free(fleet->states);
  fst_outages_free(fleet->outages);
  fst_silences_release(&fleet->silences);
  fst_records_release(&fleet->notices);
  fst_records_release(&fleet->open);
  free((void *)fleet->objectives);
  free(fleet->slo_results);
  free(fleet->former);
  free(fleet);
}

double fst_results_violated(const fst_results *results) {
  double violated = NAN;
  for (size_t i = 0; i < results->slo_count; i++) {
    fst_outlooks outlooks = results->slos[i].outlooks;
    for (size_t j = 0; j < outlooks.count && !results->slos[i].maintenance; j++)
      if (outlooks.items[j].verdict != FST_UNJUDGED)
        violated = fmax(violated, outlooks.items[j].verdict == FST_VIOLATED);
  }
  return violated;
}

static void note_metrics(fst_fleet *fleet, const fst_frame *frame) {
  fst_names_free(fleet->metrics);
  fleet->metrics = fst_names_new();
  bool whole = fleet->metrics;
  for (size_t i = 0; whole && i < frame->metric_count; i++)
    whole = fst_names_add(fleet->metrics, frame->metrics[i].name) >= 0;
  fleet->layout = whole ? frame->layout : 0;
}

static void note_frame(fst_fleet *fleet, const fst_frame *frame) {
  fleet->now = frame->start + frame->step;
  if (frame->layout != fleet->layout)
    note_metrics(fleet, frame);
  fleet->reporting = frame->reporting;
  fleet->silent = frame->silent;
  fleet->metric_count = frame->metric_count;
  fleet->maintenance =
      fst_silences_cover(&fleet->silences, NULL, frame->start) ||
      fst_windows_cover(&fleet->config->maintenance, frame->start);
}

static int step_slos(fst_delivery *to, fst_results *results) {
  fst_fleet *fleet = to->fleet;
  const fst_frame *frame = results->frame;
  int status = fst_templates_follow(to, frame);
  results->slos = fleet->slo_results;
  results->slo_count = fleet->objective_count;
  for (size_t i = 0; i < fleet->objective_count && status >= 0; i++) {
    fst_objective *objective = fleet->objectives[i];
    status =
        fst_objective_step(fleet, objective, frame, &fleet->slo_results[i]);
    if (status >= 0)
      status = fst_mark_trouble(fleet->baseline, frame, &fleet->slo_results[i],
                                &objective->trouble_streak);
  }
  if (status >= 0 && fleet->maintenance)
    status = fst_baseline_mark_trouble(fleet->baseline, frame, NULL);
  return status < 0 ? status : fst_baseline_step(fleet->baseline, frame);
}

static int step_states(fst_fleet *fleet, fst_results *results,
                       fst_state_reading *reading) {
  int status = fst_states_step(fleet->states, results->frame, results->roles,
                               fst_results_violated(results), reading);
  results->states_health = fst_states_get_health(fleet->states);
  if (!results->states_health.ready)
    fleet->state = -1;
  if (status == 1) {
    results->state = reading;
    fleet->state = (int)reading->state;
  }
  return status;
}

fst_tracker *fst_fleet_tracker(const fst_fleet *fleet) {
  return fleet->tracker;
}

int fst_fleet_excuse(fst_fleet *fleet, const char *slo, const char *host,
                     fst_time from, fst_time to, bool excused) {
  int status = 0;
  for (size_t i = 0; i < fleet->objective_count && from < to && status >= 0;
       i++) {
    fst_objective *objective = fleet->objectives[i];
    if (!slo || !strcmp(slo, objective->config->name))
      status = fst_slo_excuse(objective->slo, host, from, to, excused);
  }
  return status;
}

static int excuse_incident(fst_fleet *fleet, const fst_incident *incident) {
  bool all = incident->slo_count == FST_INCIDENT_SLOS; /* some may be missing */
  int status = 0;
  for (size_t i = 0; i < incident->slo_count && status >= 0; i++) {
    const fst_incident_slo *slo = &incident->slos[i];
    status = fst_fleet_excuse(
        fleet, all ? NULL : slo->name, all || !*slo->host ? NULL : slo->host,
        incident->trouble_from, incident->trouble_to, true);
  }
  return status;
}

static int announce_and_track(fst_delivery *to, const fst_results *results) {
  fst_fleet *fleet = to->fleet;
  if (!(fleet->stages & FST_STAGE_SLOS))
    return fst_announce(to, results);
  /* The notices matter more than their incident. */
  fst_track_results(
      fleet->tracker, results,
      (fst_causes){.baseline = fleet->baseline, .roles = fleet->roles});
  int status = fst_announce(to, results);
  const fst_incident *ended =
      fst_tracker_end_step(fleet->tracker, fst_findings_all(fleet->findings));
  return ended && status >= 0 ? excuse_incident(fleet, ended) : status;
}

int fst_fleet_step(fst_fleet *fleet, const fst_frame *frame,
                   const fst_sink *sink) {
  note_frame(fleet, frame);
  fst_delivery to = {fleet, sink, fleet->now};
  fst_results results = {.config = fleet->config,
                         .frame = frame,
                         .maintenance = fleet->maintenance,
                         .roles = fst_roles_list(fleet->roles),
                         .findings = fleet->findings,
                         .states_health = {.accuracy = NAN},
                         .rebuild_seconds = fleet->rebuild_seconds};
  fst_state_reading reading;
  int status = fst_roles_step(fleet->roles, frame);
  if (status >= 0 && fleet->stages == FST_ALL_STAGES)
    status = fst_host_samples_step(fleet->samples, frame, results.roles);
  if (status >= 0 && fleet->stages & FST_STAGE_SLOS && fleet->baseline)
    status = step_slos(&to, &results);
  if (status >= 0 && fleet->stages & FST_STAGE_FINDINGS)
    status = fst_findings_step(fleet->findings, frame, results.roles,
                               fleet->maintenance);
  if (status >= 0 && fleet->stages & FST_STAGE_STATES && fleet->states)
    status = step_states(fleet, &results, &reading);
  if (status >= 0 && sink->results)
    status = sink->results(sink->context, &results);
  if (status >= 0)
    status = announce_and_track(&to, &results);
  if (status >= 0 && !fleet->deferred)
    status = fst_fleet_train(fleet, NULL);
  return FST_MIN(status, 0);
}

void fst_fleet_defer_training(fst_fleet *fleet) { fleet->deferred = true; }

fst_job *fst_fleet_take_job(fst_fleet *fleet, double **seconds) {
  size_t turns = fleet->objective_count + 1;
  for (size_t i = 0; i < turns; i++) {
    size_t index = fleet->next_trained++ % turns;
    fst_objective *objective = index ? fleet->objectives[index - 1] : NULL;
    fst_job *job = objective       ? fst_slo_take_job(objective->slo)
                   : fleet->states ? fst_states_take_job(fleet->states)
                                   : NULL;
    *seconds =
        objective ? &objective->training_seconds : &fleet->rebuild_seconds;
    fleet->training = job ? objective : NULL;
    if (job)
      return job;
  }
  return NULL;
}

int fst_fleet_train(fst_fleet *fleet, const fst_cancel *cancel) {
  int status = 0;
  double *seconds;
  for (fst_job *job;
       status >= 0 && (job = fst_fleet_take_job(fleet, &seconds));)
    status = fst_job_do(job, cancel);
  return status;
}

fst_silences *fst_fleet_silences(fst_fleet *fleet) { return &fleet->silences; }

const fst_findings *fst_fleet_findings(const fst_fleet *fleet) {
  return fleet->findings;
}

fst_states *fst_fleet_states(fst_fleet *fleet) { return fleet->states; }

int fst_fleet_finish(fst_fleet *fleet) {
  if (!fleet->states)
    return 0;
  fst_states_end_history(fleet->states);
  fst_states_request_training(fleet->states);
  return fst_job_do(fst_states_take_job(fleet->states), NULL);
}

void fst_fleet_relearn(fst_fleet *fleet, fst_time since) {
  fleet->relearned_since = since;
  for (size_t i = 0; i < fleet->objective_count; i++) {
    fst_slo_relearn(fleet->objectives[i]->slo, since);
    fleet->objectives[i]->warmed = true; /* History may be under way */
  }
  fst_findings_relearn(fleet->findings);
  if (fleet->states)
    fst_states_relearn(fleet->states, since);
  fleet->warmed_templates = fst_templates_digest(fleet->config);
  fleet->states_warmed = fleet->findings_warmed = true;
}
