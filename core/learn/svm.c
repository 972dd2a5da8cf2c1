/* A support vector machine with a radial kernel, on standardised inputs; a
 * missing value takes the mean. libsvm solves it, and nothing else: its own
 * probabilities draw on the process's rand(), and its models point into the
 * training data and are saved with setlocale().
 *
 * libsvm cannot be interrupted and takes quadratic time, so it sees a bounded
 * sample. Rows' weights count only in the probabilities. */
#include "core/base/array.h"
#include "core/base/random.h"
#include "core/base/stats.h"
#include "core/learn/folds.h"
#include "core/learn/platt.h"

#include <libsvm/svm.h>
#include <stdlib.h>
#include <string.h>

enum { FOLDS = 5, FEWEST_ROWS = 200, MOST_ROWS = 1500 };

#define COST 2.0
#define FARTHEST 5.0  /* deviations from the mean that an input can lie */
#define MOST_WORK 6e7 /* rows x rows x columns in one fit: under 100 ms */
#define CACHE_MB 10.0 /* holds the kernel of MOST_ROWS */

typedef struct {
  size_t columns;
  double *means;
  double *scales; /* one over the deviation; 0 if the column never varied */
  size_t count;   /* of support vectors */
  float *vectors; /* column after column */
  double *coefficients;
  double offset;
  fst_sigmoid sigmoid;
} machine;

/* The rows that libsvm may see. */
typedef struct {
  fst_dataset data; /* borrows the three arrays below */
  float *values;
  uint8_t *labels;
  float *weights;
  struct svm_node *nodes; /* columns + 1 for each row */
  struct svm_problem problem;
} sample;

static float standard(const machine *m, const float *row, size_t column) {
  double value = (row[column] - m->means[column]) * m->scales[column];
  return isnan(value) ? 0 : FST_MAX(-FARTHEST, FST_MIN(value, FARTHEST));
}

static double kernel_width(const machine *m) {
  size_t varying = 0;
  for (size_t column = 0; column < m->columns; column++)
    varying += m->scales[column] > 0;
  return 1.0 / FST_MAX(varying, 1);
}

/* Positive toward class 1. Takes the vectors a block at a time, so that an
 * input is standardised once a block and needs no buffer. */
static double decide(const machine *m, const float *row) {
  enum { BLOCK = 256 };
  double gamma = kernel_width(m);
  double sum = m->offset;
  for (size_t first = 0; first < m->count; first += BLOCK) {
    size_t count = FST_MIN(m->count - first, BLOCK);
    float distances[BLOCK] = {0};
    for (size_t column = 0; column < m->columns; column++) {
      float value = standard(m, row, column);
      const float *others = m->vectors + column * m->count + first;
      for (size_t i = 0; i < count; i++)
        distances[i] += (value - others[i]) * (value - others[i]);
    }
    for (size_t i = 0; i < count; i++)
      sum += m->coefficients[first + i] * exp(-gamma * distances[i]);
  }
  return sum;
}

static void fit_scales(machine *m, const fst_dataset *data) {
  for (size_t column = 0; column < m->columns; column++) {
    fst_moments moments = {0};
    for (size_t row = 0; row < data->rows; row++)
      if (isfinite(fst_dataset_row(data, row)[column]))
        fst_moments_add(&moments, fst_dataset_row(data, row)[column]);
    double deviation = fst_moments_deviation(&moments);
    m->means[column] = moments.mean;
    m->scales[column] = deviation > 0 ? 1 / deviation : 0;
  }
}

/* Draws up to `most` rows, half from each class where the rarer has enough.
 * Their weights make up for the rows left behind. */
