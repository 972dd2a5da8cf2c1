/* The paper takes each verdict of the tree as it comes. Here verdicts against
 * the present state add up as evidence, as in Page's CUSUM: a step far across a
 * border changes the state at once, and steps that hover on it do not. */
#include "core/states/follower.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

enum { STRANGE_ENOUGH = 3 };

/* A step's evidence, in jitters: enough that any lasting verdict wins in the
 * end, and little enough that a patient model sits out a spike. */
static const double least_evidence = 0.25, most_evidence = 3;

/* How many jitters the row must move to reach a leaf of `slot`. */
static double distance_to(const fst_state_model *model, size_t slot,
                          const float *row, size_t node) {
  const fst_tree *tree = model->tree;
  if (fst_tree_is_leaf(tree, node))
    return fst_tree_majority(tree, node) == slot ? 0 : INFINITY;
  const fst_tree_node *test = &tree->nodes[node];
  double above = (row[test->column] - test->threshold) /
                 model->features[test->column].jitter;
  /* fmax passes over NaN: a missing value is on both sides. */
  return fmin(fmax(above, distance_to(model, slot, row, test->low)),
              fmax(-above, distance_to(model, slot, row, test->high)));
}

static bool is_outside(const fst_range *range, float value) {
  return value < range->least || value > range->most;
}

/* 0 if some state has seen the like, 2 if a feature is beyond them all, and 1
 * if only the combination is new, as it also is on the way between states. */
static size_t strangeness_of(const fst_state_model *model, const float *row) {
  for (size_t slot = 1; slot <= model->state_count; slot++) {
    size_t f = 0;
    while (f < model->feature_count &&
           !is_outside(&model->states[slot].ranges[f], row[f]))
      f++;
    if (f == model->feature_count)
      return 0;
  }
  for (size_t f = 0; f < model->feature_count; f++) {
    size_t slot = 1;
    while (slot <= model->state_count &&
           is_outside(&model->states[slot].ranges[f], row[f]))
      slot++;
    if (slot > model->state_count)
      return 2;
  }
  return 1;
}

size_t fst_follow(fst_follower *follower, const fst_state_model *model,
                  const float *row) {
  size_t verdict = fst_tree_classify(model->tree, row);
  size_t strangeness = strangeness_of(model, row);
  if (!follower->started)
    *follower = (fst_follower){.started = true, .slot = verdict};
  if (strangeness)
    follower->strangeness =
        fmin(follower->strangeness + strangeness, STRANGE_ENOUGH + 1);
  else /* One ordinary step does not end a long stretch of strange ones. */
    follower->strangeness =
        follower->strangeness > STRANGE_ENOUGH ? STRANGE_ENOUGH : 0;
  follower->leaning = strangeness ? 0 : verdict;
  if (follower->strangeness >= STRANGE_ENOUGH) {
    follower->doubt = 0;
    return follower->slot = 0;
  }
  if (follower->slot && verdict != follower->slot) {
    follower->doubt +=
        least_evidence +
        fmin(distance_to(model, follower->slot, row, 0), most_evidence);
    if (follower->doubt < model->patience)
      return follower->slot;
  }
  follower->doubt = 0;
  return follower->slot = verdict;
}

void fst_follow_all(const fst_state_model *model, const fst_matrix *rows,
                    uint8_t *slots) {
  fst_follower follower = {0};
  for (size_t row = 0; row < rows->rows; row++)
    slots[row] = fst_follow(&follower, model, fst_matrix_row(rows, row));
}

uint8_t *fst_follow_history(const fst_state_model *model,
                            const fst_feature_history *history) {
  fst_matrix rows;
  if (fst_state_model_read_all(model, history, &rows) < 0)
    return NULL;
  uint8_t *slots = FST_ARRAY(uint8_t, rows.rows);
  if (slots)
    fst_follow_all(model, &rows, slots);
  free(rows.values);
  return slots;
}

void fst_follower_codec(fst_codec *codec, fst_follower *follower,
                        const fst_state_model *model) {
  fst_codec_bool(codec, &follower->started);
  fst_codec_size(codec, &follower->slot, model->state_count);
  fst_codec_size(codec, &follower->leaning, model->state_count);
  FST_CODEC(codec, follower->doubt);
  fst_codec_size(codec, &follower->strangeness, STRANGE_ENOUGH + 1);
}
