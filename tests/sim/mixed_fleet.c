#include "tests/sim/mixed_fleet.h"

#include "core/base/array.h"
#include "core/base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GB 1e9
#define FAULT_DAYS 4.0

/* clang-format off */
enum { USER, SYSTEM, WAIT, IDLE, LOAD, LOAD_5, USED, CACHED, BUFFERED, SLAB, FREE,
       SWAP_USED, SWAP_FREE, ROOT_USED, ROOT_FREE, ROOT_RESERVED, INODES_USED,
       INODES_FREE, LOG_USED, LOG_FREE, DATA_USED, DATA_FREE, READS, WRITES, RX,
       TX, UPTIME, REQUESTS, THREADS, ITEMS };

static const char *const metrics[MIXED_METRICS] = {
    "cpu/percent-user", "cpu/percent-system", "cpu/percent-wait",
    "cpu/percent-idle", "load/load:shortterm", "load/load:midterm",
    "memory/memory-used", "memory/memory-cached", "memory/memory-buffered",
    "memory/memory-slab_recl", "memory/memory-free", "swap/swap-used",
    "swap/swap-free", "df-root/df_complex-used", "df-root/df_complex-free",
    "df-root/df_complex-reserved", "df-root/df_inodes-used",
    "df-root/df_inodes-free", "df-var-log/df_complex-used",
    "df-var-log/df_complex-free", "df-srv/df_complex-used",
    "df-srv/df_complex-free", "disk-sda/disk_octets:read",
    "disk-sda/disk_octets:write", "interface-eth0/if_octets:rx",
    "interface-eth0/if_octets:tx", "uptime/uptime", "nginx/nginx_requests",
    "mysql/threads-running", "memcached/memcached_items-current"};
/* clang-format on */

typedef enum { WEB, DB, CACHE, WORKER, BALANCER, MAIL, ROLES } role;

static const struct {
  const char *name;
  size_t of_40;
  double cpu, memory, memory_share, writes, traffic;
} roles[ROLES] = {{"web", 18, 26, 16 * GB, 0.40, 3e5, 4e6},
                  {"db", 8, 18, 64 * GB, 0.62, 6e6, 2e6},
                  {"cache", 6, 7, 32 * GB, 0.70, 4e4, 9e6},
                  {"worker", 5, 40, 16 * GB, 0.30, 1e6, 5e5},
                  {"lb", 2, 12, 4 * GB, 0.20, 2e5, 4e7},
                  {"mail", 1, 3, 4 * GB, 0.35, 1e5, 5e4}};

typedef struct {
  char name[32];
  role role;
  double size, memory, root; /* how it differs from its peers */
  double cron;               /* the hour of its daily job */
  double phase;              /* of its cycles, from 0 to 1 */
  double drift, memory_drift;
  double logs;
  double values[MIXED_METRICS];
} machine;

struct mixed_fleet {
  sim_settings settings;
  mixed_faults faults;
  fst_random random;
  fst_time now, end;
  double drift;
  double batch_start, batch_size; /* tonight's */
  machine *hosts;
};

static double normal(mixed_fleet *fleet) {
  return fst_random_normal(&fleet->random);
}

static double uniform(mixed_fleet *fleet) {
  return fst_random_uniform(&fleet->random);
}

static double noise(mixed_fleet *fleet, double deviation) {
  return exp(deviation * normal(fleet));
}

/* A deviation of 1, and a memory of so many hours. */
static void wander(mixed_fleet *fleet, double *value, double hours) {
  double kept = exp(-(double)fleet->settings.step / FST_HOUR / hours);
  *value = kept * *value + sqrt(1 - kept * kept) * normal(fleet);
}

mixed_fleet *mixed_new(const sim_settings *settings, size_t steps,
                       mixed_faults faults) {
  mixed_fleet *fleet = malloc(sizeof *fleet);
  machine *hosts = FST_ARRAY(machine, settings->hosts);
  if (!fleet || !hosts) {
    free(fleet);
    free(hosts);
    return NULL;
  }
  fst_time start = fst_time_floor(settings->start, settings->step);
  *fleet = (mixed_fleet){.settings = *settings,
                         .faults = faults,
                         .random = {settings->seed},
                         .now = start - settings->step,
                         .end = start + (fst_time)steps * settings->step,
                         .batch_start = 2,
                         .batch_size = 1,
                         .hosts = hosts};
  role now = WEB;
  for (size_t i = 0, before = 0, number = 0; i < settings->hosts; i++) {
    for (; i * 40 >= (before + roles[now].of_40) * settings->hosts; number = 0)
      before += roles[now++].of_40;
    machine *host = &hosts[i];
    snprintf(host->name, sizeof host->name, "%s%zu", roles[now].name, ++number);
    host->role = now;
    host->size = noise(fleet, 0.07);
    host->memory = roles[now].memory_share * noise(fleet, 0.05);
    host->root = 0.25 + 0.25 * uniform(fleet);
    host->cron = 24 * uniform(fleet);
    host->phase = uniform(fleet);
  }
  return fleet;
}

