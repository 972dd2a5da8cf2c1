/* Ridge regression by Newton's method. A column enters by the mean of its
 * level's rank and value, both standardised, so neither its unit nor an outlier
 * matters. A missing value stands at the mean. */
#include "core/learn/ensemble/logistic.h"

#include "core/base/array.h"
#include "core/learn/ensemble/odds.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROUNDS = 8 };

typedef struct {
  const fst_grid_rows *table;
  double ridge;
  size_t width;  /* the intercept and the inputs, padded to whole quads */
  float *scores; /* of each level of each column */
  float *inputs; /* `width` a row */
  float *log_odds;
  float *coefficients, *step, *gradient;
  float *hessian; /* its lower triangle */
} problem;

static float dot(const float *a, const float *b, size_t width) {
  fst_quad sum = {0};
  for (size_t i = 0; i < width; i += 4)
    sum += *(const fst_quad *)(a + i) * *(const fst_quad *)(b + i);
  return sum[0] + sum[1] + sum[2] + sum[3];
}

static void add_multiple(float *to, float factor, const float *from,
                         size_t count) {
  for (size_t i = 0; i < count; i += 4)
    *(fst_quad *)(to + i) += factor * *(const fst_quad *)(from + i);
}

static void standardise(float *scores, const double *counts, size_t levels) {
  double total = 1e-30;
  double mean = 0;
  double variance = 0;
  for (size_t level = 1; level < levels; level++) {
    total += counts[level];
    mean += counts[level] * scores[level];
  }
  mean /= total;
  for (size_t level = 1; level < levels; level++)
    variance += counts[level] * pow(scores[level] - mean, 2) / total;
  for (size_t level = 1; level < levels; level++)
    scores[level] = variance > 0 ? (scores[level] - mean) / sqrt(variance) : 0;
}

static void score_levels(const fst_grid *grid, const fst_grid_rows *table,
                         size_t column, float *scores) {
  double counts[256] = {0};
  float values[256] = {0};
  const float *edges = grid->edges + column * grid->levels;
  for (size_t row = 0; row < table->rows; row++)
    counts[table->cells[row * table->columns + column]]++;
  double below = 0;
  for (size_t level = 1; level < table->levels; level++) {
    scores[level] = below + counts[level] / 2;
    below += counts[level];
    float high = edges[level - 1];
    float low = level > 1             ? edges[level - 2]
                : edges[1] < INFINITY ? 2 * high - edges[1]
                                      : high - 1;
    if (high == INFINITY && low < INFINITY)
      high = level > 2 ? 2 * low - edges[level - 3] : low + 1;
    values[level] = high < INFINITY ? (low + high) / 2 : 0;
  }
  standardise(scores, counts, table->levels);
  standardise(values, counts, table->levels);
  for (size_t level = 1; level < table->levels; level++)
    scores[level] = (scores[level] + values[level]) / 2;
}

static void fill_inputs(problem *fit, const fst_grid *grid, const bool *use) {
  const fst_grid_rows *table = fit->table;
  size_t place = 0;
  for (size_t row = 0; row < table->rows; row++)
    fit->inputs[row * fit->width] = 1;
  for (size_t column = 0; column < table->columns; column++) {
    if (!use[column])
      continue;
    float *scores = fit->scores + column * table->levels;
    score_levels(grid, table, column, scores);
    place++;
    for (size_t row = 0; row < table->rows; row++)
      fit->inputs[row * fit->width + place] =
          scores[table->cells[row * table->columns + column]];
  }
}

/* The penalised loss at the coefficients; also sets the rows' log odds. */
static double evaluate(problem *fit) {
  const fst_grid_rows *table = fit->table;
  double loss = 0;
  for (size_t i = 1; i < fit->width; i++)
    loss += fit->ridge / 2 * fit->coefficients[i] * fit->coefficients[i];
  for (size_t row = 0; row < table->rows; row++) {
    float odds =
        dot(fit->inputs + row * fit->width, fit->coefficients, fit->width);
    fit->log_odds[row] = odds;
    loss +=
        table->weights[row] * (FST_MAX(odds, 0) + logf(1 + expf(-fabsf(odds))) -
                               table->targets[row] * odds);
  }
  return loss;
}

/* The Hessian only steers, so rows of little curvature are pooled: one stands
 * for those before it. */
static void differentiate(problem *fit) {
  const fst_grid_rows *table = fit->table;
  size_t width = fit->width;
  memset(fit->hessian, 0, width * width * sizeof *fit->hessian);
  for (size_t i = 0; i < width; i++) {
    fit->gradient[i] = i ? -fit->ridge * fit->coefficients[i] : 0;
    fit->hessian[i * width + i] = i ? fit->ridge : 1e-2;
  }
  double total = 0;
  for (size_t row = 0; row < table->rows; row++) {
    float guess = fst_probability(fit->log_odds[row]);
    float weight = table->weights[row];
    add_multiple(fit->gradient, weight * (table->targets[row] - guess),
                 fit->inputs + row * width, width);
    total += fit->log_odds[row] = weight * guess * (1 - guess);
  }
  double pooled = 0;
  for (size_t row = 0; row < table->rows; row++) {
    pooled += fit->log_odds[row];
    if (pooled < total / (16 * width))
      continue;
    const float *inputs = fit->inputs + row * width;
    for (size_t i = 0; i < width; i++)
      add_multiple(fit->hessian + i * width, pooled * inputs[i], inputs, i + 1);
    pooled = 0;
  }
}

