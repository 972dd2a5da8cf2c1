#include "core/runtime/checkpoint.h"

#include "core/base/file.h"
#include "core/codec/format1.h"
#include "core/codec/section.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The page joins report.json with the recent steps of status.json. */
enum { MOST_STEPS_BETWEEN_REPORTS = 30 };

/* A file is written again no sooner than this many times what it cost. */
enum { REST_FACTOR = 50 };

typedef void (*fleet_coder)(fst_live_fleet *live, fst_codec *codec);

/* What is done with each fleet of one file. */
typedef struct {
  fst_checkpoint *checkpoint;
  fleet_coder code;
  bool has_alerts; /* which must be closed if the fleet is gone */
} fleet_walk;

/* It is loaded without SLOs and states, which closes their alerts. */
static void close_former_fleet(fst_checkpoint *checkpoint, const char *name,
                               fst_codec *codec) {
  fst_fleet_config bare = checkpoint->config->fleets[0];
  bare.name = (char *)name;
  bare.slo_count = 0;
  bare.states.enable = false;
  fst_live_fleet former = {.outbox = checkpoint->outbox,
                           .sinks = checkpoint->sinks,
                           .fleet = fst_fleet_new(&bare, checkpoint->logger)};
  if (fst_codec_allocated(codec, former.fleet))
    fst_live_fleet_alerts_codec(&former, codec);
  if (!codec->status)
    codec->status = fst_live_fleet_close_alerts(&former);
  fst_fleet_free(former.fleet);
}

static void load_by_name(void *context, const char *name, fst_codec *codec) {
  const fleet_walk *walk = context;
  const fst_config *config = walk->checkpoint->config;
  const fst_fleet_config *found = fst_config_find_fleet(config, name);
  if (found)
    walk->code(&walk->checkpoint->fleets[found - config->fleets], codec);
  else if (walk->has_alerts)
    close_former_fleet(walk->checkpoint, name, codec);
}

static void code_each_fleet(fleet_walk *walk, fst_codec *codec) {
  const fst_config *config = walk->checkpoint->config;
  for (size_t i = 0; i < config->fleet_count; i++)
    FST_GROUP(codec, config->fleets[i].name,
              walk->code(&walk->checkpoint->fleets[i], codec));
  for (const char *name; walk->has_alerts && (name = fst_section_next(codec));)
    FST_GROUP(codec, name, close_former_fleet(walk->checkpoint, name, codec));
}

static void code_fleets(fleet_walk walk, fst_codec *codec) {
  if (codec->version == 1)
    fst_format1_parts(codec, load_by_name, &walk);
  else
    FST_GROUP(codec, "fleets", code_each_fleet(&walk, codec));
}

static void code_fleet_models(fst_live_fleet *live, fst_codec *codec) {
  if (codec->version == 1) {
    size_t end = fst_format1_begin(codec);
    fst_framer_codec(live->framer, codec);
    fst_format1_end(codec, end);
  } else {
    FST_SECTION(codec, "series", 2, fst_framer_codec(live->framer, codec));
  }
  fst_fleet_models_codec(live->fleet, codec);
}

static void code_models(void *checkpoint, fst_codec *codec) {
  code_fleets((fleet_walk){checkpoint, code_fleet_models, false}, codec);
}

/* The queues come first, as loading the fleets may add to them. */
static void code_queues_and_alerts(fst_checkpoint *checkpoint,
                                   fst_codec *codec) {
  if (codec->version == 1) {
    fst_outbox_codec(checkpoint->outbox, codec);
  } else {
    FST_SECTION(codec, "outbox", 2,
                fst_outbox_codec(checkpoint->outbox, codec));
    FST_GROUP(codec, "sinks", fst_sinks_codec(checkpoint->sinks, codec));
  }
  code_fleets((fleet_walk){checkpoint, fst_live_fleet_alerts_codec, true},
              codec);
}

static void code_alerts(void *checkpoint, fst_codec *codec) {
  if (codec->version == 1)
    code_queues_and_alerts(checkpoint, codec);
  else
    FST_GROUP(codec, "alerts", code_queues_and_alerts(checkpoint, codec));
}

/* After a crash the models are older than the last published step, which must
 * not be published again. */
static void code_fleet_position(fst_live_fleet *live, fst_codec *codec) {
  fst_time position =
      codec->loading ? 0 : fst_framer_closed_until(live->framer);
  if (codec->version == 1)
    fst_codec_time(codec, &position);
  else
    FST_SECTION(codec, "position", 2, fst_codec_time(codec, &position));
  if (codec->loading)
    fst_framer_skip_to(live->framer, position);
}

static void code_position(void *checkpoint, fst_codec *codec) {
  code_fleets((fleet_walk){checkpoint, code_fleet_position, false}, codec);
}

