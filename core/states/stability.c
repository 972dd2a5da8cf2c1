#include "core/states/stability.h"

#include "core/base/array.h"
#include "core/states/follower.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  fst_agreement sum;
  double count;
} tally;

typedef struct {
  fst_state_model *models[FST_STABILITY_MOST_MODELS]; /* NULL at a gap */
  tally curve[FST_STABILITY_MOST_MODELS];
  tally plateau;
} series;

static void add(tally *total, fst_agreement one) {
  if (isnan(one.s))
    return;
  total->sum.s += one.s;
  total->sum.rand += one.rand;
  total->sum.fowlkes_mallows += one.fowlkes_mallows;
  total->count++;
}

static fst_agreement mean(const tally *total) {
  return (fst_agreement){total->sum.s / total->count,
                         total->sum.rand / total->count,
                         total->sum.fowlkes_mallows / total->count};
}

/* Holds each model so far against the clusters of the window at `place`. */
static int compare(series *all, const fst_stability *study, size_t place,
                   const fst_feature_history *window, const uint8_t *clusters) {
  for (size_t distance = 0; distance <= place; distance++) {
    const fst_state_model *earlier = all->models[place - distance];
    if (!earlier)
      continue;
    uint8_t *slots = fst_follow_history(earlier, window);
    if (!slots)
      return -ENOMEM;
    fst_confusion confusion = fst_confusion_of(slots, clusters, window->rows);
    free(slots);
    fst_agreement agreement = fst_agreement_of(&confusion);
    add(&all->curve[distance], agreement);
    if ((fst_time)distance * study->stride >= study->window)
      add(&all->plateau, agreement);
  }
  return 0;
}

static int study_place(series *all, fst_stability *study, size_t place,
                       const fst_feature_history *history,
                       const fst_build_options *options) {
  fst_time start = history->times[0] + (fst_time)place * study->stride;
  size_t first = fst_feature_history_before(history, start);
  size_t rows =
      fst_feature_history_before(history, start + study->window) - first;
  if (rows < FST_STABILITY_LEAST_STEPS)
    return 0;
  fst_feature_history *window = fst_feature_history_copy(history, first, rows);
  uint8_t *clusters = FST_ARRAY(uint8_t, rows);
  int status = window && clusters
                   ? fst_state_model_build(window, options, &all->models[place],
                                           clusters)
                   : -ENOMEM;
  if (!status) {
    study->models++;
    study->states += all->models[place]->state_count;
    study->accuracy += all->models[place]->accuracy;
    status = compare(all, study, place, window, clusters);
  }
  fst_feature_history_free(window);
  free(clusters);
  return status;
}

int fst_stability_measure(const fst_feature_history *history, fst_time window,
                          const fst_build_options *options,
                          fst_stability *study) {
  fst_time room = fst_feature_history_span(history) - window,
           half = (window + 1) / 2;
  fst_time halves = FST_MAX(room, 0) / half / FST_STABILITY_MOST_MODELS + 1;
  *study = (fst_stability){.window = window, .stride = halves * half};
  study->distances = room < 0 ? 0 : room / study->stride + 1;
  series all = {0};
  int status = 0;
  for (size_t place = 0; place < study->distances && !status; place++)
    status = study_place(&all, study, place, history, options);
  for (size_t i = 0; i < study->distances; i++) {
    study->curve[i] = mean(&all.curve[i]);
    fst_state_model_free(all.models[i]);
  }
  study->plateau = mean(&all.plateau);
  study->states /= (double)study->models;
  study->accuracy /= (double)study->models;
  return status;
}

/* Models of a single state always agree, and so come last. */
static double merit(const fst_stability *study) {
  const fst_agreement *plateau = &study->plateau;
  return (plateau->s + plateau->rand + plateau->fowlkes_mallows) / 3 -
         (study->states < 1.5);
}

const fst_stability *fst_stability_recommend(const fst_stability *studies,
                                             size_t count) {
  const double near = 0.03;
  double best = -INFINITY;
  for (size_t i = 0; i < count; i++)
    best = fmax(best, merit(&studies[i]));
  const fst_stability *chosen = NULL;
  for (size_t i = 0; i < count; i++)
    if (merit(&studies[i]) >= best - near &&
        (!chosen || studies[i].window < chosen->window))
      chosen = &studies[i];
  return chosen;
}
