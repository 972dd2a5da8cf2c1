/* The distribution of a series' worst value within the horizon. Every step
 * teaches it, whatever the limit, and all the series of an SLO teach one model.
 *
 * One regression says where the peak should lie, and another how far off that
 * will be. The past errors, in that unit, give the distribution its shape. The
 * upper tail has causes of its own, such as a nightly job, so a logistic model
 * corrects it. That one learns from made-up limits, which are often passed, as
 * well as from the real one. */
#pragma once

#include "core/forecast/errors.h"
#include "core/forecast/forecaster.h"
#include "core/forecast/ridge.h"

enum { FST_PEAK_TERMS = 20, FST_SIZE_TERMS = 9, FST_PEAK_MARKS = 8 };

/* What is known of a series at one step. All but the levels may be NaN. */
typedef struct {
  float value, previous;
  float levels[4];               /* moving averages, the fastest first */
  float spread;                  /* the usual change in a step */
  float peak, slow_peak, trough; /* lately */
  float daily_peak, daily_rise, hourly_peak; /* usual within the horizon */
  const fst_usual *usual;
  float lead; /* what other series say of the error, in units of its size */
} fst_peak_facts;

/* What the model keeps of each series: moving averages. Start it at zero. */
typedef struct {
  float count;
  float outcome, deviation; /* of the peaks */
  float miss;               /* the size of the errors */
} fst_peak_record;

/* A forecast, with what it takes to learn from its outcome. */
typedef struct {
  float centre, size; /* a size of 0: there is no forecast */
  float base;         /* from which the terms are measured */
  float terms[FST_PEAK_TERMS], size_terms[FST_SIZE_TERMS];
  float marks[FST_PEAK_MARKS]; /* levels that the tail compares a limit with */
} fst_peak;

typedef struct {
  fst_ridge centre, size, tail;
  fst_errors errors;
  double outcomes, fresh; /* independent ones: in all, and since the last fit */
  double phase;           /* of the made-up limits, from 0 to 1 */
} fst_peak_model;

void fst_peak_model_start(fst_peak_model *model);

void fst_peak_model_predict(const fst_peak_model *model,
                            const fst_peak_facts *facts,
                            const fst_peak_record *record, fst_peak *peak);

/* That the peak is above `limit`. */
double fst_peak_log_odds(const fst_peak_model *model, const fst_peak *peak,
                         double limit);

fst_estimate fst_peak_range(const fst_peak_model *model, const fst_peak *peak);

/* The error that would have been made without a lead, in units of its size. */
double fst_peak_own_error(const fst_peak_model *model, const fst_peak *peak,
                          double outcome);

/* `weight` is the share of an independent outcome that this one is worth. */
void fst_peak_model_learn(fst_peak_model *model, const fst_peak *peak,
                          const fst_peak_record *record, double outcome,
                          double limit, double weight);
void fst_peak_record_learn(fst_peak_record *record, const fst_peak *peak,
                           double outcome, double weight);

/* Makes the outcomes count, if enough are new. */
void fst_peak_model_fit(fst_peak_model *model);

void fst_peak_codec(fst_peak *peak, fst_codec *codec);
void fst_peak_record_codec(fst_peak_record *record, fst_codec *codec);
void fst_peak_model_codec(fst_peak_model *model, fst_codec *codec);