/* rrdtool fixes a file's heartbeat when it makes the file, at two steps. */
static void note_longer_step(fst_checkpoint *checkpoint, const char *fleet,
                             const char *block, fst_time before, fst_time now) {
  if (!before || now <= before)
    return;
  fst_error_set(&checkpoint->longer_step,
                "the Step of fleet %s%s has risen from %s to %s, and RRD files "
                "that were made before may now stay blank; "
                "move them away, or run \"rrdtool tune FILE --heartbeat "
                "SOURCE:%.0f\" on each. A restart clears this",
                fleet, block, fst_duration_text(before).text,
                fst_duration_text(now).text, 2 * fst_seconds(now));
  fst_log(&checkpoint->logger, FST_LOG_WARNING, "%s",
          checkpoint->longer_step.message);
}

static void compare_steps(fst_checkpoint *checkpoint) {
  yajl_val status = NULL;
  fst_store_read_json(checkpoint->config->data_dir, FST_STORED_STATUS, &status,
                      &(fst_error){""});
  yajl_val fleets = fst_json_get(status, "fleets");
  for (size_t i = 0; i < fst_json_length(fleets); i++) {
    yajl_val old = fst_json_at(fleets, i);
    const fst_fleet_config *fleet = fst_config_find_fleet(
        checkpoint->config, fst_json_get_string(old, "name"));
    if (fleet && fleet->states.enable)
      note_longer_step(
          checkpoint, fleet->name, "'s states",
          fst_json_get_time(fst_json_get(old, "states"), "published_step"),
          fleet->states.step);
    if (fleet)
      note_longer_step(checkpoint, fleet->name, "",
                       fst_json_get_time(old, "step"), fleet->step);
  }
  yajl_tree_free(status);
}

static int try_to_restore(fst_checkpoint *checkpoint) {
  int status = 0;
  for (size_t i = 0; i < checkpoint->config->fleet_count && status == 0; i++) {
    fst_live_fleet_release(&checkpoint->fleets[i]);
    status = fst_live_fleet_init(
        &checkpoint->fleets[i], &checkpoint->config->fleets[i],
        checkpoint->outbox, checkpoint->sinks, checkpoint->logger);
  }
  if (status == 0)
    status = fst_store_load(checkpoint->store, FST_STORED_MODELS, code_models,
                            checkpoint);
  if (status == 1)
    fst_store_load(checkpoint->store, FST_STORED_POSITION, code_position,
                   checkpoint);
  checkpoint->models_urgent = status == 0;
  return status < 0 ? status
                    : fst_store_load(checkpoint->store, FST_STORED_ALERTS,
                                     code_alerts, checkpoint);
}

int fst_checkpoint_restore(fst_checkpoint *checkpoint) {
  int status;
  /* Each failure rules out one more section. */
  while ((status = try_to_restore(checkpoint)) == -EBADMSG)
    continue;
  fst_store_end_loading(checkpoint->store);
  compare_steps(checkpoint);
  checkpoint->started = fst_wall_time();
  checkpoint->next_models =
      fst_steady_time() + checkpoint->config->save_interval;
  checkpoint->status_stale = checkpoint->report_stale = true;
  return FST_MIN(status, 0);
}

void fst_checkpoint_note_step(fst_checkpoint *checkpoint) {
  fst_store_save(checkpoint->store, FST_STORED_POSITION, code_position,
                 checkpoint);
  checkpoint->models_stale = checkpoint->status_stale = true;
  checkpoint->report_stale |=
      ++checkpoint->steps_since_report >= MOST_STEPS_BETWEEN_REPORTS;
}

static void describe_troubles(const fst_checkpoint *checkpoint,
                              fst_json *json) {
  fst_json_array(json, "troubles");
  const char *last = "";
  for (fst_stored file = 0; file < FST_STORED_STATUS; file++) {
    const char *failure = fst_store_failure(checkpoint->store, file);
    if (failure && strcmp(failure, last) != 0)
      fst_json_string(json, NULL, last = failure);
  }
  fst_error error;
  if (checkpoint->journal &&
      fst_journal_writer_failure(checkpoint->journal, &error)) {
    fst_error_prefix(&error, "cannot write the journal");
    fst_json_string(json, NULL, error.message);
  }
  if (*checkpoint->longer_step.message)
    fst_json_string(json, NULL, checkpoint->longer_step.message);
  fst_json_end_array(json);
}

static void describe(fst_checkpoint *checkpoint, fst_stored file) {
  fst_json *json = fst_json_new(false);
  if (!json)
    return;
  fst_json_object(json, NULL);
  fst_json_number(json, "version", FST_JSON_VERSION);
  fst_json_number(json, "pid", getpid());
  fst_json_number(json, "started", fst_seconds(checkpoint->started));
  fst_json_number(json, "written", fst_seconds(fst_wall_time()));
  describe_troubles(checkpoint, json);
  fst_sinks_describe(checkpoint->sinks, json);
  fst_json_array(json, "fleets");
  for (size_t i = 0; i < checkpoint->config->fleet_count; i++)
    fst_live_fleet_describe(&checkpoint->fleets[i], json,
                            file == FST_STORED_REPORT);
  fst_json_end_array(json);
  fst_json_end_object(json);
  fst_store_save_text(checkpoint->store, file, fst_json_finish(json));
  fst_json_free(json);
}

