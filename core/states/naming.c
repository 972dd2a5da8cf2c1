/* A phrase gives one feature's level. Each next phrase is the one that best
 * tells the state from those that the earlier phrases would also fit. */
#include "core/states/naming.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/frame/metric_name.h"

#include <string.h>

enum { MOST_PHRASES = 3, LABEL_SIZE = 40 };
typedef enum { LOW, MEDIUM, HIGH, LEVELS } level;

typedef struct {
  fst_moments values[FST_SLOTS];
  level levels[FST_SLOTS];
  double appeal[LEVELS];
} profile;

static profile profile_of(const fst_state_model *model, const fst_matrix *data,
                          const uint8_t *slots, size_t f) {
  profile seen = {0};
  for (size_t row = 0; row < data->rows; row++)
    if (!isnan(fst_matrix_row(data, row)[f]))
      fst_moments_add(&seen.values[slots[row]], fst_matrix_row(data, row)[f]);
  double least = INFINITY, most = -INFINITY;
  for (size_t slot = 1; slot <= model->state_count; slot++)
    if (seen.values[slot].count > 0) {
      least = fmin(least, seen.values[slot].mean);
      most = fmax(most, seen.values[slot].mean);
    }
  for (size_t slot = 1; slot <= model->state_count; slot++) {
    double place = (seen.values[slot].mean - least) / (most - least);
    seen.levels[slot] = place > 0.67 ? HIGH : place > 0.33 ? MEDIUM : LOW;
  }
  return seen;
}

/* From 0 to 1: how surely the phrase for one state would not fit the other. */
static double contrast(const profile *seen, size_t slot, size_t other) {
  const fst_moments *a = &seen->values[slot], *b = &seen->values[other];
  if (!a->count || !b->count || seen->levels[slot] == seen->levels[other])
    return 0;
  double gap = (a->mean - b->mean) * (a->mean - b->mean);
  return gap / (gap + a->squares / a->count + b->squares / b->count);
}

static void append_phrase(char *name, const fst_feature *feature, level at) {
  static const char *const fleet[LEVELS] = {"hosts silent", "some hosts silent",
                                            "hosts reporting"};
  static const char *const words[FST_MEASURE_COUNT][LEVELS] = {
      [FST_MEASURE_MEAN] = {"low", "medium", "high"},
      [FST_MEASURE_DEVIATION] = {"even", "slightly uneven", "uneven"},
      [FST_MEASURE_HOSTS] = {"fewer hosts with", "some hosts with",
                             "more hosts with"}};
  char label[LABEL_SIZE] = "";
  fst_feature_name parts = fst_feature_name_of(feature->metric);
  const char *familiar = fst_feature_familiar(feature->metric).words;
  /* A name without a plugin is the user's own word. */
  if (familiar && strchr(parts.metric, '/'))
    fst_text_append(label, sizeof label, "%s", familiar);
  else
    fst_metric_words(parts.metric, label, sizeof label);
  fst_text_append(name, FST_STATE_NAME_SIZE, "%s%s%s%s%s%s", *name ? ", " : "",
                  parts.role ? parts.role : "", parts.role ? ": " : "",
                  *label ? words[feature->measure][at] : fleet[at],
                  *label ? " " : "", label);
}

/* A reader likes the rules' own features, means, extremes, and known words. */
static double appeal_of(const fst_state_model *model, size_t f, level at,
                        const fst_state_model *last) {
  static const double plainness[FST_MEASURE_COUNT][LEVELS] = {
      [FST_MEASURE_MEAN] = {1, 0.75, 1},
      [FST_MEASURE_DEVIATION] = {0.55, 0.4, 0.7},
      [FST_MEASURE_HOSTS] = {1, 0.75, 0.75}};
  char phrase[FST_STATE_NAME_SIZE] = "";
  append_phrase(phrase, &model->features[f], at);
  bool known = false;
  for (size_t slot = 1; last && slot <= last->state_count; slot++)
    known |= strstr(last->states[slot].name, phrase) != NULL;
  /* What one role does not do is seldom the point. */
  double role =
      at != HIGH && strchr(model->features[f].metric, FST_ROLE_MARK) ? 0.6 : 1;
  return plainness[model->features[f].measure][at] * role *
         (fst_state_model_tests(model, f) ? 1.15 : 1) * (known ? 1.3 : 1);
}

static void name_state(fst_state_model *model, profile *profiles, size_t count,
                       size_t slot) {
  double alike[FST_SLOTS] = {0};
  for (size_t other = 1; other <= model->state_count; other++)
    alike[other] = other != slot;
  bool said[FST_MOST_FEATURES] = {0};
  for (size_t phrase = 0; phrase < MOST_PHRASES; phrase++) {
    size_t best = count;
    double most = phrase ? 0.2 * phrase : 0;
    for (size_t f = 0; f < count; f++) {
      double gain = 0;
      for (size_t other = 1; other <= model->state_count; other++)
        gain += alike[other] * contrast(&profiles[f], slot, other);
      gain *= profiles[f].appeal[profiles[f].levels[slot]];
      /* Two metrics may have the same words, as the three loads do. */
      char words[FST_STATE_NAME_SIZE] = "";
      if (gain > most)
        append_phrase(words, &model->features[f], profiles[f].levels[slot]);
      if (!said[f] && gain > most && !strstr(model->states[slot].name, words)) {
        most = gain;
        best = f;
      }
    }
    if (best == count)
      return;
    said[best] = true;
    append_phrase(model->states[slot].name, &model->features[best],
                  profiles[best].levels[slot]);
    for (size_t other = 1; other <= model->state_count; other++)
      alike[other] *= 1 - 0.85 * contrast(&profiles[best], slot, other);
  }
}

void fst_name_states(fst_state_model *model, const fst_features *features,
                     const uint8_t *slots, const fst_state_model *last) {
  profile profiles[FST_MOST_FEATURES];
  size_t count = features->usable.columns;
  bool familiar[FST_MOST_FEATURES], any = false;
  for (size_t f = 0; f < count; f++)
    any |= familiar[f] = fst_feature_familiar(model->features[f].metric).words;
  for (size_t f = 0; f < count; f++) {
    profiles[f] = profile_of(model, &features->usable, slots, f);
    for (level at = LOW; at < LEVELS; at++)
      profiles[f].appeal[at] =
          appeal_of(model, f, at, last) * (any && !familiar[f] ? 0.8 : 1);
  }
  for (size_t slot = 1; slot <= model->state_count; slot++) {
    char *name = model->states[slot].name;
    name_state(model, profiles, count, slot);
    if (!*name)
      fst_text_append(name, FST_STATE_NAME_SIZE, "steady");
    for (size_t other = 1; other < slot; other++)
      if (strcmp(name, model->states[other].name) == 0)
        fst_text_append(name, FST_STATE_NAME_SIZE, " (rarer)");
  }
}
