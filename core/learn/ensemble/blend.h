/* Blends the votes of `auto`'s candidates by how they fared on outcomes that
 * they had not seen. */
#pragma once

#include "core/learn/ensemble/auto_model.h"

/* Plain data that owns nothing. */
typedef struct {
  bool ahead;
  double violations; /* independent ones that it has learned of */
  double losses[FST_CANDIDATES];
  double weights[FST_CANDIDATES];
} fst_blend;

/* Unless it looks `ahead`, persistence and the forecast have no say. */
fst_blend fst_blend_start(bool ahead);

/* Weighs the candidates as if so many independent violations had been learned.
 */
void fst_blend_assume(fst_blend *blend, double violations);

/* The votes that are NaN are left out. */
double fst_blend_probability(const fst_blend *blend, const fst_votes *votes);

/* `weight` is the share of an independent example that this one is worth. */
void fst_blend_learn(fst_blend *blend, const fst_votes *votes, bool label,
                     double weight);

void fst_blend_codec(fst_codec *codec, fst_blend *blend);
