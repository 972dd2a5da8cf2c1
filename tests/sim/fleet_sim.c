/* Each resource is a queue, and a request waits in those of one web server and
 * one database. Episodes only add demand: latency follows from the queues. */
#include "tests/sim/fleet_sim.h"

#include "core/base/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RESOURCES = SIM_NET_OUT + 1 };

typedef struct {
  double idle, loaded; /* utilisation at no load, and what full load adds */
  double service;      /* a request's milliseconds in it without waiting */
} resource_use;

static const resource_use web_use[RESOURCES] = {
    [SIM_CPU] = {0.05, 0.38, 28},
    [SIM_MEMORY] = {0.35, 0.08, 0},
    [SIM_DISK_WRITE] = {0.005, 0.02, 0},
    [SIM_NET_OUT] = {0.01, 0.36, 24}};

static const resource_use db_use[RESOURCES] = {
    [SIM_CPU] = {0.06, 0.28, 2},
    [SIM_MEMORY] = {0.42, 0.05, 24},
    [SIM_DISK_WRITE] = {0.04, 0.28, 25},
    [SIM_NET_OUT] = {0.01, 0.15, 1}};

/* What a saturated resource reads: a 200 MB/s disk and a gigabit link. */
static const double full_scale[RESOURCES] = {100, 100, 200e6, 125e6};
static const double noise[RESOURCES] = {0.06, 0.005, 0.08, 0.06};

typedef struct {
  char name[32];
  double share;            /* of the load, around 1 */
  double drift[RESOURCES]; /* slow noise */
  double values[SIM_METRICS];
} sim_host;

/* The demand that an episode adds, as a share of the resource's capacity. */
typedef struct {
  double demand;
  double growth, peak; /* it grows by the one each step, up to the other */
  size_t hold;         /* steps left at the peak */
} episode_course;

struct sim_fleet {
  sim_settings settings;
  fst_random random;
  sim_host *hosts;
  size_t web_count; /* the web servers come first */
  double load_drift;
  size_t calm_left;
  episode_course course;
  sim_truth truth;
};

const char *sim_metric_name(sim_metric metric) {
  static const char *const names[SIM_METRICS] = {
      "cpu", "memory", "disk_write", "net_out", "connections", "latency_ms"};
  return names[metric];
}

static double between(sim_fleet *sim, double low, double high) {
  return low + (high - low) * fst_random_uniform(&sim->random);
}

/* Noise of deviation 1 that remembers about ten steps. */
static double wander(sim_fleet *sim, double *drift) {
  return *drift = 0.9 * *drift + 0.436 * fst_random_normal(&sim->random);
}

sim_fleet *sim_new(const sim_settings *settings) {
  sim_fleet *sim = FST_ARRAY(sim_fleet, 1);
  if (!sim || !(sim->hosts = FST_ARRAY(sim_host, settings->hosts))) {
    free(sim);
    return NULL;
  }
  sim->settings = *settings;
  sim->random.state = settings->seed;
  sim->web_count = settings->hosts - FST_MAX(1, settings->hosts / 5);
  sim->calm_left = between(sim, 100, 250);
  sim->truth.time =
      fst_time_floor(settings->start, settings->step) - settings->step;
  for (size_t i = 0; i < settings->hosts; i++) {
    bool web = i < sim->web_count;
    snprintf(sim->hosts[i].name, sizeof sim->hosts[i].name, "sim-%s%zu",
             web ? "web" : "db", (web ? i : i - sim->web_count) + 1);
    sim->hosts[i].share = between(sim, 0.88, 1.12);
  }
  return sim;
}

void sim_free(sim_fleet *sim) {
  if (sim)
    free(sim->hosts);
  free(sim);
}

static void begin_episode(sim_fleet *sim) {
  sim_truth *truth = &sim->truth;
  bool fault = between(sim, 0, 1) < 0.5;
  truth->episode = fault ? SIM_FAULT : SIM_SURGE;
  truth->age = 0;
  truth->metric = fst_random_below(&sim->random, RESOURCES);
  bool web = truth->metric == SIM_CPU || truth->metric == SIM_NET_OUT;
  size_t tier = web ? sim->web_count : sim->settings.hosts - sim->web_count;
  truth->host_count = (tier + 5) / 6;
  truth->first_host =
      (web ? 0 : sim->web_count) +
      fst_random_below(&sim->random, tier - truth->host_count + 1);
  sim->course.demand = 0;
  sim->course.growth = between(sim, 0.035, 0.06);
  sim->course.peak = fault ? between(sim, 1.02, 1.12) : between(sim, 0.15, 0.3);
  sim->course.hold = fault ? between(sim, 3, 9) : between(sim, 1, 4);
}

static void advance_episode(sim_fleet *sim) {
  sim_truth *truth = &sim->truth;
  episode_course *course = &sim->course;
  if (truth->episode != SIM_CALM)
    truth->age++;
  else if (--sim->calm_left)
    return;
  else
    begin_episode(sim);

  if (!course->hold) /* a fault is repaired at once, a surge ebbs */
    course->demand -= truth->episode == SIM_FAULT ? 0.55 : course->growth;
  else if (course->demand < course->peak)
    course->demand = fmin(course->demand + course->growth, course->peak);
  else
    course->hold--;
  if (course->demand <= 0) {
    truth->episode = SIM_CALM;
    sim->calm_left = between(sim, 80, 280);
  }
}