static void draw_rows(sample *s, const fst_dataset *data, size_t most,
                      uint64_t seed) {
  size_t left[2] = {0};
  for (size_t row = 0; row < data->rows; row++)
    left[data->labels[row]] += fst_dataset_weight(data, row) > 0;
  size_t rare = left[1] < left[0];
  size_t wanted[2];
  wanted[rare] = FST_MIN(left[rare], most / 2);
  wanted[!rare] = FST_MIN(left[!rare], most - wanted[rare]);
  double stands_for[2];
  for (size_t label = 0; label < 2; label++)
    stands_for[label] = (double)left[label] / FST_MAX(wanted[label], 1);

  fst_random random = {seed};
  for (size_t row = 0; row < data->rows; row++) {
    uint8_t label = data->labels[row];
    double weight = fst_dataset_weight(data, row);
    if (!(weight > 0) ||
        fst_random_below(&random, left[label]--) >= wanted[label])
      continue;
    wanted[label]--;
    size_t place = s->data.rows++;
    s->labels[place] = label;
    s->weights[place] = weight * stands_for[label];
    memcpy(s->values + place * data->columns, fst_dataset_row(data, row),
           data->columns * sizeof *s->values);
  }
}

static int sample_init(sample *s, const fst_dataset *data, uint64_t seed) {
  size_t most = sqrt(MOST_WORK / (data->columns + 1));
  most = FST_MIN(data->rows, FST_MAX(FEWEST_ROWS, FST_MIN(most, MOST_ROWS)));
  *s = (sample){
      .values = FST_ARRAY(float, data->columns *most),
      .labels = FST_ARRAY(uint8_t, most),
      .weights = FST_ARRAY(float, most),
      .nodes = FST_ARRAY(struct svm_node, (data->columns + 1) * most),
      .problem = {.y = FST_ARRAY(double, most),
                  .x = FST_ARRAY(struct svm_node *, most)},
  };
  if (!s->values || !s->labels || !s->weights || !s->nodes || !s->problem.y ||
      !s->problem.x)
    return -ENOMEM;
  s->data =
      (fst_dataset){0, data->columns, s->values, s->labels, 2, s->weights};
  draw_rows(s, data, most, seed);
  return 0;
}

static void sample_release(sample *s) {
  free(s->values);
  free(s->labels);
  free(s->weights);
  free(s->nodes);
  free(s->problem.y);
  free(s->problem.x);
}

/* Sets the problem to the rows outside one fold. */
static void pose(sample *s, const machine *m, const uint8_t *fold_of,
                 size_t fold) {
  s->problem.l = 0;
  struct svm_node *next = s->nodes;
  for (size_t row = 0; row < s->data.rows; row++) {
    if (fold_of[row] == fold)
      continue;
    s->problem.x[s->problem.l] = next;
    s->problem.y[s->problem.l++] = s->labels[row];
    for (size_t column = 0; column < m->columns; column++)
      *next++ = (struct svm_node){
          column + 1, standard(m, fst_dataset_row(&s->data, row), column)};
    *next++ = (struct svm_node){.index = -1};
  }
}

static int copy_solution(machine *m, const struct svm_model *solution) {
  free(m->vectors);
  free(m->coefficients);
  m->count = solution->l;
  m->vectors = FST_ARRAY(float, m->count * m->columns);
  m->coefficients = FST_ARRAY(double, m->count);
  if (!m->vectors || !m->coefficients)
    return -ENOMEM;
  double sign = solution->label[0] ? 1 : -1; /* it favours the first label */
  m->offset = solution->nr_class < 2 ? sign : -sign * solution->rho[0];
  for (size_t i = 0; i < m->count; i++) {
    m->coefficients[i] = sign * solution->sv_coef[0][i];
    for (size_t column = 0; column < m->columns; column++)
      m->vectors[column * m->count + i] = solution->SV[i][column].value;
  }
  return 0;
}

static void say_nothing(const char *text) { (void)text; }

/* libsvm does not survive a failed allocation, so see first that what it will
 * ask for can be had. */
static bool has_room(size_t rows) {
  void *volatile room = malloc(rows * (rows * sizeof(float) + 256) + 4096);
  bool found = room;
  free(room);
  return found;
}

