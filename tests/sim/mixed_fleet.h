/* A simulated fleet of mixed roles with collectd's stock metrics and no SLO.
 *
 * Much of what its hosts do is harmless: load follows the day and the week, the
 * databases run a batch each night, logs are rotated, caches warm up, workers
 * grow until they are recycled, and each host has a daily cron job.
 *
 * The faults fall in the last four days. web7 leaks memory from 40% to 92%, the
 * root disks of db3 and cache2 fill from 35% to 80%, and web11 runs at 1.7
 * times its peers' CPU. */
#pragma once

#include "tests/sim/fleet_sim.h"

typedef enum {
  MIXED_HEALTHY,
  MIXED_FOUR_FAULTS,
  MIXED_ALL_KINDS /* also, db1 has a burst of writes, and db4 goes silent */
} mixed_faults;

enum { MIXED_HOSTS = 40, MIXED_DAYS = 10, MIXED_METRICS = 30 };

typedef struct mixed_fleet mixed_fleet;

/* With fewer than 40 hosts, some of the faults' hosts are missing. */
mixed_fleet *mixed_new(const sim_settings *settings, size_t steps,
                       mixed_faults faults);
void mixed_free(mixed_fleet *fleet);

/* Simulates the next step, and returns its start. */
fst_time mixed_step(mixed_fleet *fleet);

/* That step's MIXED_METRICS values; NaN for those that the host lacks, and so
 * for all if it is silent. */
const double *mixed_values(const mixed_fleet *fleet, size_t host);

const char *mixed_host_name(const mixed_fleet *fleet, size_t host);
const char *mixed_metric_name(size_t metric);