static double hour_of_day(fst_time time) {
  return (double)(time % FST_DAY) / FST_HOUR;
}

/* About 1 on a weekday's afternoon. */
static double next_load(sim_fleet *sim) {
  fst_time time = sim->truth.time;
  bool weekend = (time / FST_DAY + 3) % 7 >= 5;
  double hour = hour_of_day(time);
  double daytime = 1 / (1 + exp(2 * (7.5 - hour))) / (1 + exp(hour - 20));
  double afternoon = 0.93 + 0.07 * cos((hour - 15) * M_PI / 6);
  return (0.25 + (weekend ? 0.3 : 0.75) * daytime * afternoon) *
         (1 + 0.03 * wander(sim, &sim->load_drift));
}

static bool afflicted(const sim_fleet *sim, size_t host) {
  return sim->truth.episode != SIM_CALM && host >= sim->truth.first_host &&
         host < sim->truth.first_host + sim->truth.host_count;
}

/* An M/M/1 queue's slowdown, continued by its tangent into overload. */
static double slowdown(double utilisation) {
  return utilisation < 0.9 ? 1 / (1 - utilisation)
                           : 10 + 100 * (utilisation - 0.9);
}

/* Sets a host's resources, and returns a request's milliseconds in them. */
static double serve(sim_fleet *sim, size_t index, double load) {
  sim_host *host = &sim->hosts[index];
  bool web = index < sim->web_count;
  const resource_use *uses = web ? web_use : db_use;
  double demand[RESOURCES] = {0};
  double hour = hour_of_day(sim->truth.time);
  if (!web && hour >= 2 && hour < 3.5) {
    demand[SIM_CPU] = 0.35;
    demand[SIM_DISK_WRITE] = 0.3;
  }
  if (afflicted(sim, index))
    demand[sim->truth.metric] += sim->course.demand;

  double time = 0;
  for (size_t i = 0; i < RESOURCES; i++) {
    double jitter = 0.6 * wander(sim, &host->drift[i]);
    jitter += 0.8 * fst_random_normal(&sim->random);
    demand[i] += (uses[i].idle + uses[i].loaded * load * host->share) *
                 exp(noise[i] * jitter);
    host->values[i] = full_scale[i] * fmin(demand[i], 1);
    /* Memory costs nothing until the page cache is squeezed. */
    double factor = slowdown(demand[i]);
    time += uses[i].service * (i == SIM_MEMORY ? fmax(factor - 2, 0) : factor);
  }
  return time;
}

/* Little's law, on top of the connections that idle. */
static void set_connections(sim_fleet *sim, sim_host *host, double rate,
                            double milliseconds) {
  double open = 20 + rate * host->share * milliseconds / 1000;
  host->values[SIM_CONNECTIONS] =
      round(open * exp(0.06 * fst_random_normal(&sim->random)));
}

const sim_truth *sim_step(sim_fleet *sim) {
  sim_truth *truth = &sim->truth;
  truth->time += sim->settings.step;
  advance_episode(sim);
  double load = next_load(sim);

  size_t db_count = sim->settings.hosts - sim->web_count;
  double db_time = 0;
  for (size_t i = sim->web_count; i < sim->settings.hosts; i++) {
    double time = serve(sim, i, load);
    set_connections(sim, &sim->hosts[i], 600 * load, time);
    sim->hosts[i].values[SIM_LATENCY] = NAN;
    db_time += time / db_count;
  }
  truth->latency = 0;
  for (size_t i = 0; i < sim->web_count; i++) {
    double time = serve(sim, i, load) + db_time;
    time *= exp(0.08 * fst_random_normal(&sim->random));
    set_connections(sim, &sim->hosts[i], 400 * load, time);
    sim->hosts[i].values[SIM_LATENCY] = time;
    truth->latency += time / sim->web_count;
  }
  truth->violated = truth->latency > SIM_LATENCY_LIMIT;
  return truth;
}

int sim_fill(const sim_fleet *sim, fst_batch *batch) {
  int series[SIM_METRICS];
  for (size_t i = 0; i < SIM_METRICS; i++) {
    series[i] = fst_batch_series(batch, sim_metric_name(i), &FST_PLAIN_GAUGE);
    if (series[i] < 0)
      return series[i];
  }
  for (size_t i = 0; i < sim->settings.hosts; i++) {
    int host = fst_batch_host(batch, sim->hosts[i].name);
    if (host < 0)
      return host;
    for (size_t metric = 0; metric < SIM_METRICS; metric++) {
      fst_sample sample = {.time = sim->truth.time,
                           .value.gauge = sim->hosts[i].values[metric],
                           .host = host,
                           .series = series[metric],
                           .interval = sim->settings.step};
      if (!isnan(sample.value.gauge) && fst_batch_add(batch, sample) < 0)
        return -ENOMEM;
    }
  }
  batch->complete_until = sim->truth.time + sim->settings.step;
  return 0;
}

double sim_value(const sim_fleet *sim, size_t host, sim_metric metric) {
  return sim->hosts[host].values[metric];
}

const char *sim_host_name(const sim_fleet *sim, size_t host) {
  return sim->hosts[host].name;
}

bool sim_afflicts(const sim_fleet *sim, const char *host) {
  for (size_t i = 0; i < sim->settings.hosts; i++)
    if (afflicted(sim, i) && !strcmp(sim->hosts[i].name, host))
      return true;
  return false;
}