static int solve(machine *m, const struct svm_problem *problem) {
  if (!problem->l)
    return 0;
  if (!has_room(problem->l))
    return -ENOMEM;
  struct svm_parameter parameters = {.svm_type = C_SVC,
                                     .kernel_type = RBF,
                                     .gamma = kernel_width(m),
                                     .C = COST,
                                     .cache_size = CACHE_MB,
                                     .eps = 1e-3,
                                     .shrinking = 1};
  svm_set_print_string_function(say_nothing);
  struct svm_model *solution = svm_train(problem, &parameters);
  int status = copy_solution(m, solution);
  svm_free_and_destroy_model(&solution);
  return status;
}

/* The folds give the sigmoid scores of unseen rows. The round after them holds
 * nothing out, and leaves the machine that is kept. */
static int fit_sample(machine *m, sample *s, const fst_training *training) {
  uint8_t *fold_of = fst_folds_deal(&s->data, FOLDS, training->seed);
  double *scores = FST_ARRAY(double, s->data.rows);
  int status = fold_of && scores ? 0 : -ENOMEM;
  for (size_t fold = 0; !status && fold <= FOLDS; fold++) {
    pose(s, m, fold_of, fold);
    status =
        fst_cancelled(training->cancel) ? -ECANCELED : solve(m, &s->problem);
    for (size_t row = 0; !status && row < s->data.rows; row++)
      if (fold_of[row] == fold)
        scores[row] = decide(m, fst_dataset_row(&s->data, row));
  }
  if (!status)
    m->sigmoid = fst_sigmoid_fit(&s->data, scores);
  free(fold_of);
  free(scores);
  return status;
}

static int fit(machine *m, const fst_dataset *data,
               const fst_training *training) {
  m->columns = data->columns;
  m->means = FST_ARRAY(double, m->columns);
  m->scales = FST_ARRAY(double, m->columns);
  if (!m->means || !m->scales)
    return -ENOMEM;
  sample s;
  int status = sample_init(&s, data, training->seed);
  if (!status) {
    fit_scales(m, &s.data);
    status = fit_sample(m, &s, training);
  }
  sample_release(&s);
  return status;
}

static void machine_free(void *model) {
  machine *m = model;
  if (!m)
    return;
  free(m->means);
  free(m->scales);
  free(m->vectors);
  free(m->coefficients);
  free(m);
}

static int machine_train(const fst_dataset *data, const fst_training *training,
                         void **model) {
  machine *m = FST_ARRAY(machine, 1);
  int status = m ? fit(m, data, training) : -ENOMEM;
  if (status)
    machine_free(m);
  else
    *model = m;
  return status;
}

static double machine_predict(const void *model, const float *row) {
  const machine *m = model;
  return fst_sigmoid_at(m->sigmoid, decide(m, row));
}

/* Whether every row will get a probability. */
static bool is_sound(const machine *m) {
  bool sound = isfinite(m->offset) && isfinite(m->sigmoid.slope) &&
               isfinite(m->sigmoid.offset);
  for (size_t i = 0; i < m->count; i++)
    sound &= fabs(m->coefficients[i]) <= COST;
  for (size_t i = 0; i < m->count * m->columns; i++)
    sound &= fabsf(m->vectors[i]) <= FARTHEST;
  return sound;
}

static void machine_codec(fst_codec *codec, void **model, size_t columns) {
  if (codec->loading)
    *model = FST_ARRAY(machine, 1);
  machine *m = *model;
  if (!fst_codec_allocated(codec, m))
    return;
  fst_codec_size(codec, &m->count, MOST_ROWS);
  FST_CODEC_NEW_ARRAY(codec, m->means, columns);
  FST_CODEC_NEW_ARRAY(codec, m->scales, columns);
  FST_CODEC_NEW_ARRAY(codec, m->vectors, m->count * columns);
  FST_CODEC_NEW_ARRAY(codec, m->coefficients, m->count);
  FST_CODEC(codec, m->offset);
  FST_CODEC(codec, m->sigmoid.slope);
  FST_CODEC(codec, m->sigmoid.offset);
  if (codec->loading && !codec->status) {
    m->columns = columns;
    fst_codec_require(codec, is_sound(m));
  }
}

const fst_classifier fst_svm = {
    .name = "svm",
    .train = machine_train,
    .predict = machine_predict,
    .codec = machine_codec,
    .free = machine_free,
};
