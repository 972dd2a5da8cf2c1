/* Section 4.4 of Montes and others, applied between rebuilds. */
#include "core/states/state_ids.h"

#include "core/base/array.h"
#include "core/states/follower.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_COMPARISONS = 3, LEAST_NEW_STEPS = 12 };

void fst_state_ids_release(fst_state_ids *ids) {
  while (ids->model_count)
    fst_state_model_free(ids->models[--ids->model_count]);
}

/* Pairs the states with earlier ones, the best overlap first. A state of the
 * last model needs less than one that was gone. */
static void inherit_ids(const fst_state_ids *ids, fst_state_model *model,
                        const fst_confusion *confusions) {
  for (;;) {
    size_t heir = 0;
    uint32_t id = 0;
    double most = 0.15;
    for (size_t age = 0; age < ids->model_count; age++) {
      const fst_state_model *earlier = ids->models[age];
      for (size_t old = 1; old <= earlier->state_count; old++)
        for (size_t slot = 1; slot <= model->state_count; slot++) {
          double overlap = fst_confusion_overlap(&confusions[age], old, slot) -
                           (age ? 0.2 : 0);
          if (overlap > most && !model->states[slot].id &&
              !fst_state_model_slot(model, earlier->states[old].id)) {
            most = overlap;
            heir = slot;
            id = earlier->states[old].id;
          }
        }
    }
    if (!heir)
      return;
    model->states[heir].id = id;
  }
}

/* While the history still grows fast, every rebuild has much to learn. */
static bool is_comparable(const fst_state_model *last,
                          const fst_state_model *model) {
  return !last->provisional &&
         last->to - last->from >= (model->to - model->from) / 8 * 7;
}

static void give_new_ids(const fst_state_ids *ids, fst_state_model *model) {
  size_t id = ids->last_id;
  for (size_t slot = 1; slot <= model->state_count; slot++)
    while (!model->states[slot].id) {
      id = id % FST_MOST_STATE_ID + 1;
      if (!fst_state_model_slot(model, id))
        model->states[slot].id = id;
    }
}

/* The share of the steps `since` that the last model found strange, or whose
 * cluster has only lately come about: a change that began just before the last
 * rebuild is inside that model's ranges. */
static double novel_share(const fst_feature_history *history,
                          const uint8_t *slots, const uint8_t *clusters,
                          fst_time since) {
  size_t rows = history->rows,
         first = fst_feature_history_before(history, since);
  size_t lately = FST_MIN(2 * (rows - first), rows / 2),
         before[FST_SLOTS] = {0};
  for (size_t row = 0; row < rows - lately; row++)
    before[clusters[row]]++;
  double novel = 0;
  for (size_t row = first; row < rows; row++)
    novel += !slots[row] || (clusters[row] && !before[clusters[row]]);
  return novel / fmax(rows - first, LEAST_NEW_STEPS);
}

int fst_state_ids_match(const fst_state_ids *ids, fst_state_model *model,
                        const fst_feature_history *history,
                        const uint8_t *clusters, fst_succession *succession) {
  *succession = (fst_succession){model->to, NAN, ids->usual, 0};
  for (size_t slot = 1; slot <= model->state_count; slot++)
    model->states[slot].id = 0;
  fst_confusion confusions[FST_LINEAGE_MODELS];
  for (size_t age = 0; age < ids->model_count; age++) {
    const fst_state_model *earlier = ids->models[age];
    uint8_t *slots = fst_follow_history(earlier, history);
    if (!slots)
      return -ENOMEM;
    confusions[age] = fst_confusion_of(slots, clusters, history->rows);
    if (!age && is_comparable(earlier, model)) {
      succession->agreement = fst_agreement_of(confusions).s;
      succession->novel = novel_share(history, slots, clusters, earlier->to);
    }
    free(slots);
  }
  inherit_ids(ids, model, confusions);
  give_new_ids(ids, model);
  return 0;
}

