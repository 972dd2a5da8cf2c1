#include "core/runtime/live_fleet.h"

#include "core/base/array.h"

#include <math.h>

int fst_live_fleet_init(fst_live_fleet *live, const fst_fleet_config *config,
                        fst_outbox *outbox, fst_sinks *sinks,
                        fst_logger logger) {
  *live = (fst_live_fleet){.config = config,
                           .logger = logger,
                           .outbox = outbox,
                           .sinks = sinks,
                           .framer = fst_framer_new(config, logger),
                           .fleet = fst_fleet_new(config, logger),
                           .closed = fst_steady_time()};
  if (!live->framer || !live->fleet)
    return -ENOMEM;
  fst_fleet_defer_training(live->fleet);
  fst_live_fleet_check_time(live);
  return 0;
}

void fst_live_fleet_release(fst_live_fleet *live) {
  if (live->history)
    live->history->finish(live->history, -ECANCELED);
  fst_framer_free(live->framer);
  fst_fleet_free(live->fleet);
  fst_publisher_release(&live->publisher);
  *live = (fst_live_fleet){0};
}

void fst_live_fleet_add(fst_live_fleet *live, const fst_batch *batch) {
  fst_framer_add(live->framer, batch);
}

void fst_live_fleet_check_time(fst_live_fleet *live) {
  fst_framer_tick(live->framer, fst_wall_time(), fst_steady_time());
}

static fst_drops all_drops(const fst_live_fleet *live) {
  fst_drops drops = *fst_framer_drops(live->framer);
  drops.count[FST_DROP_OVERLOAD] += live->overload;
  return drops;
}

static int post_results(void *context, const fst_results *results) {
  fst_live_fleet *live = context;
  live->must_save |= results->states_health.trained != live->states_trained;
  live->layout_changed |= results->frame->layout != live->layout;
  live->layout = results->frame->layout;
  live->must_save |= results->frame->lost > live->lost;
  live->lost = results->frame->lost;
  live->states_trained = results->states_health.trained;
  live->alerts_changed |= fst_findings_changes(results->findings).count > 0;
  fst_drops drops = all_drops(live);
  fst_outbox_post_values(live->outbox, &live->publisher, results, &drops);
  return 0;
}

static int post_notice(void *context, const fst_notice *notice) {
  fst_live_fleet *live = context;
  live->alerts_changed = true;
  if (!notice->send)
    return 0;
  int status = fst_outbox_hold_notice(live->outbox, notice);
  return fst_sinks_hold(live->sinks, notice) < 0 ? -ENOMEM : status;
}

static void silence(fst_live_fleet *live, const fst_request *request) {
  fst_error error;
  fst_silence asked = {request->host, request->slo, request->text,
                       request->time};
  if (fst_silences_add(fst_fleet_silences(live->fleet), &asked, &error) < 0) {
    fst_log(&live->logger, FST_LOG_ERROR, "fleet %s: a silence is refused: %s",
            live->config->name, error.message);
    return;
  }
  fst_log(
      &live->logger, FST_LOG_INFO, "fleet %s%s%s%s%s: %s %s",
      live->config->name, asked.slo ? ", SLO " : "", asked.slo ? asked.slo : "",
      asked.host ? ", host " : "", asked.host ? asked.host : "",
      asked.end > fst_wall_time() ? "silenced until" : "the silence ended at",
      fst_time_text(asked.end).text);
}

static void retire(fst_live_fleet *live, const char *host) {
  int status = fst_framer_retire(live->framer, host);
  if (status >= 0)
    fst_log(&live->logger, FST_LOG_INFO, "fleet %s: %s %s", live->config->name,
            host,
            status ? "still reports, and is retired if it stops within an hour"
                   : "is retired");
}

static void note_incident(fst_live_fleet *live, const fst_request *request) {
  fst_tracker *tracker = fst_fleet_tracker(live->fleet);
  bool is_label = request->kind == FST_REQUEST_LABEL;
  fst_tracker_note(tracker, request->incident,
                   is_label ? FST_NOTE_LABEL : FST_NOTE_FALSE, request->text);
  const fst_incident *open = fst_tracker_find(tracker, request->incident);
  if (!is_label &&
      fst_fleet_excuse(live->fleet, request->slo, request->host, request->time,
                       open ? open->trouble_to : request->until,
                       request->text) < 0)
    fst_log(&live->logger, FST_LOG_ERROR,
            "fleet %s: out of memory for an incident's note",
            live->config->name);
}

