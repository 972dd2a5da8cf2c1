/* The paper asks for an automatic choice of parameters and names none. Ours
 * follows from what a state is: something that lasts and comes back. So a
 * column counts as far as one step predicts the next, and not at all if it
 * only rises or falls, or is an amount that piles up. */
#include "core/states/features.h"

#include "core/base/array.h"
#include "core/base/stats.h"

#include <stdlib.h>
#include <string.h>

enum { PROBES = 512, LEAST_KNOWN = 12, MOST_USED = 64, MOST_OF_ROLES = 16 };
enum { SQUASHED, RANKED, VIEWS };

/* In percent of the hosts: one host in a hundred is no change of state. */
static const double least_hosts_unit = 5;
static const double most_trend = 0.9, twin_correlation = 0.97;
/* Roles whose ranks correlate more than this do the same. */
static const double role_correlation = 0.7;

typedef struct {
  const fst_feature_series *series;
  fst_measure measure;
  size_t order;
  fst_familiar familiar;
  const char *role;            /* or NULL */
  bool common;                 /* another role does the same */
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
  bool has_work; /* a stock metric of load, which says more than its mirrors */
} screening;

fst_familiar fst_feature_familiar(const char *name) {
  return fst_familiar_find(fst_feature_name_of(name).metric);
}

