/* The structure-preserving space of Montes and others, section 4.1.2.
 *
 * The paper optimises every pair of points, which takes quadratic time and
 * memory. Here only landmarks are optimised against each other, from their
 * principal components, and every row is then placed against the landmarks.
 * Both use one step of stress majorisation (de Leeuw, 1977) for one point. */
#include "core/learn/cluster/embedding.h"

#include "core/base/array.h"
#include "core/learn/cluster/sampling.h"

#include <math.h>
#include <stdlib.h>

/* Loops over a constant number of landmarks, summed in lanes, become vector
 * instructions without changing the result. */
enum { LANDMARKS = 192, LANES = 4 };
enum { FITTING_ROUNDS = 40, PLACING_ROUNDS = 8, SAMPLED_PAIRS = 50000 };

static const float tiny = 1e-6F;

typedef struct {
  float value[LANDMARKS]; /* 0 where missing */
  float known[LANDMARKS]; /* 1 or 0 */
} landmark_column;

/* From one row to each landmark. */
typedef struct {
  float distance[LANDMARKS];
  float weight[LANDMARKS]; /* 0: nothing to compare */
} ties;

struct fst_embedding {
  fst_map_error error;
  size_t count; /* landmarks in use */
  size_t column_count;
  landmark_column *columns;
  float at[3][LANDMARKS];
};

const char *fst_map_error_name(fst_map_error error) {
  static const char *const names[] = {"sammon", "sstress", "quadratic"};
  return names[error];
}

static void measure(const fst_embedding *map, const float *row,
                    ties *restrict out) {
  float squares[LANDMARKS] = {0}, shared[LANDMARKS] = {0};
  for (size_t c = 0; c < map->column_count; c++) {
    const landmark_column *column = &map->columns[c];
    float value = row[c];
    if (isnan(value))
      continue;
    for (size_t i = 0; i < LANDMARKS; i++) {
      float gap = value - column->value[i];
      squares[i] += gap * gap * column->known[i];
      shared[i] += column->known[i];
    }
  }
  float columns = map->column_count;
  for (size_t i = 0; i < LANDMARKS; i++) {
    out->distance[i] = sqrtf(squares[i] * columns / (shared[i] + tiny));
    out->weight[i] = shared[i] / (shared[i] + tiny);
  }
  /* Sammon's weight is 1/d; a twin would pin the point with an infinite one. */
  if (map->error == FST_SAMMON_ERROR)
    for (size_t i = 0; i < LANDMARKS; i++)
      out->weight[i] /= out->distance[i] + 0.01F;
}

static float total(const float lanes[LANES]) {
  return lanes[0] + lanes[1] + lanes[2] + lanes[3];
}

/* Each landmark pulls the point to the right distance from itself. */
static fst_point improve(const fst_embedding *map, const ties *tied,
                         fst_point point) {
  /* S-stress has the gradient of a quadratic loss weighted by e(e + d). */
  float squared = map->error == FST_S_STRESS, plain = 1 - squared;
  float pull[3][LANES] = {{0}}, weights[LANES] = {0};
  for (size_t first = 0; first < LANDMARKS; first += LANES)
    for (size_t lane = 0; lane < LANES; lane++) {
      size_t i = first + lane;
      float x = point.at[0] - map->at[0][i];
      float y = point.at[1] - map->at[1][i];
      float z = point.at[2] - map->at[2][i];
      float now = sqrtf(x * x + y * y + z * z) + tiny;
      float wanted = tied->distance[i];
      float weight = tied->weight[i] * (plain + squared * now * (now + wanted));
      float force = weight * (wanted - now) / now;
      pull[0][lane] += force * x;
      pull[1][lane] += force * y;
      pull[2][lane] += force * z;
      weights[lane] += weight;
    }
  /* Any stride under 2 still descends, and a long one gets there sooner. */
  float stride = (1.7F * plain + squared) / (total(weights) + tiny);
  for (size_t axis = 0; axis < 3; axis++)
    point.at[axis] += stride * total(pull[axis]);
  return point;
}

static fst_point landmark(const fst_embedding *map, size_t i) {
  return (fst_point){{map->at[0][i], map->at[1][i], map->at[2][i]}};
}

static float dot(const float *a, const float *b) {
  float sum = 0;
  for (size_t i = 0; i < LANDMARKS; i++)
    sum += a[i] * b[i];
  return sum;
}

static void remove_mean(float *values, size_t count) {
  float sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += values[i];
  for (size_t i = 0; i < count; i++)
    values[i] -= sum / count;
}

/* Power iteration for the landmarks' scores on one principal component. */
static void start_axis(fst_embedding *map, size_t axis, fst_random *random) {
  float *scores = map->at[axis];
  for (size_t i = 0; i < map->count; i++)
    scores[i] = fst_random_normal(random);
  remove_mean(scores, map->count);
  for (size_t round = 0; round < 20; round++) {
    float next[LANDMARKS] = {0};
    float length = sqrtf(dot(scores, scores)) + tiny;
    for (size_t c = 0; c < map->column_count; c++) {
      float loading = dot(map->columns[c].value, scores) / length;
      for (size_t i = 0; i < LANDMARKS; i++)
        next[i] += loading * map->columns[c].value[i];
    }
    remove_mean(next, map->count);
    for (size_t done = 0; done < axis; done++) {
      const float *other = map->at[done];
      float overlap = dot(next, other) / (dot(other, other) + tiny);
      for (size_t i = 0; i < LANDMARKS; i++)
        next[i] -= overlap * other[i];
    }
    float singular_value = sqrtf(sqrtf(dot(next, next))) + tiny;
    for (size_t i = 0; i < LANDMARKS; i++)
      scores[i] = next[i] / singular_value;
  }
}

