/* Each SLO is a section under its name, so that a changed configuration keeps
 * what still applies. */
#include "core/engine/parts.h"

static void code_objective_models(void *part, fst_codec *codec) {
  fst_objective *objective = part;
  fst_codec_bool(codec, &objective->warmed);
  fst_track_codec(&objective->track, codec);
  fst_section section = fst_codec_begin(codec);
  fst_slo_codec(objective->slo, codec);
  fst_codec_end(codec, section);
  fst_causes_codec(objective->causes, codec);
}

static void code_objective_alerts(void *part, fst_codec *codec) {
  fst_alerts_codec(((fst_objective *)part)->alerts, codec);
}

static const char *name_of(const void *part) {
  return ((const fst_objective *)part)->config->name;
}

static void code_objectives(fst_fleet *fleet, fst_codec *codec,
                            void (*code)(void *part, fst_codec *codec)) {
  fst_codec_parts(codec,
                  &(fst_parts){fleet->objectives, fleet->config->slo_count,
                               sizeof(fst_objective), name_of, code});
}

static void code_states(fst_fleet *fleet, fst_codec *codec) {
  fst_section section = fst_codec_begin(codec);
  bool present = fleet->states;
  fst_codec_bool(codec, &present);
  if (present && fleet->states) {
    fst_codec_bool(codec, &fleet->states_warmed);
    FST_CODEC(codec, fleet->state);
    fst_states_codec(fleet->states, codec);
  }
  fst_codec_end(codec, section);
}

void fst_fleet_models_codec(fst_fleet *fleet, fst_codec *codec) {
  fst_codec_text(codec, fleet->history_note, sizeof fleet->history_note);
  fst_text_clean(fleet->history_note);
  code_objectives(fleet, codec, code_objective_models);
  code_states(fleet, codec);
}

void fst_fleet_alerts_codec(fst_fleet *fleet, fst_codec *codec) {
  fst_time pending = fleet->pending_silence + 1;
  fst_codec_time(codec, &pending);
  fleet->pending_silence = pending - 1;
  fst_codec_time(codec, &fleet->silent_until);
  fst_codec_bool(codec, &fleet->in_unknown_state);
  fst_codec_time(codec, &fleet->radical_model);
  fst_records_codec(&fleet->journal, codec);
  code_objectives(fleet, codec, code_objective_alerts);
}
