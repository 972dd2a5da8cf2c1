/* Things that can fill up: which metrics tell of them, and how full they are.
 */
#pragma once

#include "core/base/array.h"
#include "core/config/config.h"
#include "core/findings/rise.h"
#include "core/forecast/forecaster.h"
#include "core/frame/frame.h"

/* The numbers are stored. */
typedef enum {
  FST_RESOURCE_NONE,
  FST_RESOURCE_SPACE,
  FST_RESOURCE_INODES,
  FST_RESOURCE_MEMORY,
  FST_RESOURCE_SWAP,
  FST_RESOURCE_CONNTRACK,
  FST_RESOURCE_HANDLES,
  FST_RESOURCE_GIVEN /* by a Capacity line */
} fst_resource_kind;

enum { FST_MOST_SPARE_PARTS = 5, FST_RESOURCE_NAME_SIZE = 400 };

/* How to read a resource from one of a frame's metrics and those beside it. */
typedef struct {
  fst_resource_kind kind;
  bool is_spare;   /* the metric is what is left, not what is used */
  double capacity; /* if no other metric tells it; or NaN */
  int total;       /* metrics, or -1 */
  int available;   /* all that is spare, on the hosts that tell it */
  int spare[FST_MOST_SPARE_PARTS];
} fst_gauge;

/* Its kind is NONE if the metric leads to no resource. */
fst_gauge fst_gauge_find(const fst_findings_config *config,
                         const fst_frame *frame, size_t metric);

/* The share that is used, or NaN. `cell` is of the gauge's metric, and is one
 * of `cells`: a host's own, or its instances. */
double fst_gauge_read(const fst_gauge *gauge, const fst_frame *frame,
                      const fst_cell *cell, const fst_cell *cells,
                      size_t count);

/* The file system or other instance that the cell is about, or "". */
void fst_gauge_instance(const fst_frame *frame, const fst_cell *cell,
                        char instance[FST_RESOURCE_NAME_SIZE]);

/* One host's. */
typedef struct {
  char *instance;
  fst_forecaster *forecaster; /* only for those that may need one */
  fst_time forecast_step;     /* that of History, if it was made from that */
  fst_time heard;
  fst_time dropped;  /* when it was first seen, or last fell */
  fst_levels levels; /* of the share */
  float share;
  float lowest;    /* in the last days */
  float highest;   /* since it dropped */
  uint32_t metric; /* a number among the tracks' names */
  uint8_t kind;
  bool filling;
} fst_resource;

/* How often resources are read, in a fleet of this step. */
static inline fst_time fst_resource_period(fst_time step) {
  return FST_MAX(step, step < 10 * FST_SECOND ? 5 * FST_SECOND : FST_MINUTE);
}

/* "/var/log", "memory" */
void fst_resource_append_name(const fst_resource *resource, const char *metric,
                              char *text, size_t size);

void fst_resource_release(fst_resource *resource);

/* Loading needs a zeroed one. */
void fst_resource_codec(fst_resource *resource, fst_time horizon,
                        fst_codec *codec);
