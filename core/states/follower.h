/* Turns the tree's verdict on each step into a state that does not flicker. */
#pragma once

#include "core/states/model.h"

/* Start it at zero. It belongs to one model's slots. */
typedef struct {
  bool started;
  size_t slot;
  size_t leaning;     /* where the last step pointed; `slot` if settled */
  double doubt;       /* the evidence so far against `slot` */
  size_t strangeness; /* the same for "like no known state" */
} fst_follower;

/* Takes a row of the model's features, and returns the slot. */
size_t fst_follow(fst_follower *follower, const fst_state_model *model,
                  const float *row);

/* The slot of each row, from a fresh start. */
void fst_follow_all(const fst_state_model *model, const fst_matrix *rows,
                    uint8_t *slots);

/* The same for a history, in an array that the caller frees; NULL if memory
 * runs out. */
uint8_t *fst_follow_history(const fst_state_model *model,
                            const fst_feature_history *history);

void fst_follower_codec(fst_codec *codec, fst_follower *follower,
                        const fst_state_model *model);