/* When work that began at `start` and has just ended may be done again. */
static fst_time after_rest(fst_time start, fst_time least) {
  fst_time now = fst_steady_time();
  return now + FST_MAX(least, REST_FACTOR * (now - start));
}

static void save_alerts(fst_checkpoint *checkpoint) {
  fst_store_save(checkpoint->store, FST_STORED_ALERTS, code_alerts, checkpoint);
  checkpoint->status_stale = true; /* it tells of failures */
  checkpoint->next_alerts = fst_steady_time() + 5 * FST_SECOND;
}

static void save_models(fst_checkpoint *checkpoint) {
  fst_time start = fst_steady_time();
  fst_store_save(checkpoint->store, FST_STORED_MODELS, code_models, checkpoint);
  save_alerts(checkpoint);
  checkpoint->models_stale =
      fst_store_failure(checkpoint->store, FST_STORED_MODELS);
  checkpoint->models_urgent = false;
  checkpoint->report_stale = true;
  checkpoint->next_models =
      fst_steady_time() + checkpoint->config->save_interval;
  checkpoint->next_urgent_models =
      after_rest(start, checkpoint->models_stale ? FST_MINUTE : FST_SECOND);
}

static int list_open_alerts(void *context,
                            int (*take)(void *taker, const fst_notice *notice),
                            void *taker) {
  const fst_checkpoint *checkpoint = context;
  int status = 0;
  for (size_t i = 0; i < checkpoint->config->fleet_count && status >= 0; i++)
    status = fst_fleet_open_alerts(checkpoint->fleets[i].fleet, take, taker);
  return status;
}

static void write_status(fst_checkpoint *checkpoint) {
  fst_time start = fst_steady_time();
  describe(checkpoint, FST_STORED_STATUS);
  checkpoint->status_stale =
      fst_store_failure(checkpoint->store, FST_STORED_STATUS);
  checkpoint->next_status = after_rest(start, FST_SECOND / 2);
}

static void write_report(fst_checkpoint *checkpoint) {
  fst_time start = fst_steady_time();
  describe(checkpoint, FST_STORED_REPORT);
  checkpoint->report_stale =
      fst_store_failure(checkpoint->store, FST_STORED_REPORT);
  checkpoint->steps_since_report = 0;
  checkpoint->next_report = after_rest(start, 5 * FST_SECOND);
}

void fst_checkpoint_update(fst_checkpoint *checkpoint) {
  bool alerts_changed = false;
  for (size_t i = 0; i < checkpoint->config->fleet_count; i++) {
    fst_live_fleet *live = &checkpoint->fleets[i];
    alerts_changed |= live->alerts_changed;
    /* So that a crash renumbers no state, and forgets no lost host. */
    checkpoint->models_urgent |= live->must_save;
    checkpoint->report_stale |= live->layout_changed;
    live->alerts_changed = live->must_save = live->layout_changed = false;
  }
  bool sinks_changed = fst_sinks_changed(checkpoint->sinks);
  checkpoint->status_stale |= alerts_changed || sinks_changed;
  checkpoint->report_stale |= alerts_changed;
  fst_time now = fst_steady_time();
  if (fst_outbox_notices_changed(checkpoint->outbox) || alerts_changed ||
      sinks_changed ||
      (fst_store_failure(checkpoint->store, FST_STORED_ALERTS) &&
       now >= checkpoint->next_alerts))
    save_alerts(checkpoint);
  /* Whoever gets a notice may ask for the status at once. */
  if (fst_outbox_holds_notices(checkpoint->outbox) ||
      (checkpoint->status_stale && now >= checkpoint->next_status))
    write_status(checkpoint);
  fst_outbox_release_notices(checkpoint->outbox);
  fst_sinks_release(checkpoint->sinks, list_open_alerts, checkpoint);

  /* A failure is tried again soon, as long as the small file can be written. */
  checkpoint->models_urgent |=
      fst_store_failure(checkpoint->store, FST_STORED_MODELS) &&
      !fst_store_failure(checkpoint->store, FST_STORED_ALERTS);
  if ((checkpoint->models_stale && now >= checkpoint->next_models) ||
      (checkpoint->models_urgent && now >= checkpoint->next_urgent_models))
    save_models(checkpoint);
  if (checkpoint->report_stale && now >= checkpoint->next_report)
    write_report(checkpoint);
}

void fst_checkpoint_finish(fst_checkpoint *checkpoint) {
  save_models(checkpoint);
  describe(checkpoint, FST_STORED_STATUS);
  describe(checkpoint, FST_STORED_REPORT);
}
