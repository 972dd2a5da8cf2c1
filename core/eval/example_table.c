#include "core/eval/example_table.h"

#include "core/base/array.h"
#include "core/base/random.h"
#include "core/base/stats.h"
#include "core/slo/target_features.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Signals that come later than so many are left out. */
enum { MOST_SIGNALS = 2 * FST_MOST_SIGNALS };

void fst_example_table_release(fst_example_table *table) {
  for (size_t i = 0; i < table->rows; i++)
    free(table->items[i]);
  free((void *)table->items);
  free(table->inputs);
  fst_names_free(table->signals);
}

/* Gives each slot its signal's number, or -1 if `example` has none in it. */
static int number_slots(fst_example_table *table, const fst_signals *signals,
                        const fst_example *example, int *numbers) {
  for (size_t i = 0; i < signals->count; i++) {
    const fst_signal *slot = &signals->slots[i];
    numbers[i] = -1;
    if (!slot->metric || slot->since > example->tick)
      continue;
    char *name;
    if (asprintf(&name, "%d%s", slot->deviation, slot->metric) < 0)
      return -ENOMEM;
    bool full = fst_names_end(table->signals) == MOST_SIGNALS;
    numbers[i] = full ? fst_names_find(table->signals, name)
                      : fst_names_add(table->signals, name);
    free(name);
    if (numbers[i] < 0 && !full)
      return -ENOMEM;
  }
  return 0;
}

static fst_example *with_own_columns(fst_example_table *table,
                                     const fst_signals *signals,
                                     const fst_example *example) {
  int numbers[FST_MOST_SIGNALS];
  if (number_slots(table, signals, example, numbers))
    return NULL;
  size_t own = table->hints.own_columns;
  table->columns = own + fst_names_end(table->signals) * FST_SIGNAL_INPUTS;
  fst_example *copy = fst_example_new(table->columns);
  if (!copy)
    return NULL;
  *copy = *example;
  copy->width = table->columns;
  for (size_t i = 0; i < copy->width; i++)
    copy->inputs[i] = i < own ? example->inputs[i] : NAN;
  size_t slots = (example->width - own) / FST_SIGNAL_INPUTS;
  for (size_t i = 0; i < slots && i < signals->count; i++)
    if (numbers[i] >= 0)
      memcpy(copy->inputs + own + (size_t)numbers[i] * FST_SIGNAL_INPUTS,
             example->inputs + own + i * FST_SIGNAL_INPUTS,
             FST_SIGNAL_INPUTS * sizeof(float));
  return copy;
}

/* Reservoir sampling: every example has the same chance to stay. */
int fst_example_table_add(fst_example_table *table,
                          const fst_slo_health *health) {
  if (!table->signals && !(table->signals = fst_names_new()))
    return -ENOMEM;
  table->hints.own_columns = table->horizon ? FST_TARGET_INPUTS : 0;
  for (const fst_example *example = health->settled; example;
       example = example->next) {
    fst_random random = {table->training.seed + (++table->seen << 32)};
    size_t place = table->rows < table->most
                       ? table->rows
                       : fst_random_next(&random) % table->seen;
    if (place >= table->most)
      continue;
    fst_example *copy = with_own_columns(table, health->signals, example);
    if (!copy || FST_RESERVE(table->items, table->capacity, place + 1) < 0) {
      free(copy);
      return -ENOMEM;
    }
    free(table->items[place]);
    table->items[place] = copy;
    table->rows += place == table->rows;
  }
  return 0;
}

static int by_time(const void *left, const void *right) {
  const fst_example *a = *(fst_example *const *)left;
  const fst_example *b = *(fst_example *const *)right;
  int order = FST_COMPARE(a->tick, b->tick);
  return order ? order : FST_COMPARE(a->subject, b->subject);
}

int fst_example_table_finish(fst_example_table *table) {
  table->inputs = FST_ARRAY(float, table->rows * table->columns);
  if (!table->inputs)
    return -ENOMEM;
  if (table->rows)
    qsort((void *)table->items, table->rows, sizeof(fst_example *), by_time);
  for (size_t row = 0; row < table->rows; row++) {
    const fst_example *example = table->items[row];
    for (size_t i = 0; i < table->columns; i++)
      table->inputs[row * table->columns + i] =
          i < example->width ? example->inputs[i] : NAN;
  }
  return 0;
}

int fst_example_table_quantile(const fst_example_table *table, double share,
                               float *limit) {
  double *known = FST_ARRAY(double, table->rows);
  if (!known)
    return -ENOMEM;
  size_t count = 0;
  for (size_t row = 0; row < table->rows; row++)
    if (!isnan(table->items[row]->value))
      known[count++] = table->items[row]->value;
  *limit = fst_quantile(known, count, share);
  free(known);
  return 0;
}

size_t fst_example_table_violations(const fst_example_table *table,
                                    float limit) {
  size_t count = 0;
  for (size_t row = 0; row < table->rows; row++)
    count += table->items[row]->outcome > limit;
  return count;
}
