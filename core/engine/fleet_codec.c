/* A fleet's sections in the store, each with its version. */
#include "core/engine/parts.h"

#include "core/base/array.h"
#include "core/codec/section.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A mistake in the settings that is undone within so long costs nothing. */
#define FORMER_SLOS_ARE_KEPT FST_WEEK

/* What an SLO is stored with, so that it can be made again. */
typedef struct {
  char template[FST_SECTION_NAME_SIZE], group[FST_SECTION_NAME_SIZE];
  fst_time matched, saved;
} origin;

static origin origin_of(const fst_fleet *fleet,
                        const fst_objective *objective) {
  origin from = {.matched = objective->matched,
                 .saved = fleet->now ? fleet->now : fleet->saved};
  if (objective->instance) {
    snprintf(from.template, sizeof from.template, "%s",
             objective->instance->template->name);
    snprintf(from.group, sizeof from.group, "%s", objective->instance->group);
  }
  return from;
}

static void code_origin(origin *from, fst_codec *codec) {
  fst_codec_text(codec, from->template, sizeof from->template);
  fst_codec_words(codec, from->group, FST_LONGEST_BLOCK_NAME + 1);
  fst_codec_time(codec, &from->matched);
  fst_codec_time(codec, &from->saved);
}

/* NULL if the settings no longer have it. */
static fst_objective *find_stored(fst_fleet *fleet, const char *name,
                                  const origin *from, fst_codec *codec) {
  fst_objective *found = NULL;
  if (*from->template && *from->group && !codec->status)
    codec->status =
        fst_templates_instance(fleet, from->template, from->group, &found);
  if (found)
    found->matched = FST_MAX(found->matched, from->matched);
  return fst_objective_find(fleet, name);
}

/* Models are stored under the SLO's name and a digest of what it judges. */
typedef struct {
  char text[FST_SECTION_NAME_SIZE];
} model_key;

static model_key key_of(const fst_fleet *fleet,
                        const fst_objective *objective) {
  model_key key;
  snprintf(key.text, sizeof key.text, "%s#%08x", objective->config->name,
           fst_slo_config_digest(objective->config, fleet->config->step));
  return key;
}

void fst_objective_models_codec(fst_objective *objective, fst_codec *codec) {
  FST_SECTION(codec, "model", 2, fst_slo_codec(objective->slo, codec));
  FST_SECTION(codec, "review", 2, fst_review_codec(objective->review, codec));
}

static void code_progress(fst_objective *objective, fst_codec *codec) {
  fst_codec_bool(codec, &objective->warmed);
  fst_codec_size(codec, &objective->trouble_streak, SIZE_MAX / 2);
}

static void code_slo_models(fst_objective *objective, fst_codec *codec) {
  FST_SECTION(codec, "progress", 2, code_progress(objective, codec));
  fst_objective_models_codec(objective, codec);
  /* A new Horizon leaves it nothing of History. */
  if (codec->loading && !codec->status)
    objective->warmed &= fst_slo_get_health(objective->slo).examples > 0;
}

static void keep_former(fst_fleet *fleet, const char *name, const origin *from,
                        fst_codec *codec) {
  fst_former_slo former = {.since = from->saved};
  const uint8_t *bytes = fst_section_take_whole(codec, &former.size);
  if (codec->status || !from->saved ||
      fleet->former_count >= fleet->config->max_slos + 100)
    return;
  codec->status = FST_RESERVE(fleet->former, fleet->former_capacity,
                              fleet->former_count + 1);
  former.bytes = codec->status ? NULL : malloc(former.size);
  fst_codec_allocated(codec, former.bytes);
  if (!former.bytes)
    return;
  memcpy(former.bytes, bytes, former.size);
  fleet->former[fleet->former_count++] = former;
  if (from->saved == fleet->saved)
    fst_log(&fleet->logger, FST_LOG_WARNING,
            "SLO %s %s; its model and budget are kept for a week, and return "
            "if the change is undone",
            name,
            fst_objective_find(fleet, name)
                ? "judges something else now, and starts anew"
                : "is no longer in the settings");
}

static void load_slo_models(fst_fleet *fleet, const char *key,
                            fst_codec *codec) {
  char name[FST_SECTION_NAME_SIZE];
  const char *mark = strrchr(key, '#');
  snprintf(name, sizeof name, "%.*s", mark ? (int)(mark - key) : 0, key);
  origin from = {0};
  FST_SECTION(codec, "origin", 2, code_origin(&from, codec));
  fst_objective *objective = find_stored(fleet, name, &from, codec);
  if (!objective || strcmp(key, key_of(fleet, objective).text) != 0)
    keep_former(fleet, name, &from, codec);
  else if (!codec->status &&
           (codec->status = fst_objective_renew(fleet, objective)) == 0)
    code_slo_models(objective, codec);
}

static void save_slo_models(fst_fleet *fleet, fst_objective *objective,
                            fst_codec *codec) {
  origin from = origin_of(fleet, objective);
  FST_SECTION(codec, "origin", 2, code_origin(&from, codec));
  code_slo_models(objective, codec);
}

static void code_all_slo_models(fst_fleet *fleet, fst_codec *codec) {
  if (codec->loading) {
    for (const char *key; (key = fst_section_next(codec));)
      FST_GROUP(codec, key, load_slo_models(fleet, key, codec));
    return;
  }
  /* First, so that of two under one key, the one in use is loaded last. */
  for (size_t i = 0; i < fleet->former_count; i++)
    if (fleet->now - fleet->former[i].since < FORMER_SLOS_ARE_KEPT)
      FST_CODEC_ARRAY(codec, fleet->former[i].bytes, fleet->former[i].size);
  for (size_t i = 0; i < fleet->objective_count; i++) {
    model_key key = key_of(fleet, fleet->objectives[i]);
    FST_GROUP(codec, key.text,
              save_slo_models(fleet, fleet->objectives[i], codec));
  }
}

