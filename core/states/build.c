#include "core/states/build.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/learn/cluster/sampling.h"
#include "core/states/clouds.h"
#include "core/states/explain.h"
#include "core/states/islands.h"
#include "core/states/machine.h"
#include "core/states/naming.h"

#include <stdlib.h>

typedef struct {
  const fst_feature_history *history;
  const fst_build_options *options;
  fst_state_model *model;
  fst_features features;
  fst_point *points;
  uint8_t *clusters;
  uint8_t *slots;
  double *scratch;
} building;

static int embed(building *build) {
  static const fst_map_error errors[] = {[FST_STRESS_SAMMON] = FST_SAMMON_ERROR,
                                         [FST_STRESS_S] = FST_S_STRESS,
                                         [FST_STRESS_QUADRATIC] =
                                             FST_QUADRATIC_LOSS};
  const fst_matrix *data = &build->features.squashed;
  build->model->minimised = errors[build->options->stress];
  fst_embedding *map =
      fst_embedding_new(data, build->model->minimised, build->options->seed);
  if (!map)
    return -ENOMEM;
  size_t row = 0;
  for (; row < data->rows && !fst_cancelled(build->options->cancel); row++)
    build->points[row] = fst_embedding_place(map, fst_matrix_row(data, row));
  fst_embedding_free(map);
  if (row < data->rows)
    return -ECANCELED;
  fst_embedding_errors(data, build->points, build->model->map_errors);
  return 0;
}

static int cluster(building *build) {
  const fst_build_options *options = build->options;
  fst_grouping *grouping = &build->model->grouping;
  uint8_t *earlier =
      options->last ? fst_follow_history(options->last, build->history) : NULL;
  if (options->last && !earlier)
    return -ENOMEM;
  int status = fst_islands_find(build->points, build->history->rows, earlier,
                                build->clusters, grouping, options->cancel);
  if (status >= 0)
    status = fst_clouds_divide(&build->features, earlier, options->seed,
                               build->clusters, grouping, options->cancel);
  free(earlier);
  return status;
}

/* A state's range reaches well past nearly all that it has seen. The rarest
 * steps are left out, so that a short outage stays strange after a rebuild. */
static fst_range range_of(const fst_scale *scale, double *values,
                          size_t count) {
  const double tail = 0.005;
  if (!count)
    return (fst_range){NAN, NAN, NAN};
  double low = fst_quantile(values, count, tail);
  double high = fst_quantile(values, count, 1 - tail);
  double typical = fst_quantile(values, count, 0.5);
  /* Few steps have shown less of the tails. */
  double reach = 2 + 100.0 / count;
  double least = fmax(scale->unit / 5, fabs(typical) / 40);
  return (fst_range){typical, low - reach * fmax(typical - low, least),
                     high + reach * fmax(high - typical, least)};
}

/* Where states lie far apart, a border is wider than the noise alone says. */
static void widen_borders(fst_state_model *model) {
  for (size_t f = 0; f < model->feature_count; f++) {
    double least = INFINITY, most = -INFINITY;
    for (size_t slot = 1; slot <= model->state_count; slot++) {
      least = fmin(least, model->states[slot].ranges[f].typical);
      most = fmax(most, model->states[slot].ranges[f].typical);
    }
    model->features[f].jitter = fmax(
        model->features[f].jitter, (most - least) / model->state_count * 0.15);
  }
}

static int measure_ranges(building *build) {
  const fst_matrix *raw = &build->features.raw;
  fst_state_model *model = build->model;
  for (size_t row = 0; row < raw->rows; row++)
    build->slots[row] =
        fst_tree_classify(model->tree, fst_matrix_row(raw, row));
  for (size_t f = 0; f < raw->columns; f++) {
    const fst_feature *feature = &model->features[f];
    const float *values =
        fst_feature_history_series(build->history, feature->metric)
            ->columns[feature->measure]
            .values;
    if (fst_cancelled(build->options->cancel))
      return -ECANCELED;
    for (size_t slot = 1; slot <= model->state_count; slot++) {
      size_t count = 0;
      for (size_t row = 0; row < raw->rows; row++)
        if (build->slots[row] == slot && !isnan(values[row]))
          build->scratch[count++] = values[row];
      model->states[slot].ranges[f] =
          range_of(&build->features.scales[f], build->scratch, count);
    }
  }
  widen_borders(model);
  return 0;
}