void mixed_free(mixed_fleet *fleet) {
  if (fleet)
    free(fleet->hosts);
  free(fleet);
}

static double hour_of(const mixed_fleet *fleet) {
  return (double)(fleet->now % FST_DAY) / FST_HOUR;
}

static double days_run(const mixed_fleet *fleet) {
  return fmax((double)(fleet->now - fleet->settings.start) / FST_DAY, 0);
}

static double days_left(const mixed_fleet *fleet) {
  return (double)(fleet->end - fleet->now) / FST_DAY;
}

static bool is_faulty(const mixed_fleet *fleet, const machine *host,
                      const char *name, mixed_faults from) {
  return fleet->faults >= from && strcmp(host->name, name) == 0;
}

/* From 0 when the slow faults begin to 1 at the end. */
static double progress(const mixed_fleet *fleet) {
  return fmax(1 - days_left(fleet) / FAULT_DAYS, 0);
}

static bool is_within(double hour, double start, double length) {
  return fmod(hour - start + 24, 24) < length;
}

static void simulate_work(mixed_fleet *fleet, machine *host, double demand) {
  double hour = hour_of(fleet), *values = host->values;
  wander(fleet, &host->drift, 0.5);
  double work = demand * host->size * exp(0.05 * host->drift);
  double batch = host->role == DB && is_within(hour, fleet->batch_start, 1.25)
                     ? fleet->batch_size
                     : 0;
  double cron = is_within(hour, host->cron, 1 / 6.0) ? noise(fleet, 0.2) : 0;
  bool burst = is_faulty(fleet, host, "db1", MIXED_ALL_KINDS) &&
               is_within(fmin(24 * days_left(fleet), 23), 7.1, 0.25);
  bool hot = is_faulty(fleet, host, "web11", MIXED_FOUR_FAULTS) &&
             days_left(fleet) < 3;
  double cpu = roles[host->role].cpu * work * (hot ? 1.7 / host->size : 1);
  double writes = roles[host->role].writes;
  values[USER] = fmin((cpu + 30 * batch + 4 * cron) * noise(fleet, 0.05), 80);
  values[SYSTEM] = fmin(0.18 * values[USER] * noise(fleet, 0.08), 10);
  values[WAIT] =
      fmin((0.3 * work + 4 * batch + cron + 6 * burst) * noise(fleet, 0.3), 10);
  values[IDLE] = 100 - values[USER] - values[SYSTEM] - values[WAIT];
  values[LOAD] =
      (100 - values[IDLE]) * (burst ? 0.32 : 0.08) * noise(fleet, 0.15);
  values[LOAD_5] =
      values[LOAD_5] > 0 ? (values[LOAD_5] + values[LOAD]) / 2 : values[LOAD];
  values[READS] =
      (0.3 * writes * work + 8e7 * batch + 2e6 * cron) * noise(fleet, 0.5);
  values[WRITES] =
      writes * (work * (burst ? 12 : 1) + 6 * batch + cron) * noise(fleet, 0.2);
  values[TX] =
      (roles[host->role].traffic * work + 2e7 * batch) * noise(fleet, 0.08);
  values[RX] = 0.4 * roles[host->role].traffic * work * noise(fleet, 0.08);
  values[REQUESTS] = host->role == WEB ? 220 * work * noise(fleet, 0.04) : NAN;
  values[THREADS] = host->role == DB
                        ? round((6 * work + 4 * batch) * noise(fleet, 0.25))
                        : NAN;
  host->logs = is_within(hour, 6.4, (double)fleet->settings.step / FST_HOUR)
                   ? 0
                   : host->logs + work * (double)fleet->settings.step / FST_DAY;
}

