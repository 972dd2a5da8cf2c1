#include "plugins/gmond/units.h"

#include "core/base/identifier.h"

#include <pthread.h>
#include <stdlib.h>

/* Then it starts over, so that names that come and go do not pile up. */
enum { MOST_UNITS = 100000 };

struct unit_table {
  pthread_mutex_t lock;
  fst_names *identifiers;
  fst_word *units; /* by identifier */
  size_t capacity;
};

unit_table *unit_table_new(void) {
  unit_table *table = malloc(sizeof *table);
  if (!table)
    return NULL;
  *table =
      (unit_table){PTHREAD_MUTEX_INITIALIZER, .identifiers = fst_names_new()};
  if (table->identifiers)
    return table;
  free(table);
  return NULL;
}

void unit_table_free(unit_table *table) {
  if (!table)
    return;
  fst_names_free(table->identifiers);
  free(table->units);
  free(table);
}

void unit_table_learn(void *context, const fst_dump *dump) {
  unit_table *table = context;
  const fst_names *metrics = dump->batch->series;
  pthread_mutex_lock(&table->lock);
  if (fst_names_count(table->identifiers) > MOST_UNITS)
    fst_names_clear(table->identifiers);
  size_t most = fst_names_end(table->identifiers) + fst_names_end(metrics);
  bool room = FST_RESERVE(table->units, table->capacity, most) == 0;
  for (size_t i = 0; room && i < fst_names_end(metrics); i++) {
    char identifier[FST_IDENTIFIER_SIZE];
    fst_identifier_encode(fst_names_get(metrics, i), identifier);
    int number = fst_names_add(table->identifiers, identifier);
    if (number >= 0)
      table->units[number] = dump->units[i];
  }
  pthread_mutex_unlock(&table->lock);
}

fst_word unit_table_find(unit_table *table, const char *identifier) {
  pthread_mutex_lock(&table->lock);
  int number = fst_names_find(table->identifiers, identifier);
  fst_word units = number < 0 ? (fst_word){""} : table->units[number];
  pthread_mutex_unlock(&table->lock);
  return units;
}
