/* How long a model stays true: F(t,w,d) of Montes and others, section 4.4. */
#pragma once

#include "core/states/build.h"

#define FST_STABILITY_MOST_MODELS 32
/* A window with fewer steps gets no model. */
#define FST_STABILITY_LEAST_STEPS 20

/* Means over all the models of one window. NaN where there was none. */
typedef struct {
  fst_time window;
  fst_time stride; /* between models */
  size_t models;
  double states;
  double accuracy;
  /* F at a distance of 0, 1, 2... strides. */
  fst_agreement curve[FST_STABILITY_MOST_MODELS];
  size_t distances;
  fst_agreement plateau; /* over the pairs of windows that do not overlap */
} fst_stability;

/* `window` is above 0. Returns 0, -ENOMEM or -ECANCELED. */
int fst_stability_measure(const fst_feature_history *history, fst_time window,
                          const fst_build_options *options,
                          fst_stability *study);

/* The shortest window whose plateau is near the best; NULL if none has one. */
const fst_stability *fst_stability_recommend(const fst_stability *studies,
                                             size_t count);