void fst_live_fleet_obey(fst_live_fleet *live, const fst_request *request) {
  live->alerts_changed = true;
  switch (request->kind) {
  case FST_REQUEST_SILENCE:
    silence(live, request);
    break;
  case FST_REQUEST_RETIRE:
    if (request->host)
      retire(live, request->host);
    if (request->slo)
      fst_fleet_retire_slo(live->fleet, request->slo);
    break;
  case FST_REQUEST_LABEL:
  case FST_REQUEST_FALSE:
    note_incident(live, request);
    break;
  case FST_REQUEST_RELEARN:
    fst_fleet_relearn(live->fleet, request->time);
    fst_log(&live->logger, FST_LOG_INFO,
            "fleet %s: forgetting what came before %s", live->config->name,
            fst_time_text(request->time).text);
    break;
  }
}

int fst_live_fleet_close_step(fst_live_fleet *live, const fst_frame **frame) {
  fst_time expected = fst_framer_closed_until(live->framer);
  int status = fst_framer_next(live->framer, frame);
  if (status != 1)
    return status;
  live->closed = fst_steady_time();
  live->closed_wall = fst_wall_time();
  live->alerts_changed |= fst_silences_place(
      fst_fleet_silences(live->fleet), live->closed_wall,
      (*frame)->start + (*frame)->step, (*frame)->start != expected);
  return 1;
}

int fst_live_fleet_answer(fst_live_fleet *live, const fst_frame *frame) {
  fst_sink sink = {post_results, post_notice, live};
  return fst_fleet_step(live->fleet, frame, &sink);
}

int fst_live_fleet_check_stall(fst_live_fleet *live) {
  /* After a start, senders need time to find the daemon again. */
  fst_time grace = live->closed_wall ? 0 : FST_MINUTE;
  fst_time quiet = fst_steady_time() - live->closed;
  fst_time reached = fst_framer_closed_until(live->framer);
  fst_time now = live->closed_wall ? reached + quiet : fst_wall_time();
  fst_time overdue =
      quiet - grace - live->config->step - fst_framer_lateness(live->framer);
  if (overdue > 0)
    live->alerts_changed |= fst_silences_place(fst_fleet_silences(live->fleet),
                                               fst_wall_time(), now, false);
  return fst_fleet_stall(live->fleet, now, overdue,
                         &(fst_sink){NULL, post_notice, live});
}

fst_task fst_live_fleet_take_task(fst_live_fleet *live) {
  fst_task task = {live->history, NULL};
  live->history = NULL;
  if (!task.job)
    task.job = fst_fleet_take_job(live->fleet, &task.seconds);
  return task;
}

void fst_live_fleet_alerts_codec(fst_live_fleet *live, fst_codec *codec) {
  fst_fleet_alerts_codec(live->fleet, codec, fst_wall_time(),
                         &(fst_sink){NULL, post_notice, live});
}

int fst_live_fleet_close_alerts(fst_live_fleet *live) {
  return fst_fleet_close_alerts(live->fleet, fst_wall_time(),
                                &(fst_sink){NULL, post_notice, live});
}

void fst_live_fleet_describe(const fst_live_fleet *live, fst_json *json,
                             bool timeline) {
  fst_json_object(json, NULL);
  fst_fleet_describe(live->fleet, json, timeline);
  fst_json_number(json, "updated",
                  live->closed_wall ? fst_seconds(live->closed_wall) : NAN);
  fst_json_number(json, "lateness",
                  fst_seconds(fst_framer_lateness(live->framer)));
  fst_drops drops = all_drops(live);
  fst_json_object(json, "drops");
  for (fst_drop_reason reason = 0; reason < FST_DROP_COUNT; reason++)
    fst_json_number(json, fst_drop_name(reason), drops.count[reason]);
  fst_json_end_object(json);
  fst_json_end_object(json);
}
