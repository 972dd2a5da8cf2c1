/* How one SLO has fared: its steps, its alerts with their outcomes and causes,
 * its backtest, and how true its probabilities were. */
#pragma once

#include "core/engine/results.h"

typedef struct fst_review fst_review;

/* With `whole`, it keeps all of an input's steps and many alerts, and not only
 * the latest. */
fst_review *fst_review_new(const fst_slo_config *slo, fst_time step,
                           bool whole);
void fst_review_free(fst_review *review);

/* After -ENOMEM it is still usable. */
int fst_review_step(fst_review *review, const fst_frame *frame,
                    const fst_slo_results *results, bool maintenance);

/* Gives the causes of one of the SLO's notices to its open alerts that have
 * none. */
void fst_review_notice(fst_review *review, const fst_notice *notice);

/* Adds "review" to the open object: the scores and the last few steps and
 * alerts, or with `timeline` all that is kept. */
void fst_review_describe(fst_review *review, fst_json *json, bool timeline);

/* Loading needs a new review. Version 1 had only the steps. */
void fst_review_codec(fst_review *review, fst_codec *codec);
