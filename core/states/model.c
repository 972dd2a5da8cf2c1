#include "core/states/model.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

const char *fst_dropped_name(fst_dropped reason) {
  static const char *const names[] = {"scarce", "constant", "trend",
                                      "redundant", "surplus"};
  return names[reason];
}

void fst_state_model_free(fst_state_model *model) {
  if (!model)
    return;
  for (size_t f = 0; f < model->feature_count; f++)
    free(model->features[f].metric);
  fst_tree_free(model->tree);
  free(model->samples);
  free(model);
}

static bool are_counts(const double *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!(values[i] >= 0 && values[i] <= 1e15))
      return false;
  return true;
}

static bool machine_valid(const fst_machine *machine, size_t nodes) {
  for (size_t slot = 0; slot < FST_SLOTS; slot++)
    for (size_t other = 0; other < FST_SLOTS; other++)
      if (!are_counts(machine->moves[slot][other], FST_SLOTS) ||
          machine->triggers[slot][other] >= nodes)
        return false;
  return are_counts(machine->steps, FST_SLOTS) &&
         are_counts(machine->visits, FST_SLOTS) &&
         are_counts(machine->judged, FST_SLOTS) &&
         are_counts(machine->violated, FST_SLOTS);
}

static bool tree_valid(const fst_state_model *model) {
  const fst_tree *tree = model->tree;
  if (!tree || !fst_tree_valid(tree) ||
      tree->classes != model->state_count + 1 ||
      tree->columns > model->feature_count ||
      fst_tree_leaves(tree) > FST_MOST_LEAVES)
    return false;
  for (size_t node = 0; node < tree->count; node++)
    if (fst_tree_weights(tree, node)[0] > 0 || !fst_tree_majority(tree, node))
      return false;
  return true;
}

const char *fst_state_model_flaw(const fst_state_model *model) {
  if (!model->state_count)
    return "it has no states";
  if (model->step <= 0)
    return "its step is not a duration";
  for (size_t slot = 1; slot <= model->state_count; slot++) {
    uint32_t id = model->states[slot].id;
    if (!id || id > FST_MOST_STATE_ID ||
        fst_state_model_slot(model, id) != slot)
      return "each state needs an id of its own, from 1 to 9999";
    if (!*model->states[slot].name)
      return "each state needs a name";
  }
  for (size_t f = 0; f < model->feature_count; f++)
    if (!(model->features[f].jitter > 0))
      return "each feature needs a jitter above 0";
  if (!tree_valid(model))
    return "its nodes do not form a tree that leads to its states";
  if (!(model->patience > 0))
    return "its patience must be above 0";
  return machine_valid(&model->machine, model->tree->count)
             ? NULL
             : "its counts are not counts";
}

size_t fst_state_model_slot(const fst_state_model *model, double id) {
  for (size_t slot = 1; slot <= model->state_count; slot++)
    if (model->states[slot].id == id)
      return slot;
  return 0;
}

bool fst_state_model_tests(const fst_state_model *model, size_t feature) {
  for (size_t node = 0; node < model->tree->count; node++)
    if (!fst_tree_is_leaf(model->tree, node) &&
        model->tree->nodes[node].column == feature)
      return true;
  return false;
}

const char *fst_state_model_name(const fst_state_model *model, size_t slot,
                                 const fst_state_names *names) {
  if (!slot)
    return "like no known state";
  for (size_t i = names->count; i-- > 0;)
    if (names->items[i].state == model->states[slot].id)
      return names->items[i].name;
  return model->states[slot].name;
}

void fst_state_model_read(const fst_state_model *model,
                          const fst_feature_history *history, size_t first,
                          const fst_matrix *rows) {
  for (size_t f = 0; f < rows->columns; f++) {
    const fst_feature *feature = &model->features[f];
    const fst_feature_series *series =
        fst_feature_history_series(history, feature->metric);
    for (size_t row = 0; row < rows->rows; row++)
      fst_matrix_row(rows, row)[f] =
          series ? series->columns[feature->measure].values[first + row] : NAN;
  }
}

int fst_state_model_read_all(const fst_state_model *model,
                             const fst_feature_history *history,
                             fst_matrix *rows) {
  *rows = (fst_matrix){history->rows, model->feature_count,
                       FST_ARRAY(float, history->rows * model->feature_count)};
  if (!rows->values)
    return -ENOMEM;
  fst_state_model_read(model, history, 0, rows);
  return 0;
}

