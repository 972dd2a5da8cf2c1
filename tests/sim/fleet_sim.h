/* A simulated web shop, for the demo and the tests: the same seed gives the
 * same fleet, and it tells the truth about what is wrong with it.
 *
 * Four hosts in five are web servers (sim-web1...), the rest databases
 * (sim-db1...). Load follows the day, is lower at weekends, and the databases
 * run a harmless batch each night. About every 200 steps, one resource comes
 * under growing demand on a sixth of one tier. Half of these episodes are
 * surges, which recede. The others are faults, which begin alike but grow
 * until the mean of latency_ms passes SIM_LATENCY_LIMIT. */
#pragma once

#include "core/ingest/batch.h"

#define SIM_LATENCY_LIMIT 200.0

typedef enum {
  SIM_CPU,         /* percent */
  SIM_MEMORY,      /* percent */
  SIM_DISK_WRITE,  /* bytes a second */
  SIM_NET_OUT,     /* bytes a second */
  SIM_CONNECTIONS, /* open ones: an echo of latency, and never a cause */
  SIM_LATENCY,     /* milliseconds; web servers only */
  SIM_METRICS
} sim_metric;

/* "cpu", "memory", "disk_write", "net_out", "connections", "latency_ms" */
const char *sim_metric_name(sim_metric metric);

typedef struct {
  uint64_t seed;
  size_t hosts;   /* at least 2 */
  fst_time start; /* of the first step; rounded down to a multiple of `step` */
  fst_time step;
} sim_settings;

/* From a Monday's midnight. */
#define SIM_DEFAULTS                                                           \
  ((sim_settings){.seed = 1,                                                   \
                  .hosts = 30,                                                 \
                  .start = 1704067200 * FST_SECOND,                            \
                  .step = 5 * FST_MINUTE})

typedef enum { SIM_CALM, SIM_SURGE, SIM_FAULT } sim_episode;

typedef struct {
  fst_time time;  /* the step's start */
  double latency; /* the mean over the web servers */
  bool violated;  /* it is above the limit */
  sim_episode episode;
  /* The rest holds unless the step is calm. */
  size_t age; /* steps since the episode began; 0 in its first */
  sim_metric metric;
  size_t first_host, host_count; /* those that it is on */
} sim_truth;

typedef struct sim_fleet sim_fleet;

sim_fleet *sim_new(const sim_settings *settings);
void sim_free(sim_fleet *sim);

/* Simulates the next step. The truth is valid until the next call. */
const sim_truth *sim_step(sim_fleet *sim);

/* Appends that step's samples, and marks the batch complete to its end. */
int sim_fill(const sim_fleet *sim, fst_batch *batch);

/* That step's value; NaN if the host has no such metric. */
double sim_value(const sim_fleet *sim, size_t host, sim_metric metric);

const char *sim_host_name(const sim_fleet *sim, size_t host);

/* Whether that step's fault or surge is on the host of this name. */
bool sim_afflicts(const sim_fleet *sim, const char *host);
