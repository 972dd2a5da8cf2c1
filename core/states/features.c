/* The paper asks for an automatic choice of parameters and names none. Ours
 * follows from what a state is: something that lasts and comes back. So a
 * column counts as far as one step predicts the next, and not at all if it
 * only rises or falls. */
#include "core/states/features.h"

#include "core/base/array.h"
#include "core/base/stats.h"

#include <stdlib.h>
#include <string.h>

enum { PROBES = 512, LEAST_KNOWN = 12, MOST_USED = 64 };
enum { SQUASHED, RANKED, VIEWS };

/* In percent of the hosts: one host in a hundred is no change of state. */
static const double least_hosts_unit = 5;
static const double most_trend = 0.9, twin_correlation = 0.97;

typedef struct {
  const fst_feature_series *strand;
  fst_measure measure;
  size_t order;
  double weights[VIEWS];       /* 0 if it is only noise */
  double twins;                /* itself and the columns that it stands for */
  float probes[VIEWS][PROBES]; /* sampled rows, centred, of length 1 */
} candidate;

typedef struct {
  const fst_feature_history *history;
  fst_scale scale;
  double *scratch;
  float *view;
  candidate *candidates;
  size_t count;
} screening;

static const float *values_of(const candidate *column) {
  return column->strand->columns[column->measure].values;
}

static void fit_scale(fst_scale *scale, const candidate *column,
                      const screening *screen) {
  fst_scale_fit(scale, values_of(column), screen->history->rows,
                column->measure == FST_MEASURE_HOSTS ? least_hosts_unit : 0,
                screen->scratch);
}

/* Too rare to judge, or departed: a rule could no longer be tested. */
static bool is_scarce(const float *values, size_t rows) {
  size_t known = 0, last = 0;
  for (size_t row = 0; row < rows; row++)
    if (!isnan(values[row])) {
      known++;
      last = row;
    }
  return known < FST_MIN(rows, (size_t)LEAST_KNOWN) ||
         last + rows / 4 + 1 < rows;
}

static bool is_constant(const candidate *column, size_t rows) {
  const float *values = values_of(column);
  const float *means = column->strand->columns[FST_MEASURE_MEAN].values;
  float low = INFINITY, high = -INFINITY, level = 0;
  for (size_t row = 0; row < rows; row++) {
    low = FST_MIN(values[row], low);
    high = FST_MAX(values[row], high);
    level = FST_MAX(fabsf(means[row]), level);
  }
  if (column->measure == FST_MEASURE_HOSTS)
    return high - low < least_hosts_unit;
  /* Ranks would blow a wobble in the fourth digit up into states. */
  return high - low <= fmaxf(1e-3F * fabsf(high), 1e-6F * level);
}

/* The correlation of one step with the next, or 0 if it could be chance. */
static double persistence(const float *view, const float *raw, size_t rows) {
  fst_moments all = {0};
  double changes = 0, pairs = 0;
  for (size_t row = 0; row < rows; row++) {
    if (isnan(raw[row]))
      continue;
    fst_moments_add(&all, view[row]);
    if (row && !isnan(raw[row - 1])) {
      changes += (view[row] - view[row - 1]) * (view[row] - view[row - 1]);
      pairs++;
    }
  }
  if (!pairs || all.squares <= 0)
    return 0;
  double correlation = 1 - changes / pairs / (2 * all.squares / all.count);
  return correlation > fmin(0.7, fmax(0.2, 4 / sqrt(pairs))) ? correlation : 0;
}

/* The share of the ranks' variance that a steady rise or fall explains. */
static double trend(const float *ranks, const float *raw, size_t rows) {
  fst_moments time = {0}, rank = {0};
  double product = 0;
  for (size_t row = 0; row < rows; row++) {
    if (isnan(raw[row]))
      continue;
    double ahead = row - time.mean;
    fst_moments_add(&time, row);
    fst_moments_add(&rank, ranks[row]);
    product += ahead * (ranks[row] - rank.mean);
  }
  return rank.squares > 0 ? product * product / time.squares / rank.squares : 0;
}