static void code_fleet(fst_fleet *fleet, fst_codec *codec) {
  fst_codec_words(codec, fleet->history_note, sizeof fleet->history_note);
  fst_codec_time(codec, &fleet->relearned_since);
  fleet->saved = fleet->now ? fleet->now : fleet->saved;
  fst_codec_time(codec, &fleet->saved);
  fst_codec_bool(codec, &fleet->findings_warmed);
  FST_CODEC(codec, fleet->warmed_templates);
}

static void code_states(fst_fleet *fleet, fst_codec *codec) {
  FST_CODEC(codec, fleet->state);
  fst_states_codec(fleet->states, codec);
}

static void code_models(fst_fleet *fleet, fst_codec *codec) {
  FST_SECTION(codec, "fleet", 2, code_fleet(fleet, codec));
  FST_SECTION(codec, "roles", 2, fst_roles_codec(fleet->roles, codec));
  if (fleet->baseline)
    FST_SECTION(codec, "baseline", 2,
                fst_baseline_codec(fleet->baseline, codec));
  FST_SECTION(codec, "findings", 2,
              fst_findings_models_codec(fleet->findings, codec));
  if (fleet->states)
    FST_SECTION(codec, "states", 2, code_states(fleet, codec));
  FST_SECTION(codec, "inputs", 2, fst_inputs_codec(&fleet->inputs, codec));
  FST_GROUP(codec, "slos", code_all_slo_models(fleet, codec));
}

void fst_fleet_models_codec(fst_fleet *fleet, fst_codec *codec) {
  if (codec->version == 1)
    fst_format1_load_models(fleet, codec);
  else
    FST_GROUP(codec, "learned", code_models(fleet, codec));
}

void fst_close_former_slo(fst_delivery *to, const char *name,
                          fst_codec *codec) {
  fst_slo_config former = {.name = (char *)name};
  fst_alerts *alerts = fst_alerts_new(to->fleet->config, &former);
  if (fst_codec_allocated(codec, alerts))
    fst_alerts_codec(alerts, codec);
  fst_circumstances around = {
      .state = -1, .deliver = fst_deliver, .context = to};
  if (fst_codec_require(codec, *name))
    codec->status = FST_MIN(fst_alerts_close(alerts, to->time, &around), 0);
  fst_alerts_free(alerts);
}

static void code_slo_alerts(fst_delivery *to, const char *name,
                            fst_codec *codec) {
  origin from = codec->loading
                    ? (origin){0}
                    : origin_of(to->fleet, fst_objective_find(to->fleet, name));
  code_origin(&from, codec);
  fst_objective *objective = find_stored(to->fleet, name, &from, codec);
  if (objective)
    fst_alerts_codec(objective->alerts, codec);
  else
    fst_close_former_slo(to, name, codec);
}

static void code_all_slo_alerts(fst_delivery *to, fst_codec *codec) {
  const fst_fleet *fleet = to->fleet;
  for (size_t i = 0;; i++) {
    const char *name = codec->loading ? fst_section_next(codec)
                       : i < fleet->objective_count
                           ? fleet->objectives[i]->config->name
                           : NULL;
    if (!name)
      return;
    FST_SECTION(codec, name, 2, code_slo_alerts(to, name, codec));
  }
}

void fst_state_alerts_codec(fst_fleet *fleet, fst_codec *codec) {
  fst_codec_bool(codec, &fleet->in_unknown_state);
  fst_codec_time(codec, &fleet->radical_model);
  fst_codec_bool(codec, &fleet->told_unknown);
  fst_codec_bool(codec, &fleet->told_radical);
}

static void code_alerts(fst_delivery *to, fst_codec *codec) {
  fst_fleet *fleet = to->fleet;
  FST_SECTION(codec, "silences", 2,
              fst_silences_codec(&fleet->silences, codec));
  FST_SECTION(codec, "notices", 2, fst_records_codec(&fleet->notices, codec));
  FST_SECTION(codec, "open", 2, fst_records_codec(&fleet->open, codec));
  FST_SECTION(codec, "states", 2, fst_state_alerts_codec(fleet, codec));
  FST_SECTION(codec, "findings", 2, fst_findings_codec(fleet->findings, codec));
  FST_SECTION(codec, "outages", 2, fst_outages_codec(fleet->outages, codec));
  FST_SECTION(codec, "incidents", 2, fst_tracker_codec(fleet->tracker, codec));
  FST_GROUP(codec, "slos", code_all_slo_alerts(to, codec));
}

void fst_fleet_alerts_codec(fst_fleet *fleet, fst_codec *codec, fst_time now,
                            const fst_sink *sink) {
  fst_delivery to = {fleet, sink, now};
  if (codec->version == 1)
    fst_format1_load_alerts(&to, codec);
  else
    FST_GROUP(codec, "alerts", code_alerts(&to, codec));
  if (codec->loading && !codec->status && !fleet->states)
    codec->status = FST_MIN(fst_close_state_alerts(&to), 0);
  if (codec->loading && !codec->status)
    codec->status = FST_MIN(fst_close_orphans(&to, false), 0);
}

int fst_fleet_close_alerts(fst_fleet *fleet, fst_time now,
                           const fst_sink *sink) {
  return fst_close_orphans(&(fst_delivery){fleet, sink, now}, true);
}
