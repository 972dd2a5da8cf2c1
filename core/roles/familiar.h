/* The stock metrics of collectd, Ganglia and node_exporter, as an operator
 * thinks of them. */
#pragma once

#include "core/base/text.h"

typedef enum {
  FST_NATURE_UNKNOWN,
  FST_NATURE_WORK,  /* follows the load: cpu, traffic */
  FST_NATURE_USE,   /* an amount that is held: memory, disk space */
  FST_NATURE_SPARE, /* mirrors one of those: idle, free */
  FST_NATURE_IDLE   /* tells nothing of health: caches, uptime, sizes */
} fst_nature;

typedef enum {
  FST_UNIT_NONE,
  FST_UNIT_PERCENT,
  FST_UNIT_BYTES,
  FST_UNIT_BYTES_A_SECOND
} fst_unit;

typedef struct {
  const char *words; /* "disk writes"; NULL if few would know the metric */
  fst_nature nature;
  fst_unit unit;
  double least;  /* a smaller change is of no interest */
  unsigned rank; /* the best known metrics have the lowest */
} fst_familiar;

/* This takes microseconds: remember the answer for a name. */
fst_familiar fst_familiar_find(const char *metric);

/* "43%", "1.2 GB", "12.5k" */
fst_word fst_unit_text(fst_unit unit, double value);

/* The length of the start of a metric's name that names an application, as in
 * "mysql-shop/threads-running"; 0 if any host may have that metric. */
size_t fst_application_length(const char *metric);