static const float *values_of(const candidate *column) {
  return column->series->columns[column->measure].values;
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

/* A learned role that comes and goes would give a rule that cannot be tested.
 */
static bool has_gaps(const float *values, size_t rows) {
  size_t known = 0;
  for (size_t row = 0; row < rows; row++)
    known += !isnan(values[row]);
  return 10 * known < 9 * rows;
}

static bool is_constant(const candidate *column, size_t rows) {
  const float *values = values_of(column);
  const float *means = column->series->columns[FST_MEASURE_MEAN].values;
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
  double lasting = 1 - changes / pairs / (2 * all.squares / all.count);
  return lasting > fmin(0.7, fmax(0.2, 4 / sqrt(pairs))) ? lasting : 0;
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

/* How often it goes from the lowest third of its range to the highest, or back.
 */
static size_t count_swings(const float *values, size_t rows) {
  float low = INFINITY, high = -INFINITY;
  for (size_t row = 0; row < rows; row++) {
    low = fminf(low, values[row]);
    high = fmaxf(high, values[row]);
  }
  size_t swings = 0;
  int last = 0;
  for (size_t row = 0; row < rows; row++) {
    float place = (values[row] - low) / (high - low);
    int side = (place > 2.0F / 3) - (place < 1.0F / 3);
    swings += side * last < 0;
    last = side ? side : last;
  }
  return swings;
}

/* Files pile up whatever the fleet does, and so does memory that leaks. */
static bool piles_up(const candidate *column, const screening *screen) {
  const char *words = column->familiar.words;
  if (column->familiar.nature != FST_NATURE_USE ||
      column->measure == FST_MEASURE_HOSTS || !screen->has_work)
    return false;
  return (words && (strstr(words, "disk") || strstr(words, "inode"))) ||
         count_swings(values_of(column), screen->history->rows) < 4;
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
  if (is_scarce(raw, rows) || (column->role && has_gaps(raw, rows)))
    return FST_DROPPED_SCARCE;
  /* The fleet's own share is watched even if no host has been silent yet. */
  if (is_constant(column, rows))
    return *column->series->name ? FST_DROPPED_CONSTANT : FST_DROPPED_COUNT;
  if (screen->has_work && column->familiar.nature >= FST_NATURE_SPARE)
    return FST_DROPPED_REDUNDANT;
  if (piles_up(column, screen))
    return FST_DROPPED_TREND;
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

static double correlation(const candidate *a, const candidate *b, size_t view) {
  float sum = 0;
  for (size_t i = 0; i < PROBES; i++)
    sum += a->probes[view][i] * b->probes[view][i];
  return sum;
}

static void screen_series(screening *screen, fst_state_model *model,
                          const fst_feature_series *series) {
  const char *mark = strchr(series->name, FST_ROLE_MARK);
  fst_familiar familiar = fst_feature_familiar(series->name);
  size_t end = mark ? FST_MEASURE_MEAN + 1 : FST_MEASURE_COUNT;
  for (size_t m = *series->name ? 0 : FST_MEASURE_HOSTS; m < end; m++) {
    candidate *column = &screen->candidates[screen->count];
    *column = (candidate){.series = series,
                          .measure = m,
                          .order = screen->count,
                          .familiar = familiar,
                          .role = mark,
                          .twins = 1};
    fst_dropped reason = judge(column, screen);
    if (reason == FST_DROPPED_COUNT)
      screen->count++;
    else if (!mark)
      model->dropped[reason]++;
  }
}

static bool is_same_metric(const candidate *a, const candidate *b) {
  size_t length = a->role - a->series->name + 1;
  return b->role && strncmp(a->series->name, b->series->name, length) == 0;
}

/* A role's mean counts only if it lasts, and the role does something that no
 * other does. The roles of one metric follow each other. */
static void drop_common_roles(screening *screen) {
  candidate *all = screen->candidates;
  size_t kept = 0;
  for (size_t i = 0; i < screen->count; i++) {
    for (size_t j = i + 1;
         all[i].role && j < screen->count && is_same_metric(&all[i], &all[j]);
         j++)
      if (correlation(&all[i], &all[j], SQUASHED) > role_correlation)
        all[i].common = all[j].common = true;
    if (!all[i].role || (!all[i].common && all[i].weights[SQUASHED] > 0))
      all[kept++] = all[i];
  }
  screen->count = kept;
}

static int screen_columns(screening *screen, fst_state_model *model,
                          const fst_cancel *cancel) {
  const fst_feature_history *history = screen->history;
  for (size_t t = 0; t < history->series_count && !screen->has_work; t++)
    screen->has_work =
        fst_feature_familiar(history->series[t].name).nature == FST_NATURE_WORK;
  for (size_t t = 0; t < history->series_count; t++) {
    if (fst_cancelled(cancel))
      return -ECANCELED;
    screen_series(screen, model, &history->series[t]);
  }
  drop_common_roles(screen);
  return 0;
}

static double weight_of(const candidate *column) {
  return fmax(column->weights[SQUASHED], column->weights[RANKED]);
}

/* Among equals, people would rather read of the fleet, then of what they know,
 * of one role, and of means. */
static double merit(const candidate *column) {
  double weight = weight_of(column);
  if (!*column->series->name)
    return weight > 0 ? 9 : 0.5;
  double mean = 0.1 * (column->measure == FST_MEASURE_MEAN);
  if (weight <= 0)
    return mean;
  double known = column->familiar.words ? 2 - 0.01 * column->familiar.rank : 0;
  return 1 + weight + mean + known + (column->role ? 0.05 : 0);
}

static int by_merit(const void *left, const void *right) {
  const candidate *a = left, *b = right;
  int order = FST_COMPARE(merit(b), merit(a));
  return order ? order : FST_COMPARE(a->order, b->order);
}

static bool are_twins(const candidate *a, const candidate *b) {
  return fabs(correlation(a, b, SQUASHED)) >= twin_correlation &&
         fabs(correlation(a, b, RANKED)) >= twin_correlation;
}

/* Keeps the best candidates, in order. Returns how many the tree may use. */
static size_t thin_out(screening *screen, fst_state_model *model) {
  candidate *all = screen->candidates;
  qsort(all, screen->count, sizeof *all, by_merit);
  size_t kept = 0, used = 0, of_roles = 0;
  for (size_t i = 0; i < screen->count; i++) {
    size_t twin = 0;
    while (twin < kept &&
           (!all[i].role != !all[twin].role || !are_twins(&all[i], &all[twin])))
      twin++;
    /* The last place waits for the fleet's own share. */
    size_t places = FST_MOST_FEATURES - (merit(&all[i]) > 0.5);
    bool fleets_fit = used - of_roles < MOST_USED;
    if (all[i].role) {
      if (twin < kept || of_roles == MOST_OF_ROLES || !fleets_fit)
        continue;
      of_roles++;
      used++;
      all[kept++] = all[i];
    } else if (twin < kept) {
      all[twin].twins++;
      model->dropped[FST_DROPPED_REDUNDANT]++;
    } else if (kept >= places) {
      model->dropped[FST_DROPPED_SURPLUS]++;
    } else {
      used += weight_of(&all[i]) > 0 && fleets_fit;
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
                 const screening *screen, size_t f, size_t place) {
  const candidate *column = &screen->candidates[f];
  const float *raw = values_of(column);
  size_t rows = screen->history->rows;
  fst_scale *scale = &features->scales[f];
  fit_scale(scale, column, screen);
  bool used = f < features->usable.columns;
  model->features[model->feature_count++] = (fst_feature){
      .metric = strdup(column->series->name),
      .measure = column->measure,
      .weight = used ? weight_of(column) : 0,
      .jitter = jitter_of(raw, rows, scale->unit, screen->scratch),
      .usual = scale->centre};
  float ranked = column->weights[RANKED] * sqrt(column->twins);
  for (size_t row = 0; row < rows && used; row++) {
    float squashed =
        (float)column->weights[SQUASHED] * fst_scale_squash(scale, raw[row]);
    fst_matrix_row(&features->usable, row)[f] = squashed;
    if (column->role)
      continue;
    fst_matrix_row(&features->squashed, row)[place] = squashed;
    fst_matrix_row(&features->ranked, row)[place] =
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
  while (features->familiar < used &&
         (screen->candidates[features->familiar].familiar.words ||
          !*screen->candidates[features->familiar].series->name))
    features->familiar++;
  size_t plain = 0;
  for (size_t f = 0; f < used; f++)
    plain += !screen->candidates[f].role;
  features->usable = (fst_matrix){rows, used, FST_ARRAY(float, rows *used)};
  features->squashed = (fst_matrix){rows, plain, FST_ARRAY(float, rows *plain)};
  features->ranked = (fst_matrix){rows, plain, FST_ARRAY(float, rows *plain)};
  features->scales = FST_ARRAY(fst_scale, screen->count);
  if (!features->usable.values || !features->squashed.values ||
      !features->ranked.values || !features->scales)
    return -ENOMEM;
  for (size_t f = 0, place = 0; f < screen->count && !status; f++) {
    status = fst_cancelled(cancel) ? -ECANCELED
                                   : adopt(features, model, screen, f, place);
    place += !screen->candidates[f].role;
  }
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
          FST_ARRAY(candidate, history->series_count * FST_MEASURE_COUNT)};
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
  free(features->usable.values);
  free(features->squashed.values);
  free(features->ranked.values);
  free(features->scales);
}
