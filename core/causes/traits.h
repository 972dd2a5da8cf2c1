/* What the names of metrics tell. */
#pragma once

#include "core/frame/frame.h"

typedef enum {
  FST_MEASURES_OTHER,
  FST_MEASURES_CPU,
  FST_MEASURES_MEMORY,  /* in use */
  FST_MEASURES_LATENCY, /* of the requests that it serves */
  FST_MEASURES_CALLS    /* the latency of those that it makes */
} fst_measure;

typedef struct {
  uint32_t family;  /* shared by names that differ only in numbers; or 0 */
  uint32_t service; /* shared by "carts_cpu" and "carts_mem"; or 0 */
  fst_measure measure;
  bool of_core; /* its number is that of a processor core */
} fst_metric_traits;

/* Fills in an item for each metric. */
int fst_find_traits(const fst_frame *frame, fst_metric_traits *traits);