static void choose_landmarks(fst_embedding *map, const fst_matrix *data,
                             fst_random *random, const float **rows) {
  for (size_t i = 0; i < map->count; i++) {
    rows[i] = fst_matrix_row(
        data, fst_sample_part(random, i, map->count, data->rows));
    for (size_t c = 0; c < data->columns; c++)
      if (!isnan(rows[i][c])) {
        map->columns[c].value[i] = rows[i][c];
        map->columns[c].known[i] = 1;
      }
  }
}

static void fit(fst_embedding *map, const float *const *rows, ties *tied) {
  for (size_t i = 0; i < map->count; i++) {
    measure(map, rows[i], &tied[i]);
    tied[i].weight[i] = 0;
  }
  for (size_t round = 0; round < FITTING_ROUNDS; round++)
    for (size_t i = 0; i < map->count; i++) {
      fst_point point = improve(map, &tied[i], landmark(map, i));
      for (size_t axis = 0; axis < 3; axis++)
        map->at[axis][i] = point.at[axis];
    }
}

fst_embedding *fst_embedding_new(const fst_matrix *data, fst_map_error error,
                                 uint64_t seed) {
  fst_embedding *map = FST_ARRAY(fst_embedding, 1);
  landmark_column *columns = FST_ARRAY(landmark_column, data->columns);
  ties *tied = FST_ARRAY(ties, LANDMARKS);
  if (!map || !columns || !tied) {
    free(map);
    free(columns);
    free(tied);
    return NULL;
  }
  map->error = error;
  map->count = FST_MIN(data->rows, (size_t)LANDMARKS);
  map->column_count = data->columns;
  map->columns = columns;
  fst_random random = {seed};
  const float *rows[LANDMARKS] = {0};
  choose_landmarks(map, data, &random, rows);
  for (size_t axis = 0; axis < 3; axis++)
    start_axis(map, axis, &random);
  fit(map, rows, tied);
  free(tied);
  return map;
}

void fst_embedding_free(fst_embedding *embedding) {
  if (embedding)
    free(embedding->columns);
  free(embedding);
}

fst_point fst_embedding_place(const fst_embedding *embedding,
                              const float *row) {
  ties tied;
  measure(embedding, row, &tied);
  size_t nearest = 0;
  float least = INFINITY;
  for (size_t i = 0; i < embedding->count; i++)
    if (tied.distance[i] < least && tied.weight[i] > 0) {
      least = tied.distance[i];
      nearest = i;
    }
  fst_point point = landmark(embedding, nearest);
  /* Exactly on a landmark there is no direction in which to leave it. */
  for (size_t axis = 0; axis < 3 && isfinite(least); axis++)
    point.at[axis] += least / 16;
  for (size_t round = 0; round < PLACING_ROUNDS; round++)
    point = improve(embedding, &tied, point);
  return point;
}

typedef struct {
  double loss[FST_MAP_ERROR_COUNT], scale[FST_MAP_ERROR_COUNT];
} error_sums;

static void add_pair(error_sums *sums, const fst_matrix *data,
                     const fst_point *points, size_t a, size_t b) {
  double squares = 0, shared = 0, e2 = 0;
  for (size_t c = 0; c < data->columns; c++) {
    double gap = fst_matrix_row(data, a)[c] - fst_matrix_row(data, b)[c];
    if (!isnan(gap)) {
      squares += gap * gap;
      shared++;
    }
  }
  if (squares == 0)
    return;
  for (size_t axis = 0; axis < 3; axis++) {
    double gap = points[a].at[axis] - points[b].at[axis];
    e2 += gap * gap;
  }
  double d2 = squares * data->columns / shared, d = sqrt(d2);
  double miss = d - sqrt(e2);
  sums->loss[FST_SAMMON_ERROR] += miss * miss / d;
  sums->scale[FST_SAMMON_ERROR] += d;
  sums->loss[FST_S_STRESS] += (d2 - e2) * (d2 - e2);
  sums->scale[FST_S_STRESS] += d2 * d2;
  sums->loss[FST_QUADRATIC_LOSS] += miss * miss;
  sums->scale[FST_QUADRATIC_LOSS] += d2;
}

void fst_embedding_errors(const fst_matrix *data, const fst_point *points,
                          double errors[FST_MAP_ERROR_COUNT]) {
  error_sums sums = {0};
  if (data->rows * data->rows / 2 <= SAMPLED_PAIRS) {
    for (size_t a = 0; a < data->rows; a++)
      for (size_t b = 0; b < a; b++)
        add_pair(&sums, data, points, a, b);
  } else {
    fst_random random = {0};
    for (size_t pair = 0; pair < SAMPLED_PAIRS; pair++) {
      size_t a = fst_random_below(&random, data->rows);
      add_pair(&sums, data, points, a, fst_random_below(&random, data->rows));
    }
  }
  for (size_t i = 0; i < FST_MAP_ERROR_COUNT; i++)
    errors[i] = sums.scale[i] > 0 ? sums.loss[i] / sums.scale[i] : 0;
  errors[FST_S_STRESS] = sqrt(errors[FST_S_STRESS]);
}
