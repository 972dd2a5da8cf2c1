/* Reads a model back from its description, which a user may have edited. What
 * is out of range becomes a value that fst_state_model_flaw refuses. */
#include "core/base/array.h"
#include "core/states/describe.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t whole(yajl_val object, const char *key) {
  double value = fst_json_get_number(object, key);
  return value >= 0 && value < UINT32_MAX && value == floor(value)
             ? (uint32_t)value
             : 0;
}

static float float_of(yajl_val object, const char *key) {
  double value = fst_json_get_number(object, key);
  return isnan(value) ? NAN : fmax(-FLT_MAX, fmin(FLT_MAX, value));
}

static void read_method(fst_state_model *model, yajl_val top) {
  model->step = fst_json_get_time(top, "step");
  model->from = fst_json_get_time(top, "from");
  model->to = fst_json_get_time(top, "to");
  model->provisional = fst_json_get_bool(top, "provisional");
  model->patience = fst_json_get_number(top, "patience");
  model->accuracy = fst_json_get_number(top, "accuracy");
  model->grouping = (fst_grouping){.islands = whole(top, "islands"),
                                   .divided = whole(top, "divided"),
                                   .min_points = whole(top, "min_points"),
                                   .radius = fst_json_get_number(top, "eps"),
                                   .noise = fst_json_get_number(top, "noise")};
  for (fst_map_error kind = 0; kind < FST_MAP_ERROR_COUNT; kind++) {
    const char *name = fst_map_error_name(kind);
    model->map_errors[kind] =
        fst_json_get_number(fst_json_get(top, "errors"), name);
    if (strcmp(fst_json_get_string(top, "minimised"), name) == 0)
      model->minimised = kind;
  }
  for (fst_dropped reason = 0; reason < FST_DROPPED_COUNT; reason++)
    model->dropped[reason] =
        whole(fst_json_get(top, "dropped"), fst_dropped_name(reason));
}

static void read_states(fst_state_model *model, yajl_val states) {
  model->state_count = fst_json_length(states);
  for (size_t slot = 1; slot <= model->state_count; slot++) {
    fst_state *state = &model->states[slot];
    state->id = whole(fst_json_at(states, slot - 1), "id");
    fst_text_append(state->name, sizeof state->name, "%s",
                    fst_json_get_string(fst_json_at(states, slot - 1), "name"));
    fst_text_clean(state->name);
  }
}

static void read_transition(fst_state_model *model, yajl_val transition) {
  size_t from =
      fst_state_model_slot(model, fst_json_get_number(transition, "from"));
  size_t to =
      fst_state_model_slot(model, fst_json_get_number(transition, "to"));
  yajl_val counts = fst_json_get(transition, "by_leaning");
  for (size_t leaning = 0; leaning <= model->state_count; leaning++)
    model->machine.moves[from][leaning][to] =
        whole(fst_json_at(counts, leaning), NULL);
}

static int read_feature(fst_state_model *model, yajl_val object,
                        fst_error *error) {
  fst_measure measure = 0;
  while (strcmp(fst_json_get_string(object, "measure"),
                fst_measure_name(measure)) != 0)
    if (++measure == FST_MEASURE_COUNT)
      return fst_fail(error, -EINVAL,
                      "a feature's measure is not mean, deviation or hosts");
  const char *plain = fst_json_get_string(object, "metric"),
             *role = fst_json_get_string(object, "role");
  char *metric;
  if (asprintf(&metric, "%s%s%s", plain, *role ? " " : "", role) < 0)
    return fst_fail_memory(error);
  fst_text_clean(metric);
  if (*role)
    metric[strlen(plain)] = FST_ROLE_MARK;
  size_t f = model->feature_count++;
  model->features[f] =
      (fst_feature){.metric = metric,
                    .measure = measure,
                    .weight = fst_json_get_number(object, "weight"),
                    .jitter = fst_json_get_number(object, "jitter"),
                    .usual = fst_json_get_number(object, "usual")};
  for (size_t slot = 1; slot <= model->state_count; slot++) {
    yajl_val range = fst_json_at(fst_json_get(object, "ranges"), slot - 1);
    model->states[slot].ranges[f] =
        (fst_range){float_of(range, "typical"), float_of(range, "least"),
                    float_of(range, "most")};
  }
  return 0;
}

static int read_tree(fst_state_model *model, yajl_val nodes, fst_error *error) {
  fst_tree *tree = fst_tree_new(model->feature_count, model->state_count + 1,
                                fst_json_length(nodes));
  if (!tree)
    return fst_fail_memory(error);
  for (size_t at = 0; at < tree->count; at++) {
    yajl_val node = fst_json_at(nodes, at);
    tree->nodes[at] =
        (fst_tree_node){.column = whole(node, "feature"),
                        .low = whole(node, "low"),
                        .high = whole(node, "high"),
                        .threshold = fst_json_get_number(node, "threshold")};
    for (size_t slot = 1; slot < tree->classes; slot++)
      fst_tree_weights(tree, at)[slot] = fst_json_get_number(
          fst_json_at(fst_json_get(node, "steps"), slot - 1), NULL);
  }
  model->tree = tree;
  return 0;
}

static int read_model(fst_state_model *model, yajl_val top, fst_error *error) {
  yajl_val states = fst_json_get(top, "states");
  yajl_val features = fst_json_get(top, "features");
  yajl_val transitions = fst_json_get(top, "transitions");
  if (fst_json_length(states) > FST_MOST_STATES ||
      fst_json_length(features) > FST_MOST_FEATURES)
    return fst_fail(error, -EINVAL, "it has over %d states or %d features",
                    FST_MOST_STATES, FST_MOST_FEATURES);
  read_method(model, top);
  read_states(model, states);
  for (size_t i = 0; i < fst_json_length(transitions); i++)
    read_transition(model, fst_json_at(transitions, i));
  int status = 0;
  for (size_t f = 0; f < fst_json_length(features) && !status; f++)
    status = read_feature(model, fst_json_at(features, f), error);
  if (!status)
    status = read_tree(model, fst_json_get(top, "tree"), error);
  const char *flaw = status ? NULL : fst_state_model_flaw(model);
  return flaw ? fst_fail(error, -EINVAL, "%s", flaw) : status;
}

int fst_state_model_parse(const char *text, fst_state_model **model,
                          fst_error *error) {
  yajl_val top;
  int status = fst_json_parse(text, &top, error);
  if (status < 0)
    return status;
  fst_state_model *read = FST_ARRAY(fst_state_model, 1);
  status = read ? read_model(read, top, error) : fst_fail_memory(error);
  yajl_tree_free(top);
  if (status < 0)
    fst_state_model_free(read);
  else
    *model = read;
  return status;
}