static void simulate_memory(mixed_fleet *fleet, machine *host, double demand) {
  double *values = host->values, total = roles[host->role].memory;
  double days = days_run(fleet), warm = 1 - exp(-(days + host->phase) / 0.7);
  wander(fleet, &host->memory_drift, 6);
  double used = host->memory;
  if (is_faulty(fleet, host, "web7", MIXED_FOUR_FAULTS))
    used = 0.40 + 0.52 * progress(fleet);
  else if (host->role == CACHE)
    used *= 0.5 + 0.5 * warm;
  else if (host->role == WORKER)
    used += 0.15 * fmod(days * 2 + host->phase, 1);
  used +=
      0.015 * (demand - 1) + 0.005 * host->memory_drift + 0.002 * normal(fleet);
  values[USED] = used * total;
  double rest = total - values[USED];
  values[CACHED] = rest * (0.4 + 0.4 * warm) * noise(fleet, 0.005);
  values[BUFFERED] = rest * 0.03 * noise(fleet, 0.02);
  values[SLAB] = rest * (0.02 + 0.03 * fmod(days / 3 + host->phase, 1));
  values[FREE] = rest - values[CACHED] - values[BUFFERED] - values[SLAB];
  values[SWAP_USED] =
      host->phase < 0.7 ? 0 : 1e6 * floor(40 * host->phase + 3 * days);
  values[SWAP_FREE] = 2 * GB - values[SWAP_USED];
  values[ITEMS] = host->role == CACHE ? round(4e6 * host->size * warm) : NAN;
  values[UPTIME] = round(86400 * (days + 2 * host->phase));
}

static void simulate_disks(const mixed_fleet *fleet, machine *host) {
  double *values = host->values, days = days_run(fleet);
  double root = host->root + 0.0008 * days;
  if (is_faulty(fleet, host, "db3", MIXED_FOUR_FAULTS) ||
      is_faulty(fleet, host, "cache2", MIXED_FOUR_FAULTS))
    root = 0.35 + 0.45 * progress(fleet);
  values[ROOT_USED] = 38 * GB * fmin(root + 0.004 * host->logs, 1);
  values[ROOT_FREE] = 38 * GB - values[ROOT_USED];
  values[ROOT_RESERVED] = 2 * GB;
  values[INODES_USED] = round(9e4 * host->size + 20 * days);
  values[INODES_FREE] = 2621440 - values[INODES_USED];
  values[LOG_USED] =
      host->role == WEB ? 10 * GB * (0.3 + 0.3 * host->logs) : NAN;
  values[LOG_FREE] = 10 * GB - values[LOG_USED];
  double dump = is_within(hour_of(fleet), fleet->batch_start, 3) ? 0.15 : 0;
  values[DATA_USED] =
      host->role == DB
          ? 500 * GB * fmin(0.55 * host->size + 0.002 * days + dump, 1)
          : NAN;
  values[DATA_FREE] = 500 * GB - values[DATA_USED];
}

fst_time mixed_step(mixed_fleet *fleet) {
  fleet->now += fleet->settings.step;
  if (fleet->now % FST_DAY < fleet->settings.step) {
    fleet->batch_start = 2 + 0.3 * uniform(fleet);
    fleet->batch_size = noise(fleet, 0.1);
  }
  wander(fleet, &fleet->drift, 3);
  bool weekend = (fleet->now / FST_DAY + 3) % 7 >= 5;
  double wave = cos((hour_of(fleet) - 15) * M_PI / 12);
  double demand =
      (0.55 + (weekend ? 0.3 : 0.45) * (1 + wave)) * exp(0.05 * fleet->drift);
  for (size_t i = 0; i < fleet->settings.hosts; i++) {
    machine *host = &fleet->hosts[i];
    simulate_work(fleet, host, demand);
    simulate_memory(fleet, host, demand);
    simulate_disks(fleet, host);
    if (is_faulty(fleet, host, "db4", MIXED_ALL_KINDS) &&
        days_left(fleet) < 0.1)
      for (size_t metric = 0; metric < MIXED_METRICS; metric++)
        host->values[metric] = NAN;
  }
  return fleet->now;
}

const double *mixed_values(const mixed_fleet *fleet, size_t host) {
  return fleet->hosts[host].values;
}

const char *mixed_host_name(const mixed_fleet *fleet, size_t host) {
  return fleet->hosts[host].name;
}

const char *mixed_metric_name(size_t metric) { return metrics[metric]; }
