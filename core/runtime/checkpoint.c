#include "core/runtime/checkpoint.h"

#include <unistd.h>

/* Of status.json and report.json. Fields are added without a change of it. */
enum { DESCRIPTION_VERSION = 1 };

/* A file is written again no sooner than this many times what it cost. */
enum { REST_FACTOR = 50 };

static const char *name_of(const void *live) {
  return ((const fst_live_fleet *)live)->config->name;
}

static void code_fleets(fst_checkpoint *checkpoint, fst_codec *codec,
                        void (*code)(void *live, fst_codec *codec),
                        void (*load_former)(void *checkpoint, char *name,
                                            fst_codec *codec)) {
  fst_codec_parts(codec, &(fst_parts){checkpoint->fleets,
                                      checkpoint->config->fleet_count,
                                      sizeof(fst_live_fleet), name_of, code,
                                      load_former, checkpoint});
}

static void code_fleet_models(void *part, fst_codec *codec) {
  fst_live_fleet *live = part;
  fst_section section = fst_codec_begin(codec);
  fst_framer_codec(live->framer, codec);
  fst_codec_end(codec, section);
  fst_fleet_models_codec(live->fleet, codec);
}

static void code_models(void *checkpoint, fst_codec *codec) {
  code_fleets(checkpoint, codec, code_fleet_models, NULL);
}

static void code_fleet_alerts(void *live, fst_codec *codec) {
  fst_live_fleet_alerts_codec(live, codec);
}

/* Loaded into a fleet without SLOs and states, every open alert is closed. */
static void close_former_fleet(void *context, char *name, fst_codec *codec) {
  fst_checkpoint *checkpoint = context;
  fst_text_clean(name);
  fst_fleet_config bare = checkpoint->config->fleets[0];
  bare.name = name;
  bare.slo_count = 0;
  bare.states.enable = false;
  fst_live_fleet former = {.outbox = checkpoint->outbox,
                           .fleet = fst_fleet_new(&bare, checkpoint->logger)};
  if (fst_codec_allocated(codec, former.fleet))
    fst_live_fleet_alerts_codec(&former, codec);
  fst_fleet_free(former.fleet);
}

static void code_alerts(void *checkpoint, fst_codec *codec) {
  /* First, as loading the fleets may add to it. */
  fst_outbox_codec(((fst_checkpoint *)checkpoint)->outbox, codec);
  code_fleets(checkpoint, codec, code_fleet_alerts, close_former_fleet);
}

/* After a crash the models are older than the last published step, which must
 * not be published again. */
static void code_fleet_position(void *part, fst_codec *codec) {
  fst_live_fleet *live = part;
  fst_time position = fst_framer_closed_until(live->framer);
  fst_codec_time(codec, &position);
  if (codec->loading)
    fst_framer_skip_to(live->framer, position);
}

static void code_position(void *checkpoint, fst_codec *codec) {
  code_fleets(checkpoint, codec, code_fleet_position, NULL);
}

static int try_to_restore(fst_checkpoint *checkpoint) {
  int status = 0;
  for (size_t i = 0; i < checkpoint->config->fleet_count && status == 0; i++) {
    fst_live_fleet_release(&checkpoint->fleets[i]);
    status = fst_live_fleet_init(&checkpoint->fleets[i],
                                 &checkpoint->config->fleets[i],
                                 checkpoint->outbox, checkpoint->logger);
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
  /* Each failure rules out one more file. */
  while ((status = try_to_restore(checkpoint)) == -EBADMSG)
    continue;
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
}

static void describe(fst_checkpoint *checkpoint, fst_stored file) {
  fst_json *json = fst_json_new(false);
  if (!json)
    return;
  fst_json_object(json, NULL);
  fst_json_number(json, "version", DESCRIPTION_VERSION);
  fst_json_number(json, "pid", getpid());
  fst_json_number(json, "started", fst_seconds(checkpoint->started));
  fst_json_number(json, "written", fst_seconds(fst_wall_time()));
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
  checkpoint->next_alerts = fst_steady_time() + 5 * FST_SECOND;
}

static void save_models(fst_checkpoint *checkpoint) {
  fst_time start = fst_steady_time();
  fst_store_save(checkpoint->store, FST_STORED_MODELS, code_models, checkpoint);
  save_alerts(checkpoint);
  checkpoint->models_stale =
      fst_store_is_failing(checkpoint->store, FST_STORED_MODELS);
  checkpoint->models_urgent = false;
  checkpoint->report_stale = true;
  checkpoint->next_models =
      fst_steady_time() + checkpoint->config->save_interval;
  checkpoint->next_urgent_models = after_rest(start, FST_SECOND);
}

void fst_checkpoint_update(fst_checkpoint *checkpoint) {
  bool alerts_changed = false;
  for (size_t i = 0; i < checkpoint->config->fleet_count; i++) {
    fst_live_fleet *live = &checkpoint->fleets[i];
    alerts_changed |= live->alerts_changed;
    /* So that a crash does not renumber states that people have seen. */
    checkpoint->models_urgent |= live->states_changed;
    live->alerts_changed = live->states_changed = false;
  }
  checkpoint->status_stale |= alerts_changed;
  checkpoint->report_stale |= alerts_changed;
  fst_time now = fst_steady_time();
  if (fst_outbox_notices_changed(checkpoint->outbox) || alerts_changed ||
      (fst_store_is_failing(checkpoint->store, FST_STORED_ALERTS) &&
       now >= checkpoint->next_alerts))
    save_alerts(checkpoint);
  fst_outbox_release_notices(checkpoint->outbox);

  if ((checkpoint->models_stale && now >= checkpoint->next_models) ||
      (checkpoint->models_urgent && now >= checkpoint->next_urgent_models))
    save_models(checkpoint);
  if (checkpoint->status_stale &&
      (now = fst_steady_time()) >= checkpoint->next_status) {
    describe(checkpoint, FST_STORED_STATUS);
    checkpoint->status_stale = false;
    checkpoint->next_status = after_rest(now, FST_SECOND / 2);
  }
  if (checkpoint->report_stale &&
      (now = fst_steady_time()) >= checkpoint->next_report) {
    describe(checkpoint, FST_STORED_REPORT);
    checkpoint->report_stale = false;
    checkpoint->next_report = after_rest(now, 5 * FST_SECOND);
  }
}

void fst_checkpoint_finish(fst_checkpoint *checkpoint) {
  save_models(checkpoint);
  describe(checkpoint, FST_STORED_STATUS);
  describe(checkpoint, FST_STORED_REPORT);
}
