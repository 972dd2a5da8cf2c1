/* A fleet as 0.1.0 stored it. */
#include "core/codec/format1.h"
#include "core/engine/parts.h"

static void load_slo_models(void *context, const char *name, fst_codec *codec) {
  fst_fleet *fleet = context;
  fst_objective *objective = fst_objective_find(fleet, name);
  if (!objective)
    return;
  if (!codec->status)
    codec->status = fst_objective_renew(fleet, objective);
  fst_codec_bool(codec, &objective->warmed);
  fst_review_codec(objective->review, codec);
  size_t end = fst_format1_begin(codec);
  fst_slo_codec(objective->slo, codec);
  /* Its loader stops early if the settings name something else to judge. */
  bool changed = codec->position < end;
  fst_format1_end(codec, end);
  fst_baseline_codec(fleet->baseline, codec);
  if (codec->status)
    return;
  objective->warmed &= fst_slo_get_health(objective->slo).examples > 0;
  if (!changed)
    return;
  fst_log(&fleet->logger, FST_LOG_WARNING,
          "SLO %s judges something else now, and starts anew", name);
  codec->status = fst_objective_renew(fleet, objective);
}

void fst_format1_load_models(fst_fleet *fleet, fst_codec *codec) {
  fst_codec_words(codec, fleet->history_note, sizeof fleet->history_note);
  fst_codec_time(codec, &fleet->relearned_since);
  fst_format1_parts(codec, load_slo_models, fleet);
  size_t end = fst_format1_begin(codec);
  bool has_states = false;
  fst_codec_bool(codec, &has_states);
  if (has_states && fleet->states) {
    FST_CODEC(codec, fleet->state);
    fst_states_codec(fleet->states, codec);
  }
  fst_format1_end(codec, end);
}

static void load_slo_alerts(void *delivery, const char *name,
                            fst_codec *codec) {
  fst_delivery *to = delivery;
  fst_objective *objective = fst_objective_find(to->fleet, name);
  if (objective)
    fst_alerts_codec(objective->alerts, codec);
  else
    fst_close_former_slo(to, name, codec);
}

void fst_format1_load_alerts(fst_delivery *to, fst_codec *codec) {
  fst_fleet *fleet = to->fleet;
  fst_silences_codec(&fleet->silences, codec);
  fst_state_alerts_codec(fleet, codec);
  fst_records_codec(&fleet->notices, codec);
  /* It had no list of open alerts. */
  for (size_t i = 0; i < fleet->notices.count && !codec->status; i++) {
    fst_notice notice = fst_record_notice(&fleet->notices.items[i]);
    if (notice.send)
      fst_note_sent(fleet, &notice);
  }
  fst_format1_parts(codec, load_slo_alerts, to);
}
