/* The units of the cluster's metrics, which their aggregates inherit. Any
 * thread. */
#pragma once

#include "sources/ganglia/dump.h"

typedef struct unit_table unit_table;

unit_table *unit_table_new(void);
void unit_table_free(unit_table *table);

/* Fits fst_dump_observer; `context` is the table. */
void unit_table_learn(void *context, const fst_dump *dump);

/* By the metric's encoded name; "" if unknown. */
fst_word unit_table_find(unit_table *table, const char *identifier);