/* Cholesky's method, in place. */
static void solve(problem *fit) {
  size_t width = fit->width;
  float *matrix = fit->hessian;
  for (size_t i = 0; i < width; i++) {
    double rest = fit->gradient[i];
    for (size_t j = 0; j <= i; j++) {
      double sum = matrix[i * width + j];
      for (size_t k = 0; k < j; k++)
        sum -= (double)matrix[i * width + k] * matrix[j * width + k];
      matrix[i * width + j] =
          i == j ? sqrt(fmax(sum, 1e-2)) : sum / matrix[j * width + j];
      rest -= j < i ? matrix[i * width + j] * fit->step[j] : 0;
    }
    fit->step[i] = rest / matrix[i * width + i];
  }
  for (size_t i = width; i--;) {
    fit->step[i] /= matrix[i * width + i];
    for (size_t j = 0; j < i; j++)
      fit->step[j] -= matrix[i * width + j] * fit->step[i];
  }
}

/* Takes as much of the step as lowers the loss, and returns the new loss. */
static double advance(problem *fit, double loss) {
  float *start = fit->gradient;
  memcpy(start, fit->coefficients, fit->width * sizeof *start);
  for (int halvings = 0; halvings < 8; halvings++) {
    add_multiple(fit->coefficients, 1.0F / (1 << halvings), fit->step,
                 fit->width);
    double reached = evaluate(fit);
    if (reached < loss)
      return reached;
    memcpy(fit->coefficients, start, fit->width * sizeof *start);
  }
  return loss;
}

static int minimise(problem *fit, const fst_cancel *cancel) {
  fit->coefficients[0] = fst_log_odds(fst_grid_rows_prior(fit->table));
  double loss = evaluate(fit);
  for (int round = 0; round < MOST_ROUNDS; round++) {
    if (fst_cancelled(cancel))
      return -ECANCELED;
    differentiate(fit);
    solve(fit);
    double before = loss;
    loss = advance(fit, loss);
    if (loss > 0.997 * before)
      break;
  }
  return 0;
}

/* Leaves out the last columns, as far as they have no effect. */
static void trim(fst_logistic *model) {
  size_t end = model->columns * model->levels;
  while (end && model->effects[end - 1] == 0)
    end--;
  model->columns = (end + model->levels - 1) / model->levels;
}

int fst_logistic_fit(const fst_grid *grid, const fst_grid_rows *table,
                     const bool *use, double ridge, const fst_cancel *cancel,
                     fst_logistic *model) {
  size_t width = 1;
  for (size_t column = 0; column < table->columns; column++)
    width += use[column];
  width = (width + 3) / 4 * 4;
  *model = (fst_logistic){.columns = table->columns,
                          .levels = table->levels,
                          .effects =
                              FST_ARRAY(float, table->columns * table->levels)};
  float *memory =
      FST_ARRAY(float, (3 + width + table->rows) * width + table->rows);
  if (!model->effects || !memory) {
    free(memory);
    return -ENOMEM;
  }
  problem fit = {.table = table,
                 .ridge = ridge,
                 .width = width,
                 .scores = model->effects,
                 .coefficients = memory,
                 .step = memory + width,
                 .gradient = memory + 2 * width,
                 .hessian = memory + 3 * width,
                 .inputs = memory + (3 + width) * width,
                 .log_odds = memory + (3 + width + table->rows) * width};
  fill_inputs(&fit, grid, use);
  int status = minimise(&fit, cancel);
  const float *coefficient = fit.coefficients;
  model->base = *coefficient;
  for (size_t column = 0; column < table->columns; column++) {
    coefficient += use[column];
    for (size_t level = 0; level < table->levels; level++)
      model->effects[column * table->levels + level] *= *coefficient;
  }
  free(memory);
  trim(model);
  return status;
}

void fst_logistic_release(fst_logistic *model) {
  free(model->effects);
  *model = (fst_logistic){0};
}

double fst_logistic_log_odds(const fst_logistic *model, const uint8_t *levels) {
  float sum = 0;
  for (size_t i = 0; i < model->columns; i++)
    sum += model->effects[i * model->levels + levels[i]];
  return fst_clamp_log_odds(model->base + sum);
}

void fst_logistic_codec(fst_codec *codec, fst_logistic *model,
                        const fst_grid *grid) {
  model->levels = grid->levels;
  FST_CODEC(codec, model->base);
  FST_CODEC_NEW_ARRAY(codec, model->effects, grid->columns * grid->levels);
  if (codec->loading && !codec->status) {
    model->columns = grid->columns;
    trim(model);
  }
}
