/* The learning half of an SLO: examples in, probabilities out, and a training
 * whenever enough has happened. All of an SLO's subjects share one. */
#pragma once

#include "core/codec/json.h"
#include "core/learn/ensemble/blend.h"
#include "core/slo/leads.h"
#include "core/slo/model.h"
#include "core/slo/signals.h"
#include "core/slo/subjects.h"
#include "core/slo/training_set.h"

enum { FST_LEAST_EXAMPLES = 30 };

/* With fewer independent outcomes than this, the forecast is a guess. */
enum { FST_CHECKED_OUTCOMES = 8 };

typedef struct {
  const fst_fleet_config *fleet;
  const fst_slo_config *config;
  fst_signals signals;
  fst_training_set examples;
  fst_blend blend;
  fst_model *model; /* the classifier; NULL until it has violations to learn */
  int64_t model_tick; /* at which its examples were taken */
  fst_time trained;
  fst_peak_model forecast;
  fst_leads leads;
  double watched; /* steps with a value to forecast */

  /* The last step. The limit is signed like the examples, or NaN. */
  int64_t tick;
  fst_time time;
  float limit;
  size_t subjects;

  /* Steps with an outcome, and the squared errors on those outcomes: in all,
   * and since the last training. */
  double steps, fresh_steps, errors, fresh_errors;
  int64_t counted_tick;
  double recent_errors, recent_weight;
  bool requested;

  bool job_out;
  bool job_obsolete; /* it trains on what has been forgotten since */
  int64_t job_tick;
} fst_learner;

void fst_learner_start(fst_learner *learner, const fst_fleet_config *fleet,
                       const fst_slo_config *config);
void fst_learner_release(fst_learner *learner);

/* By how much an SLO's share of signals and examples is cut: 1 unless the fleet
 * has, or may come to have, many SLOs. */
size_t fst_slo_crowding(const fst_fleet_config *fleet,
                        const fst_slo_config *config);

/* How many steps the forecast must have watched. */
double fst_learner_least_watched(const fst_learner *learner);

/* Whether it gives probabilities. */
bool fst_learner_is_ready(const fst_learner *learner);

/* The inputs that come from the SLO metric itself, which lead a row. */
size_t fst_learner_own_inputs(const fst_learner *learner);

/* The length of a row as of now. */
size_t fst_learner_width(const fst_learner *learner);

/* Begins a step. */
int fst_learner_advance(fst_learner *learner, const fst_frame *frame,
                        int64_t tick, float limit, size_t subjects);

/* Sets the example's peak, votes and probability. `facts` is NULL if the
 * subject has had no value yet. The probability is NaN until the learner is
 * ready. */
void fst_learner_predict(const fst_learner *learner, const fst_subject *subject,
                         fst_peak_facts *facts, fst_example *example);

/* Takes an example whose outcome is known. */
int fst_learner_learn(fst_learner *learner, fst_subject *subject,
                      const fst_example *example);

/* Drops the classifier, so that one is trained anew if the examples allow. */
void fst_learner_drop_model(fst_learner *learner);

/* Drops the model, and the examples from before `time`. */
void fst_learner_forget_before(fst_learner *learner, fst_time time);

/* Adds members to the open object. */
void fst_learner_describe(const fst_learner *learner, fst_json *json);

void fst_learner_codec(fst_learner *learner, fst_codec *codec);
