#include "core/runtime/keeper.h"

#include <unistd.h>

/* Of status.json and report.json. Fields are added without a change of it. */
enum { DESCRIPTION_VERSION = 1 };

/* A file is written again no sooner than this many times what it cost. */
enum { REST_FACTOR = 50 };

static const char *name_of(const void *watch) {
  return ((const fst_watch *)watch)->config->name;
}

static void code_watches(fst_keeper *keeper, fst_codec *codec,
                         void (*code)(void *watch, fst_codec *codec),
                         void (*load_former)(void *keeper, char *name,
                                             fst_codec *codec)) {
  fst_codec_parts(codec,
                  &(fst_parts){keeper->watches, keeper->config->fleet_count,
                               sizeof(fst_watch), name_of, code, load_former,
                               keeper});
}

static void code_fleet_models(void *part, fst_codec *codec) {
  fst_watch *watch = part;
  fst_section section = fst_codec_begin(codec);
  fst_framer_codec(watch->framer, codec);
  fst_codec_end(codec, section);
  fst_fleet_models_codec(watch->fleet, codec);
}

static void code_models(void *keeper, fst_codec *codec) {
  code_watches(keeper, codec, code_fleet_models, NULL);
}

static void code_fleet_alerts(void *watch, fst_codec *codec) {
  fst_watch_alerts_codec(watch, codec);
}

/* Loaded into a fleet without SLOs and states, every open alert is closed. */
static void close_former_fleet(void *context, char *name, fst_codec *codec) {
  fst_keeper *keeper = context;
  fst_text_clean(name);
  fst_fleet_config bare = keeper->config->fleets[0];
  bare.name = name;
  bare.slo_count = 0;
  bare.states.enable = false;
  fst_watch former = {.outbox = keeper->outbox,
                      .fleet = fst_fleet_new(&bare, keeper->logger)};
  if (fst_codec_allocated(codec, former.fleet))
    fst_watch_alerts_codec(&former, codec);
  fst_fleet_free(former.fleet);
}

static void code_alerts(void *keeper, fst_codec *codec) {
  /* First, as loading the fleets may add to it. */
  fst_outbox_codec(((fst_keeper *)keeper)->outbox, codec);
  code_watches(keeper, codec, code_fleet_alerts, close_former_fleet);
}

/* After a crash the models are older than the last published step, which must
 * not be published again. */
static void code_fleet_position(void *part, fst_codec *codec) {
  fst_watch *watch = part;
  fst_time position = fst_framer_closed_until(watch->framer);
  fst_codec_time(codec, &position);
  if (codec->loading)
    fst_framer_skip_to(watch->framer, position);
}

static void code_position(void *keeper, fst_codec *codec) {
  code_watches(keeper, codec, code_fleet_position, NULL);
}

static int try_to_restore(fst_keeper *keeper) {
  int status = 0;
  for (size_t i = 0; i < keeper->config->fleet_count && status == 0; i++) {
    fst_watch_release(&keeper->watches[i]);
    status = fst_watch_init(&keeper->watches[i], &keeper->config->fleets[i],
                            keeper->outbox, keeper->logger);
  }
  if (status == 0)
    status =
        fst_store_load(keeper->store, FST_STORED_MODELS, code_models, keeper);
  if (status == 1)
    fst_store_load(keeper->store, FST_STORED_POSITION, code_position, keeper);
  keeper->models_urgent = status == 0;
  return status < 0 ? status
                    : fst_store_load(keeper->store, FST_STORED_ALERTS,
                                     code_alerts, keeper);
}

int fst_keeper_restore(fst_keeper *keeper) {
  int status;
  /* Each failure rules out one more file. */
  while ((status = try_to_restore(keeper)) == -EBADMSG)
    continue;
  keeper->started = fst_wall_time();
  keeper->next_models = fst_steady_time() + keeper->config->save_interval;
  keeper->status_stale = keeper->report_stale = true;
  return FST_MIN(status, 0);
}

void fst_keeper_note_step(fst_keeper *keeper) {
  fst_store_save(keeper->store, FST_STORED_POSITION, code_position, keeper);
  keeper->models_stale = keeper->status_stale = true;
}

static void describe(fst_keeper *keeper, fst_stored file) {
  fst_json *json = fst_json_new(false);
  if (!json)
    return;
  fst_json_object(json, NULL);
  fst_json_number(json, "version", DESCRIPTION_VERSION);
  fst_json_number(json, "pid", getpid());
  fst_json_number(json, "started", fst_seconds(keeper->started));
  fst_json_number(json, "written", fst_seconds(fst_wall_time()));
  fst_json_array(json, "fleets");
  for (size_t i = 0; i < keeper->config->fleet_count; i++)
    fst_watch_describe(&keeper->watches[i], json, file == FST_STORED_REPORT);
  fst_json_end_array(json);
  fst_json_end_object(json);
  fst_store_save_text(keeper->store, file, fst_json_finish(json));
  fst_json_free(json);
}

/* When work that began at `start` and has just ended may be done again. */
static fst_time after_rest(fst_time start, fst_time least) {
  fst_time now = fst_steady_time();
  return now + FST_MAX(least, REST_FACTOR * (now - start));
}

static void save_alerts(fst_keeper *keeper) {
  fst_store_save(keeper->store, FST_STORED_ALERTS, code_alerts, keeper);
  keeper->next_alerts = fst_steady_time() + 5 * FST_SECOND;
}

static void save_models(fst_keeper *keeper) {
  fst_time start = fst_steady_time();
  fst_store_save(keeper->store, FST_STORED_MODELS, code_models, keeper);
  save_alerts(keeper);
  keeper->models_stale = fst_store_is_failing(keeper->store, FST_STORED_MODELS);
  keeper->models_urgent = false;
  keeper->report_stale = true;
  keeper->next_models = fst_steady_time() + keeper->config->save_interval;
  keeper->next_urgent_models = after_rest(start, FST_SECOND);
}

void fst_keeper_update(fst_keeper *keeper) {
  bool alerts_changed = false;
  for (size_t i = 0; i < keeper->config->fleet_count; i++) {
    fst_watch *watch = &keeper->watches[i];
    alerts_changed |= watch->alerts_changed;
    /* So that a crash does not renumber states that people have seen. */
    keeper->models_urgent |= watch->states_changed;
    watch->alerts_changed = watch->states_changed = false;
  }
  keeper->status_stale |= alerts_changed;
  keeper->report_stale |= alerts_changed;
  fst_time now = fst_steady_time();
  if (fst_outbox_notices_changed(keeper->outbox) || alerts_changed ||
      (fst_store_is_failing(keeper->store, FST_STORED_ALERTS) &&
       now >= keeper->next_alerts))
    save_alerts(keeper);
  fst_outbox_release_notices(keeper->outbox);

  if ((keeper->models_stale && now >= keeper->next_models) ||
      (keeper->models_urgent && now >= keeper->next_urgent_models))
    save_models(keeper);
  if (keeper->status_stale &&
      (now = fst_steady_time()) >= keeper->next_status) {
    describe(keeper, FST_STORED_STATUS);
    keeper->status_stale = false;
    keeper->next_status = after_rest(now, FST_SECOND / 2);
  }
  if (keeper->report_stale &&
      (now = fst_steady_time()) >= keeper->next_report) {
    describe(keeper, FST_STORED_REPORT);
    keeper->report_stale = false;
    keeper->next_report = after_rest(now, 5 * FST_SECOND);
  }
}

void fst_keeper_finish(fst_keeper *keeper) {
  save_models(keeper);
  describe(keeper, FST_STORED_STATUS);
  describe(keeper, FST_STORED_REPORT);
}