/* Patience costs steps in the wrong state, and haste costs changes. */
static double cost_of_patience(building *build) {
  const double least_dwell = 7; /* steps */
  const fst_matrix *raw = &build->features.raw;
  fst_follow_all(build->model, raw, build->slots);
  double wrong = 0, changes = 0;
  for (size_t row = 1; row < raw->rows; row++) {
    wrong += build->clusters[row] && build->clusters[row] != build->slots[row];
    changes += build->slots[row] != build->slots[row - 1];
  }
  /* Squared, so that changes matter once they come every few steps. */
  double cost = wrong + 1.5 * changes * changes / raw->rows;
  /* Across a border that we drew ourselves, changes that often are flicker. */
  if (build->model->grouping.divided)
    cost += 10 * fmax(0, changes - raw->rows / least_dwell);
  return cost;
}

static int choose_patience(building *build) {
  static const double choices[] = {0.8, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7, 10};
  double best = choices[0], least = INFINITY;
  /* Of near ties, the most patient wins. */
  double slack = 0.001 * build->history->rows;
  for (size_t i = 0; i < FST_COUNT(choices); i++) {
    if (fst_cancelled(build->options->cancel))
      return -ECANCELED;
    build->model->patience = choices[i];
    double cost = cost_of_patience(build);
    if (cost <= least + slack)
      best = choices[i];
    least = fmin(least, cost);
  }
  build->model->patience = best;
  return 0;
}

static int sample_view(building *build) {
  fst_state_model *model = build->model;
  size_t rows = build->history->rows;
  size_t count = FST_MIN(rows, (size_t)FST_MOST_SAMPLES);
  model->samples = FST_ARRAY(fst_view_sample, count);
  if (!model->samples)
    return -ENOMEM;
  model->sample_count = count;
  fst_follow_all(model, &build->features.raw, build->slots);
  fst_random random = {build->options->seed};
  for (size_t i = 0; i < count; i++) {
    size_t row = fst_sample_part(&random, i, count, rows);
    model->samples[i] = (fst_view_sample){
        build->history->times[row], build->points[row], build->slots[row]};
  }
  return 0;
}

static void summarise(building *build) {
  const fst_feature_history *history = build->history;
  fst_state_model *model = build->model;
  size_t noise = 0;
  for (size_t row = 0; row < history->rows; row++)
    noise += !build->clusters[row];
  model->grouping.noise = (double)noise / history->rows;
  fst_machine_count(model, history, &build->features.raw);
  for (size_t slot = 1; slot <= model->state_count; slot++)
    model->states[slot].id = slot;
  fst_name_states(model, &build->features, build->slots, build->options->last);
}

static int run_stages(building *build) {
  const fst_build_options *options = build->options;
  int status = fst_features_choose(&build->features, build->model,
                                   build->history, options->cancel);
  if (status >= 0)
    status = embed(build);
  if (status >= 0)
    status = cluster(build);
  if (status >= 0)
    status =
        fst_explain_clusters(build->model, &build->features, build->clusters,
                             options->seed, options->cancel);
  if (status >= 0)
    status = measure_ranges(build);
  if (status >= 0)
    status = choose_patience(build);
  if (status >= 0)
    status = sample_view(build);
  if (status >= 0)
    summarise(build);
  return status;
}

int fst_state_model_build(const fst_feature_history *history,
                          const fst_build_options *options,
                          fst_state_model **model, uint8_t *clusters) {
  building build = {.history = history,
                    .options = options,
                    .model = FST_ARRAY(fst_state_model, 1),
                    .points = FST_ARRAY(fst_point, history->rows),
                    .slots = FST_ARRAY(uint8_t, history->rows),
                    .scratch = FST_ARRAY(double, history->rows)};
  build.clusters = clusters;
  int status = build.model && build.points && build.slots && build.scratch
                   ? run_stages(&build)
                   : -ENOMEM;
  fst_features_release(&build.features);
  free(build.points);
  free(build.slots);
  free(build.scratch);
  if (status < 0) {
    fst_state_model_free(build.model);
    return status;
  }
  *model = build.model;
  return 0;
}
