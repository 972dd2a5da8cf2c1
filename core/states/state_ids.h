/* The model in use and those before it: where the states' numbers come from,
 * and how a radical change is told from the usual drift. */
#pragma once

#include "core/codec/json.h"
#include "core/states/model.h"

#define FST_LINEAGE_MODELS 8
#define FST_LINEAGE_CHANGES 8

typedef struct {
  fst_time time;
  double agreement; /* the paper's F, as S: a split state costs little */
  double usual;
  double novel; /* the share of the newest steps that were new in kind */
} fst_succession;

/* Start it at zero. */
typedef struct {
  /* The one in use, then those with a state that it lacks, newest first. */
  fst_state_model *models[FST_LINEAGE_MODELS];
  size_t model_count;
  size_t last_id;
  double comparisons; /* how many went into `usual` */
  double usual, variance;
  bool changing; /* the last rebuild was radical */
  fst_succession changes[FST_LINEAGE_CHANGES]; /* the radical ones, in order */
  size_t change_count;
} fst_state_ids;

void fst_state_ids_release(fst_state_ids *ids);

/* Gives the states of `model` the ids of the earlier states that they continue,
 * or new ones. `clusters` is what building it from `history` gave. */
int fst_state_ids_match(const fst_state_ids *ids, fst_state_model *model,
                        const fst_feature_history *history,
                        const uint8_t *clusters, fst_succession *succession);

/* Takes over a matched model. True if a radical change began with it, which is
 * then the last of `changes`. */
bool fst_state_ids_adopt(fst_state_ids *ids, fst_state_model *model,
                         const fst_succession *succession);

/* Adds "agreement" and "radical_changes" to the open object. */
void fst_state_ids_describe(const fst_state_ids *ids, fst_json *json);

void fst_state_ids_codec(fst_codec *codec, fst_state_ids *ids);
