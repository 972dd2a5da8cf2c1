#include "cli/common/compare_examples.h"

#include "core/base/array.h"
#include "core/base/random.h"
#include "core/base/stats.h"
#include "core/slo/slo.h"

#include <stdlib.h>

typedef struct {
  fst_example *example;
  size_t arrival;
} entry;

/* Every example has the same chance to be in it. */
typedef struct {
  const fst_fleet_config *fleet;
  fst_slo *slo;
  fst_random random;
  entry *entries;
  size_t count, capacity, most, seen;
  int status;
} reservoir;

static void offer(void *context, const fst_example *example) {
  reservoir *pool = context;
  size_t arrival = pool->seen++;
  size_t place = pool->count < pool->most
                     ? pool->count
                     : fst_random_next(&pool->random) % pool->seen;
  if (place >= pool->most)
    return;
  fst_example *copy = fst_example_copy(example);
  if (!copy || FST_RESERVE(pool->entries, pool->capacity, place + 1) < 0) {
    free(copy);
    pool->status = -ENOMEM;
    return;
  }
  free(pool->entries[place].example);
  pool->entries[place] = (entry){copy, arrival};
  pool->count += place == pool->count;
}

static int take_frame(void *context, const fst_frame *frame) {
  reservoir *pool = context;
  fst_outlooks outlooks;
  bool maintenance = fst_windows_cover(&pool->fleet->maintenance, frame->start);
  int status = fst_slo_step(pool->slo, frame, maintenance, &outlooks);
  return status < 0 ? status : pool->status;
}

static int by_time(const void *left, const void *right) {
  const entry *a = left;
  const entry *b = right;
  int order = FST_COMPARE(a->example->time, b->example->time);
  return order ? order : FST_COMPARE(a->arrival, b->arrival);
}

static int tabulate(reservoir *pool, compare_examples *table) {
  table->seen = pool->seen;
  table->hints = fst_slo_hints(pool->slo);
  for (size_t row = 0; row < pool->count; row++)
    table->columns = FST_MAX(table->columns, pool->entries[row].example->width);
  table->inputs = FST_ARRAY(float, pool->count * table->columns);
  table->values = FST_ARRAY(float, pool->count);
  table->outcomes = FST_ARRAY(float, pool->count);
  table->times = FST_ARRAY(fst_time, pool->count);
  if (!table->inputs || !table->values || !table->outcomes || !table->times)
    return -ENOMEM;
  if (pool->count)
    qsort(pool->entries, pool->count, sizeof *pool->entries, by_time);
  for (size_t row = 0; row < pool->count; row++) {
    const fst_example *example = pool->entries[row].example;
    float *inputs = table->inputs + row * table->columns;
    for (size_t i = 0; i < table->columns; i++)
      inputs[i] = i < example->width ? example->inputs[i] : NAN;
    table->values[row] = example->value;
    table->outcomes[row] = example->outcome;
    table->times[row] = example->time;
  }
  table->rows = pool->count;
  return 0;
}

int compare_examples_read(cli_input *input, size_t most,
                          compare_examples *examples, fst_error *error) {
  const fst_fleet_config *fleet = cli_input_fleet(input);
  *examples = (compare_examples){
      .horizon = fleet->slos->horizon,
      .training = {.bins = fleet->tuning.bins, .seed = fleet->seed}};
  reservoir pool = {.fleet = fleet,
                    .slo = fst_slo_new(fleet, fleet->slos),
                    .random = {fleet->seed},
                    .most = most};
  if (!pool.slo)
    return fst_fail_memory(error);
  fst_slo_watch(pool.slo, (fst_slo_watcher){offer, &pool});
  int status = cli_input_frames(input, take_frame, &pool, error);
  if (status == 0 && tabulate(&pool, examples) < 0)
    status = fst_fail_memory(error);
  for (size_t i = 0; i < pool.count; i++)
    free(pool.entries[i].example);
  free(pool.entries);
  fst_slo_free(pool.slo);
  return status;
}

void compare_examples_release(compare_examples *examples) {
  free(examples->inputs);
  free(examples->values);
  free(examples->outcomes);
  free(examples->times);
}

int compare_examples_quantile(const compare_examples *examples, double share,
                              float *limit) {
  double *known = FST_ARRAY(double, examples->rows);
  if (!known)
    return -ENOMEM;
  size_t count = 0;
  for (size_t row = 0; row < examples->rows; row++)
    if (!isnan(examples->values[row]))
      known[count++] = examples->values[row];
  *limit = fst_quantile(known, count, share);
  free(known);
  return 0;
}

size_t compare_examples_violations(const compare_examples *examples,
                                   float limit) {
  size_t count = 0;
  for (size_t row = 0; row < examples->rows; row++)
    count += examples->outcomes[row] > limit;
  return count;
}