static void take_probes(float *probes, const float *view, size_t rows) {
  fst_moments moments = {0};
  for (size_t i = 0; i < PROBES; i++) {
    float value = view[i * rows / PROBES];
    probes[i] = isnan(value) ? 0 : value;
    fst_moments_add(&moments, probes[i]);
  }
  double length = sqrt(moments.squares);
  for (size_t i = 0; i < PROBES; i++)
    probes[i] = length > 0 ? (probes[i] - moments.mean) / length : 0;
}

/* Returns why the column is dropped, or FST_DROPPED_COUNT. */
static fst_dropped judge(candidate *column, screening *screen) {
  size_t rows = screen->history->rows;
  const float *raw = values_of(column);
  if (is_scarce(raw, rows))
    return FST_DROPPED_SCARCE;
  /* The fleet's own share is watched even if no host has been silent yet. */
  if (is_constant(column, rows))
    return *column->strand->name ? FST_DROPPED_CONSTANT : FST_DROPPED_COUNT;
  fit_scale(&screen->scale, column, screen);
  for (size_t row = 0; row < rows; row++)
    screen->view[row] = fst_scale_rank(&screen->scale, raw[row]);
  if (trend(screen->view, raw, rows) > most_trend)
    return FST_DROPPED_TREND;
  if (column->measure != FST_MEASURE_HOSTS)
    column->weights[RANKED] = persistence(screen->view, raw, rows);
  take_probes(column->probes[RANKED], screen->view, rows);
  for (size_t row = 0; row < rows; row++)
    screen->view[row] = fst_scale_squash(&screen->scale, raw[row]);
  column->weights[SQUASHED] = persistence(screen->view, raw, rows);
  take_probes(column->probes[SQUASHED], screen->view, rows);
  return FST_DROPPED_COUNT;
}

static int screen_columns(screening *screen, fst_state_model *model,
                          const fst_cancel *cancel) {
  for (size_t t = 0; t < screen->history->strand_count; t++)
    for (size_t m = t ? 0 : FST_MEASURE_HOSTS; m < FST_MEASURE_COUNT; m++) {
      if (fst_cancelled(cancel))
        return -ECANCELED;
      candidate *column = &screen->candidates[screen->count];
      *column = (candidate){.strand = &screen->history->strands[t],
                            .measure = m,
                            .order = screen->count,
                            .twins = 1};
      fst_dropped reason = judge(column, screen);
      if (reason == FST_DROPPED_COUNT)
        screen->count++;
      else
        model->dropped[reason]++;
    }
  return 0;
}

static double weight_of(const candidate *column) {
  return fmax(column->weights[SQUASHED], column->weights[RANKED]);
}

/* Among equals, people would rather read of the fleet, and then of means. */
static double merit(const candidate *column) {
  double weight = weight_of(column);
  if (!*column->strand->name)
    return weight > 0 ? 9 : 0.5;
  return weight > 0 ? 1 + weight + 0.1 * (column->measure == FST_MEASURE_MEAN)
                    : 0.1 * (column->measure == FST_MEASURE_MEAN);
}

static int by_merit(const void *left, const void *right) {
  const candidate *a = left, *b = right;
  int order = FST_COMPARE(merit(b), merit(a));
  return order ? order : FST_COMPARE(a->order, b->order);
}

static bool are_twins(const candidate *a, const candidate *b) {
  for (size_t view = 0; view < VIEWS; view++) {
    float correlation = 0;
    for (size_t i = 0; i < PROBES; i++)
      correlation += a->probes[view][i] * b->probes[view][i];
    if (fabsf(correlation) < twin_correlation)
      return false;
  }
  return true;
}

