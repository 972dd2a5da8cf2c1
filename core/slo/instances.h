/* The series behind a host's value: the disks of a folded metric. The worst of
 * them hides the others, and one of those may get to the limit first. */
#pragma once

#include "core/forecast/forecaster.h"
#include "core/frame/frame.h"

typedef struct {
  char *name;
  fst_time seen;
  fst_forecaster *forecaster;
} fst_instance;

/* Those of one host. Start it at zero. */
typedef struct {
  fst_instance *items;
  size_t count;
} fst_instances;

/* Values and limits are multiplied by `sign`, so that larger is worse. */
typedef struct {
  const fst_frame *frame;
  size_t metric;
  double sign, limit;
  fst_time horizon;
} fst_instance_query;

/* The most pressing of several forecasts. */
typedef struct {
  fst_forecast forecast;
  const char *host, *instance; /* `instance` is NULL until there is one */
} fst_worst_instance;

void fst_instances_release(void *instances);

/* Takes in the host's instances, or its own value if it has none, and offers
 * their forecasts to `worst`. Returns 0 or -ENOMEM. */
int fst_instances_step(fst_instances *instances,
                       const fst_instance_query *query, size_t host,
                       fst_worst_instance *worst);

void fst_instances_codec(fst_instances *instances, fst_time step,
                         fst_time horizon, fst_codec *codec);
