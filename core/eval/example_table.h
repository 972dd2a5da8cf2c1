/* A random sample of the examples that an SLO learned from, for trials. */
#pragma once

#include "core/slo/slo.h"

/* Values, outcomes and limits are signed so that larger is worse. Set the first
 * three, and start the rest at zero. */
typedef struct {
  size_t most;
  fst_time horizon;
  fst_training training;

  fst_example **items; /* in time order, once it is finished */
  size_t rows, capacity;
  size_t seen; /* the rows were drawn from this many */
  fst_hints hints;
  /* A signal has the same columns in every row, whatever its slot was. */
  fst_names *signals;
  size_t columns;
  float *inputs; /* row after row, once it is finished */
} fst_example_table;

void fst_example_table_release(fst_example_table *table);

/* Takes the examples that a step settled. Returns 0 or -ENOMEM. */
int fst_example_table_add(fst_example_table *table,
                          const fst_slo_health *health);

/* Call it once, after the last step. */
int fst_example_table_finish(fst_example_table *table);

/* The limit that `share` of the values stay within; NaN if none is known. */
int fst_example_table_quantile(const fst_example_table *table, double share,
                               float *limit);

size_t fst_example_table_violations(const fst_example_table *table,
                                    float limit);
