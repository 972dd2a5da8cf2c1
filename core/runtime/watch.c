#include "core/runtime/watch.h"

#include "core/base/array.h"

#include <math.h>

int fst_watch_init(fst_watch *watch, const fst_fleet_config *config,
                   fst_outbox *outbox, fst_logger logger) {
  *watch = (fst_watch){.config = config,
                       .logger = logger,
                       .outbox = outbox,
                       .framer = fst_framer_new(config, logger),
                       .fleet = fst_fleet_new(config, logger),
                       .closed = fst_steady_time()};
  if (!watch->framer || !watch->fleet)
    return -ENOMEM;
  fst_fleet_defer_training(watch->fleet);
  return 0;
}

void fst_watch_release(fst_watch *watch) {
  if (watch->history)
    watch->history->finish(watch->history, -ECANCELED);
  fst_framer_free(watch->framer);
  fst_fleet_free(watch->fleet);
  fst_publisher_release(&watch->publisher);
  *watch = (fst_watch){0};
}

void fst_watch_add(fst_watch *watch, const fst_batch *batch) {
  fst_framer_add(watch->framer, batch);
  watch->heard = fst_steady_time();
}

static uint64_t late_drops(const fst_watch *watch) {
  return fst_framer_drops(watch->framer)->count[FST_DROP_LATE];
}

/* If the whole fleet's clock was ahead and is corrected, every value is late
 * until the future has come. The wall only confirms it, and sets no time. */
static bool was_set_back(const fst_watch *watch, fst_time now) {
  fst_time patience =
      2 * fst_framer_lateness(watch->framer) + watch->config->step;
  return late_drops(watch) > watch->late_before &&
         now - watch->closed > patience &&
         fst_framer_closed_until(watch->framer) > fst_wall_time() + patience;
}

void fst_watch_check_time(fst_watch *watch) {
  fst_time now = fst_steady_time();
  if (watch->heard && now - watch->heard > fst_framer_lateness(watch->framer)) {
    fst_framer_flush(watch->framer);
    watch->heard = 0;
  }
  if (!was_set_back(watch, now))
    return;
  fst_log(&watch->logger, FST_LOG_WARNING,
          "fleet %s had reached %s, but its clocks were set back; following "
          "them",
          watch->config->name,
          fst_time_text(fst_framer_closed_until(watch->framer)).text);
  fst_framer_restart(watch->framer);
}

static fst_drops all_drops(const fst_watch *watch) {
  fst_drops drops = *fst_framer_drops(watch->framer);
  drops.count[FST_DROP_OVERLOAD] += watch->overload;
  return drops;
}

static int post_results(void *context, const fst_results *results) {
  fst_watch *watch = context;
  watch->states_changed |=
      results->states_health.trained != watch->states_trained;
  watch->states_trained = results->states_health.trained;
  fst_drops drops = all_drops(watch);
  fst_outbox_post_values(watch->outbox, &watch->publisher, results, &drops);
  return 0;
}

static int post_notice(void *context, const fst_notice *notice) {
  fst_watch *watch = context;
  watch->alerts_changed = true;
  return notice->send ? fst_outbox_hold_notice(watch->outbox, notice) : 0;
}

void fst_watch_silence(fst_watch *watch, fst_time end) {
  watch->silence_end = end;
  watch->silence_is_new = true;
}

/* A silence is asked for by the wall, and kept in the fleet's time. What is
 * left of it is carried over anew whenever that time jumps, as after a restart.
 */
static void place_silence(fst_watch *watch, const fst_frame *frame) {
  fst_time left = watch->silence_end - watch->closed_wall;
  fst_fleet_silence(watch->fleet,
                    left > 0 ? frame->start + frame->step + left : 0);
  watch->silence_end = left > 0 ? watch->silence_end : 0;
  watch->silence_is_new = false;
  watch->alerts_changed = true;
}

int fst_watch_close_step(fst_watch *watch, const fst_frame **frame) {
  fst_time expected = fst_framer_closed_until(watch->framer);
  int status = fst_framer_next(watch->framer, frame);
  if (status != 1)
    return status;
  watch->closed = fst_steady_time();
  watch->closed_wall = fst_wall_time();
  watch->late_before = late_drops(watch);
  if (watch->silence_is_new ||
      (watch->silence_end && (*frame)->start != expected))
    place_silence(watch, *frame);
  return 1;
}

int fst_watch_answer(fst_watch *watch, const fst_frame *frame) {
  fst_sink sink = {post_results, post_notice, watch};
  return fst_fleet_step(watch->fleet, frame, &sink);
}

fst_task fst_watch_take_task(fst_watch *watch) {
  fst_task task = {watch->history, NULL};
  watch->history = NULL;
  if (!task.job)
    task.job = fst_fleet_take_job(watch->fleet, &task.seconds);
  return task;
}

void fst_watch_alerts_codec(fst_watch *watch, fst_codec *codec) {
  fst_codec_time(codec, &watch->silence_end);
  fst_codec_bool(codec, &watch->silence_is_new);
  fst_fleet_alerts_codec(watch->fleet, codec, fst_wall_time(),
                         &(fst_sink){NULL, post_notice, watch});
}

void fst_watch_describe(const fst_watch *watch, fst_json *json, bool timeline) {
  fst_json_object(json, NULL);
  fst_fleet_describe(watch->fleet, json, timeline);
  fst_json_number(json, "updated",
                  watch->closed_wall ? fst_seconds(watch->closed_wall) : NAN);
  fst_json_number(json, "lateness",
                  fst_seconds(fst_framer_lateness(watch->framer)));
  fst_drops drops = all_drops(watch);
  fst_json_object(json, "drops");
  for (fst_drop_reason reason = 0; reason < FST_DROP_COUNT; reason++)
    fst_json_number(json, fst_drop_name(reason), drops.count[reason]);
  fst_json_end_object(json);
  fst_json_end_object(json);
}