static void features_codec(fst_codec *codec, fst_state_model *model) {
  fst_codec_size(codec, &model->feature_count, FST_MOST_FEATURES);
  for (size_t f = 0; f < model->feature_count; f++) {
    fst_feature *feature = &model->features[f];
    size_t measure = feature->measure;
    fst_codec_string(codec, &feature->metric);
    fst_codec_size(codec, &measure, FST_MEASURE_COUNT - 1);
    if (codec->loading)
      feature->measure = measure;
    FST_CODEC(codec, feature->weight);
    FST_CODEC(codec, feature->jitter);
    FST_CODEC(codec, feature->usual);
  }
  for (size_t reason = 0; reason < FST_DROPPED_COUNT; reason++)
    fst_codec_size(codec, &model->dropped[reason], UINT32_MAX);
}

static void states_codec(fst_codec *codec, fst_state_model *model) {
  fst_codec_size(codec, &model->state_count, FST_MOST_STATES);
  size_t slots = model->state_count + 1;
  for (size_t slot = 1; slot < slots; slot++) {
    fst_state *state = &model->states[slot];
    FST_CODEC(codec, state->id);
    fst_codec_text(codec, state->name, sizeof state->name);
    for (size_t f = 0; f < model->feature_count; f++) {
      FST_CODEC(codec, state->ranges[f].typical);
      FST_CODEC(codec, state->ranges[f].least);
      FST_CODEC(codec, state->ranges[f].most);
    }
  }
  fst_machine *machine = &model->machine;
  FST_CODEC_ARRAY(codec, machine->steps, slots);
  FST_CODEC_ARRAY(codec, machine->visits, slots);
  FST_CODEC_ARRAY(codec, machine->judged, slots);
  FST_CODEC_ARRAY(codec, machine->violated, slots);
  for (size_t slot = 0; slot < slots; slot++) {
    FST_CODEC_ARRAY(codec, machine->triggers[slot], slots);
    for (size_t leaning = 0; leaning < slots; leaning++)
      FST_CODEC_ARRAY(codec, machine->moves[slot][leaning], slots);
  }
}

static void view_codec(fst_codec *codec, fst_state_model *model) {
  size_t minimised = model->minimised;
  fst_codec_size(codec, &minimised, FST_MAP_ERROR_COUNT - 1);
  FST_CODEC_ARRAY(codec, model->map_errors, FST_MAP_ERROR_COUNT);
  fst_codec_size(codec, &model->sample_count, FST_MOST_SAMPLES);
  if (codec->loading) {
    model->minimised = minimised;
    model->samples = FST_ARRAY(fst_view_sample, model->sample_count);
    fst_codec_allocated(codec, model->samples);
  }
  for (size_t i = 0; i < model->sample_count && !codec->status; i++) {
    fst_codec_time(codec, &model->samples[i].time);
    FST_CODEC_ARRAY(codec, model->samples[i].point.at, 3);
    fst_codec_size(codec, &model->samples[i].slot, model->state_count);
  }
}

void fst_state_model_codec(fst_codec *codec, fst_state_model **model) {
  if (codec->loading)
    *model = FST_ARRAY(fst_state_model, 1);
  fst_state_model *self = *model;
  if (!fst_codec_allocated(codec, self))
    return;
  fst_codec_time(codec, &self->step);
  fst_codec_time(codec, &self->from);
  fst_codec_time(codec, &self->to);
  fst_codec_bool(codec, &self->provisional);
  features_codec(codec, self);
  states_codec(codec, self);
  size_t columns = self->tree ? self->tree->columns : 0;
  fst_codec_size(codec, &columns, self->feature_count);
  fst_tree_codec(codec, &self->tree, columns);
  FST_CODEC(codec, self->patience);
  FST_CODEC(codec, self->accuracy);
  fst_codec_size(codec, &self->grouping.islands, FST_MOST_STATES);
  fst_codec_size(codec, &self->grouping.divided, FST_MOST_STATES);
  fst_codec_size(codec, &self->grouping.min_points, FST_KDTREE_MOST_NEIGHBOURS);
  FST_CODEC(codec, self->grouping.radius);
  FST_CODEC(codec, self->grouping.noise);
  view_codec(codec, self);
  if (codec->loading && !codec->status)
    fst_codec_require(codec, !fst_state_model_flaw(self));
}