static bool is_remembered(const fst_state_ids *ids,
                          const fst_state_model *model) {
  for (size_t slot = 1; slot <= model->state_count; slot++) {
    bool found = false;
    for (size_t age = 0; age < ids->model_count; age++)
      found |=
          fst_state_model_slot(ids->models[age], model->states[slot].id) > 0;
    if (!found)
      return false;
  }
  return true;
}

static void put_first(fst_state_ids *ids, fst_state_model *model) {
  fst_state_ids before = *ids;
  ids->models[0] = model;
  ids->model_count = 1;
  for (size_t age = 0; age < before.model_count; age++) {
    fst_state_model *earlier = before.models[age];
    if (ids->model_count == FST_LINEAGE_MODELS || earlier->provisional ||
        is_remembered(ids, earlier))
      fst_state_model_free(earlier);
    else
      ids->models[ids->model_count++] = earlier;
  }
  /* The numbers that only provisional models used are free again. */
  for (size_t slot = 1; slot <= model->state_count && !model->provisional;
       slot++)
    if (model->states[slot].id > ids->last_id)
      ids->last_id = model->states[slot].id % FST_MOST_STATE_ID;
}

/* A long window hides a young change from F, but not from the newest steps. */
static bool is_radical(const fst_state_ids *ids, const fst_succession *next) {
  double fall = fmax(0.2, 3 * sqrt(ids->variance));
  return ids->comparisons >= LEAST_COMPARISONS &&
         (next->agreement < ids->usual - fall || next->novel > 0.5);
}

bool fst_state_ids_adopt(fst_state_ids *ids, fst_state_model *model,
                         const fst_succession *succession) {
  put_first(ids, model);
  if (isnan(succession->agreement))
    return false;
  bool radical = is_radical(ids, succession);
  bool began = radical && !ids->changing;
  ids->changing = radical;
  if (began) {
    if (ids->change_count == FST_LINEAGE_CHANGES)
      memmove(ids->changes, ids->changes + 1,
              --ids->change_count * sizeof *succession);
    ids->changes[ids->change_count++] = *succession;
    return true;
  }
  double share = fmax(1 / ++ids->comparisons, 1.0 / 16);
  double gap = succession->agreement - ids->usual;
  ids->usual += share * gap;
  ids->variance = (1 - share) * (ids->variance + share * gap * gap);
  return false;
}

void fst_state_ids_describe(const fst_state_ids *ids, fst_json *json) {
  fst_json_rounded(json, "agreement", ids->comparisons > 0 ? ids->usual : NAN,
                   3);
  fst_json_array(json, "radical_changes");
  for (size_t i = 0; i < ids->change_count; i++) {
    const fst_succession *change = &ids->changes[i];
    fst_json_object(json, NULL);
    fst_json_number(json, "time", fst_seconds(change->time));
    fst_json_rounded(json, "agreement", change->agreement, 3);
    fst_json_rounded(json, "usual", change->usual, 3);
    fst_json_rounded(json, "novel", change->novel, 3);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

void fst_state_ids_codec(fst_codec *codec, fst_state_ids *ids) {
  fst_codec_size(codec, &ids->model_count, FST_LINEAGE_MODELS);
  for (size_t age = 0; age < ids->model_count; age++)
    fst_state_model_codec(codec, &ids->models[age]);
  fst_codec_size(codec, &ids->last_id, FST_MOST_STATE_ID);
  FST_CODEC(codec, ids->comparisons);
  FST_CODEC(codec, ids->usual);
  FST_CODEC(codec, ids->variance);
  fst_codec_bool(codec, &ids->changing);
  fst_codec_size(codec, &ids->change_count, FST_LINEAGE_CHANGES);
  for (size_t i = 0; i < ids->change_count; i++) {
    fst_succession *change = &ids->changes[i];
    fst_codec_time(codec, &change->time);
    FST_CODEC(codec, change->agreement);
    FST_CODEC(codec, change->usual);
    FST_CODEC(codec, change->novel);
  }
}
