#include "core/states/describe.h"

#include "core/states/machine.h"
#include "core/states/rules.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_DIGITS = 6, FLOAT_DIGITS = 9 };

static void put_and_free(fst_json *json, const char *key, char *text) {
  fst_json_string(json, key, text);
  free(text);
}

static void put_figure(fst_json *json, const char *key, double value) {
  fst_json_rounded(json, key, value, SHOWN_DIGITS);
}

const char *fst_grouping_text(const fst_grouping *grouping) {
  if (grouping->islands > 1 && grouping->divided)
    return "DBSCAN found dense groups; the wide ones were divided by k-means";
  if (grouping->islands > 1)
    return "DBSCAN found dense groups with empty space between them";
  if (grouping->divided)
    return "density gave no split, so the one cloud was divided by k-means";
  return "neither density nor k-means found groups that last";
}

static void describe_method(const fst_state_model *model, fst_json *json) {
  fst_json_number(json, "step", fst_seconds(model->step));
  fst_json_number(json, "from", fst_seconds(model->from));
  fst_json_number(json, "to", fst_seconds(model->to));
  fst_json_number(json, "steps", fst_machine_steps(&model->machine));
  fst_json_bool(json, "provisional", model->provisional);
  fst_json_string(json, "method", fst_grouping_text(&model->grouping));
  fst_json_number(json, "islands", model->grouping.islands);
  fst_json_number(json, "divided", model->grouping.divided);
  put_figure(json, "eps", model->grouping.radius);
  fst_json_number(json, "min_points", model->grouping.min_points);
  put_figure(json, "noise", model->grouping.noise);
  fst_json_number(json, "leaves", fst_tree_leaves(model->tree));
  put_figure(json, "accuracy", model->accuracy);
  put_figure(json, "stress", model->map_errors[model->minimised]);
  fst_json_string(json, "minimised", fst_map_error_name(model->minimised));
  fst_json_object(json, "errors");
  for (fst_map_error kind = 0; kind < FST_MAP_ERROR_COUNT; kind++)
    put_figure(json, fst_map_error_name(kind), model->map_errors[kind]);
  fst_json_end_object(json);
  fst_json_number(json, "patience", model->patience);
}

static void describe_state(const fst_state_model *model, size_t slot,
                           const fst_state_names *names, fst_json *json) {
  const fst_machine *machine = &model->machine;
  fst_json_number(json, "id", model->states[slot].id);
  fst_json_string(json, "name", fst_state_model_name(model, slot, names));
  if (slot)
    put_and_free(json, "rule", fst_rule_text(model, slot));
  fst_json_number(json, "probability", fst_machine_share(machine, slot));
  fst_json_number(json, "visits", machine->visits[slot]);
  put_figure(json, "dwell",
             machine->steps[slot] * fst_seconds(model->step) /
                 machine->visits[slot]);
  put_figure(json, "violation_rate",
             machine->violated[slot] / machine->judged[slot]);
}