/* Keeps the best candidates, in order. Returns how many the tree may use. */
static size_t thin_out(screening *screen, fst_state_model *model) {
  candidate *all = screen->candidates;
  qsort(all, screen->count, sizeof *all, by_merit);
  size_t kept = 0, used = 0;
  for (size_t i = 0; i < screen->count; i++) {
    size_t twin = 0;
    while (twin < kept && !are_twins(&all[i], &all[twin]))
      twin++;
    /* The last place waits for the fleet's own share. */
    size_t places = FST_MOST_FEATURES - (merit(&all[i]) > 0.5);
    if (twin < kept) {
      all[twin].twins++;
      model->dropped[FST_DROPPED_REDUNDANT]++;
    } else if (kept >= places) {
      model->dropped[FST_DROPPED_SURPLUS]++;
    } else {
      used += weight_of(&all[i]) > 0 && used < MOST_USED;
      all[kept++] = all[i];
    }
  }
  screen->count = kept;
  return used;
}

static double jitter_of(const float *values, size_t rows, double unit,
                        double *changes) {
  size_t count = 0;
  for (size_t row = 1; row < rows; row++) {
    double change = fabs((double)values[row] - values[row - 1]);
    if (!isnan(change))
      changes[count++] = change;
  }
  /* For Gaussian noise, the median change is about its deviation. */
  return fmax(fst_quantile(changes, count, 0.5), unit / 100);
}

static int adopt(fst_features *features, fst_state_model *model,
                 const screening *screen, size_t f) {
  const candidate *column = &screen->candidates[f];
  const float *raw = values_of(column);
  size_t rows = screen->history->rows;
  fst_scale *scale = &features->scales[f];
  fit_scale(scale, column, screen);
  bool used = f < features->ranked.columns;
  model->features[model->feature_count++] = (fst_feature){
      .metric = strdup(column->strand->name),
      .measure = column->measure,
      .weight = used ? weight_of(column) : 0,
      .jitter = jitter_of(raw, rows, scale->unit, screen->scratch),
      .usual = scale->centre};
  float squashed = column->weights[SQUASHED];
  float ranked = column->weights[RANKED] * sqrt(column->twins);
  for (size_t row = 0; row < rows && used; row++) {
    fst_matrix_row(&features->squashed, row)[f] =
        squashed * fst_scale_squash(scale, raw[row]);
    fst_matrix_row(&features->ranked, row)[f] =
        ranked * fst_scale_rank(scale, raw[row]);
  }
  return model->features[f].metric ? 0 : -ENOMEM;
}

static int choose(fst_features *features, fst_state_model *model,
                  screening *screen, const fst_cancel *cancel) {
  int status = screen_columns(screen, model, cancel);
  if (status < 0)
    return status;
  size_t rows = screen->history->rows, used = thin_out(screen, model);
  features->squashed = (fst_matrix){rows, used, FST_ARRAY(float, rows *used)};
  features->ranked = (fst_matrix){rows, used, FST_ARRAY(float, rows *used)};
  features->scales = FST_ARRAY(fst_scale, screen->count);
  if (!features->squashed.values || !features->ranked.values ||
      !features->scales)
    return -ENOMEM;
  for (size_t f = 0; f < screen->count && !status; f++)
    status =
        fst_cancelled(cancel) ? -ECANCELED : adopt(features, model, screen, f);
  return status < 0
             ? status
             : fst_state_model_read_all(model, screen->history, &features->raw);
}

int fst_features_choose(fst_features *features, fst_state_model *model,
                        const fst_feature_history *history,
                        const fst_cancel *cancel) {
  *features = (fst_features){0};
  screening screen = {
      .history = history,
      .scratch = FST_ARRAY(double, history->rows),
      .view = FST_ARRAY(float, history->rows),
      .candidates =
          FST_ARRAY(candidate, history->strand_count * FST_MEASURE_COUNT)};
  int status = screen.scratch && screen.view && screen.candidates
                   ? choose(features, model, &screen, cancel)
                   : -ENOMEM;
  free(screen.scratch);
  free(screen.view);
  free(screen.candidates);
  return status;
}

void fst_features_release(fst_features *features) {
  free(features->raw.values);
  free(features->squashed.values);
  free(features->ranked.values);
  free(features->scales);
}
