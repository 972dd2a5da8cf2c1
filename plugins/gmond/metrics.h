/* The engine's values in Ganglia's terms. */
#pragma once

#include "core/engine/publish.h"
#include "plugins/gmond/units.h"

/* Its texts are safe in XML, which Ganglia does not see to. */
typedef struct {
  char name[200]; /* it becomes the name of a file */
  char title[200];
  fst_word units;
  const char *group;
  const char *description;
  bool is_counter;
  double value;
  fst_time interval;
} ganglia_metric;

enum { MOST_METRICS_PER_OUTPUT = 2 };

/* Returns how many metrics the output makes. */
size_t translate_output(const fst_output *output, const fst_config *config,
                        unit_table *units,
                        ganglia_metric metrics[MOST_METRICS_PER_OUTPUT]);
