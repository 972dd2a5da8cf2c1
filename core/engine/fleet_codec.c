/* Each SLO is a section under its name, so that a changed configuration keeps
 * what still applies. */
#include "core/engine/parts.h"

#include "core/base/array.h"

static void code_objective_models(void *part, fst_codec *codec) {
  fst_objective *objective = part;
  fst_codec_bool(codec, &objective->warmed);
  fst_slo_timeline_codec(&objective->timeline, codec);
  fst_section section = fst_codec_begin(codec);
  fst_slo_codec(objective->slo, codec);
  fst_codec_end(codec, section);
  fst_causes_codec(objective->causes, codec);
  /* A misspelt Metric or a new Horizon leaves it nothing of History. */
  if (codec->loading && !codec->status)
    objective->warmed &= fst_slo_get_health(objective->slo).examples > 0;
}

static void code_objective_alerts(void *part, fst_codec *codec) {
  fst_alerts_codec(((fst_objective *)part)->alerts, codec);
}

static const char *name_of(const void *part) {
  return ((const fst_objective *)part)->config->name;
}

static fst_parts objectives_of(fst_fleet *fleet,
                               void (*code)(void *part, fst_codec *codec)) {
  return (fst_parts){.items = fleet->objectives,
                     .count = fleet->config->slo_count,
                     .size = sizeof(fst_objective),
                     .name = name_of,
                     .code = code};
}

static void close_former_slo(void *delivery, char *name, fst_codec *codec) {
  fst_delivery *to = delivery;
  fst_text_clean(name);
  fst_slo_config former = {.name = name};
  fst_alerts *alerts = fst_alerts_new(to->fleet->config, &former);
  if (fst_codec_allocated(codec, alerts))
    fst_alerts_codec(alerts, codec);
  fst_circumstances around = {
      .state = -1, .deliver = fst_deliver, .context = to};
  if (fst_codec_require(codec, *name))
    codec->status = FST_MIN(fst_alerts_close(alerts, to->time, &around), 0);
  fst_alerts_free(alerts);
}

static void code_states(fst_fleet *fleet, fst_codec *codec) {
  fst_section section = fst_codec_begin(codec);
  bool present = fleet->states;
  fst_codec_bool(codec, &present);
  if (present && fleet->states) {
    FST_CODEC(codec, fleet->state);
    fst_states_codec(fleet->states, codec);
  }
  fst_codec_end(codec, section);
}

void fst_fleet_models_codec(fst_fleet *fleet, fst_codec *codec) {
  fst_codec_text(codec, fleet->history_note, sizeof fleet->history_note);
  fst_text_clean(fleet->history_note);
  fst_codec_time(codec, &fleet->relearned_since);
  fst_parts objectives = objectives_of(fleet, code_objective_models);
  fst_codec_parts(codec, &objectives);
  code_states(fleet, codec);
}

void fst_fleet_alerts_codec(fst_fleet *fleet, fst_codec *codec, fst_time now,
                            const fst_sink *sink) {
  fst_codec_time(codec, &fleet->silent_until);
  fst_codec_bool(codec, &fleet->in_unknown_state);
  fst_codec_time(codec, &fleet->radical_model);
  fst_codec_bool(codec, &fleet->told_unknown);
  fst_codec_bool(codec, &fleet->told_radical);
  fst_records_codec(&fleet->journal, codec);
  fst_delivery to = {fleet, sink, now};
  fst_parts objectives = objectives_of(fleet, code_objective_alerts);
  objectives.load_former = close_former_slo;
  objectives.context = &to;
  fst_codec_parts(codec, &objectives);
  if (codec->loading && !codec->status && !fleet->states)
    codec->status = FST_MIN(fst_close_state_alerts(&to), 0);
}