static void describe_states(const fst_state_model *model,
                            const fst_state_names *names, fst_json *json) {
  fst_json_array(json, "states");
  for (size_t slot = 1; slot <= model->state_count; slot++) {
    fst_json_object(json, NULL);
    describe_state(model, slot, names, json);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_object(json, "unknown");
  describe_state(model, 0, names, json);
  fst_json_end_object(json);
}

static void describe_transition(const fst_state_model *model, size_t from,
                                size_t to, fst_json *json) {
  fst_json_object(json, NULL);
  fst_json_number(json, "from", model->states[from].id);
  fst_json_number(json, "to", model->states[to].id);
  fst_json_number(json, "probability",
                  fst_machine_chance(&model->machine, from, to));
  put_and_free(json, "condition", fst_condition_text(model, from, to));
  fst_json_number(json, "count", fst_machine_moves(&model->machine, from, to));
  fst_json_array(json, "by_leaning");
  for (size_t leaning = 0; leaning <= model->state_count; leaning++)
    fst_json_number(json, NULL, model->machine.moves[from][leaning][to]);
  fst_json_end_array(json);
  fst_json_end_object(json);
}

static void describe_feature(const fst_state_model *model, size_t f,
                             fst_json *json) {
  const fst_feature *feature = &model->features[f];
  fst_json_object(json, NULL);
  put_and_free(json, "name", fst_feature_text(feature));
  fst_feature_name name = fst_feature_name_of(feature->metric);
  fst_json_string(json, "metric", name.metric);
  fst_json_string(json, "role", name.role);
  fst_json_string(json, "measure", fst_measure_name(feature->measure));
  put_figure(json, "weight", feature->weight);
  put_figure(json, "usual", feature->usual);
  fst_json_number(json, "jitter", feature->jitter);
  fst_json_array(json, "ranges");
  for (size_t slot = 1; slot <= model->state_count; slot++) {
    const fst_range *range = &model->states[slot].ranges[f];
    fst_json_object(json, NULL);
    put_figure(json, "typical", range->typical);
    fst_json_rounded(json, "least", range->least, FLOAT_DIGITS);
    fst_json_rounded(json, "most", range->most, FLOAT_DIGITS);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_end_object(json);
}

static void describe_node(const fst_state_model *model, size_t at,
                          fst_json *json) {
  const fst_tree *tree = model->tree;
  const fst_tree_node *node = &tree->nodes[at];
  fst_json_object(json, NULL);
  if (fst_tree_is_leaf(tree, at)) {
    fst_json_number(json, "state",
                    model->states[fst_tree_majority(tree, at)].id);
  } else {
    fst_json_number(json, "feature", node->column);
    fst_json_number(json, "threshold", node->threshold);
    fst_json_number(json, "low", node->low);
    fst_json_number(json, "high", node->high);
  }
  fst_json_array(json, "steps");
  for (size_t slot = 1; slot <= model->state_count; slot++)
    fst_json_number(json, NULL, fst_tree_weights(tree, at)[slot]);
  fst_json_end_array(json);
  fst_json_end_object(json);
}

void fst_state_model_describe(const fst_state_model *model,
                              const fst_state_names *names, fst_json *json) {
  describe_states(model, names, json);
  fst_json_array(json, "transitions");
  for (size_t from = 0; from <= model->state_count; from++)
    for (size_t to = 0; to <= model->state_count; to++)
      if (fst_machine_moves(&model->machine, from, to) > 0)
        describe_transition(model, from, to, json);
  fst_json_end_array(json);
  describe_method(model, json);
  fst_json_array(json, "features");
  for (size_t f = 0; f < model->feature_count; f++)
    describe_feature(model, f, json);
  fst_json_end_array(json);
  fst_json_object(json, "dropped");
  for (fst_dropped reason = 0; reason < FST_DROPPED_COUNT; reason++)
    fst_json_number(json, fst_dropped_name(reason), model->dropped[reason]);
  fst_json_end_object(json);
  fst_json_array(json, "tree");
  for (size_t node = 0; node < model->tree->count; node++)
    describe_node(model, node, json);
  fst_json_end_array(json);
}

void fst_state_model_describe_steps(const fst_state_model *model,
                                    const fst_feature_history *history,
                                    const uint8_t *slots, fst_json *json) {
  static const char *const axes[] = {"x", "y", "z"};
  fst_json_array(json, "points");
  for (size_t i = 0; i < model->sample_count; i++) {
    const fst_view_sample *sample = &model->samples[i];
    fst_json_object(json, NULL);
    fst_json_number(json, "time", fst_seconds(sample->time));
    fst_json_number(json, "state", model->states[sample->slot].id);
    for (size_t axis = 0; axis < 3; axis++)
      fst_json_rounded(json, axes[axis], sample->point.at[axis], 4);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_array(json, "timeline");
  const fst_time *times = history->times;
  size_t rows = fst_feature_history_closed(history);
  for (size_t first = 0, end = 1; first < rows; first = end++) {
    while (end < rows && slots[end] == slots[first] &&
           times[end] == times[end - 1] + history->step)
      end++;
    fst_json_object(json, NULL);
    fst_json_number(json, "from", fst_seconds(times[first]));
    fst_json_number(json, "to", fst_seconds(times[end - 1] + history->step));
    fst_json_number(json, "state", model->states[slots[first]].id);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}
