/* Prints the simulated fleet as CSV. */
#include "tests/sim/mixed_fleet.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const char usage[] =
    "usage: simulate [--seed N] [--days N] [--hosts N] [--step DURATION]\n"
    "                [--end EPOCH] [--incidents FILE]\n"
    "                [--mixed [--healthy | --all-kinds]]\n"
    "Prints a simulated fleet as CSV: by default 21 days of 30 hosts at a 5m\n"
    "step, until now. Its SLO is a mean latency_ms of at most 200. FILE gets\n"
    "a row for each fault and each harmless surge.\n"
    "--mixed is another fleet: 10 days of 40 hosts in mixed roles, with\n"
    "collectd's metrics and no SLO. web7 leaks, the disks of db3 and cache2\n"
    "fill, and web11 runs hot. --all-kinds adds a burst on db1, and db4 "
    "stops.\n";

typedef struct {
  sim_settings settings;
  size_t steps;
  const char *incidents;
  bool mixed;
  mixed_faults faults;
} request;

static bool read_number(double *value, double least, double most) {
  return fst_number_parse(optarg, value) && *value >= least && *value <= most;
}

/* Returns the exit status, or -1 to go on. */
static int parse(int argc, char **argv, request *wanted) {
  static const struct option flags[] = {
      {"seed", required_argument, NULL, 'r'},
      {"days", required_argument, NULL, 'd'},
      {"hosts", required_argument, NULL, 'n'},
      {"step", required_argument, NULL, 's'},
      {"end", required_argument, NULL, 'e'},
      {"incidents", required_argument, NULL, 'i'},
      {"mixed", no_argument, NULL, 'm'},
      {"healthy", no_argument, NULL, '0'},
      {"all-kinds", no_argument, NULL, 'a'},
      {"help", no_argument, NULL, 'h'},
      {0}};
  sim_settings *settings = &wanted->settings;
  double seed = settings->seed, hosts = 0;
  double days = -1, end = time(NULL);
  int flag, index;
  while ((flag = getopt_long(argc, argv, "", flags, &index)) != -1) {
    if (flag == 'h' || flag == '?') {
      fputs(usage, flag == 'h' ? stdout : stderr);
      return flag == 'h' ? 0 : 2;
    }
    if (flag == 'i')
      wanted->incidents = optarg;
    else if (flag == 'm')
      wanted->mixed = true;
    else if (flag == '0' || flag == 'a')
      wanted->faults = flag == 'a' ? MIXED_ALL_KINDS : MIXED_HEALTHY;
    else if (!(flag == 'r' && read_number(&seed, 0, 1e15)) &&
             !(flag == 'd' && read_number(&days, 0, 3650)) &&
             !(flag == 'n' && read_number(&hosts, 2, 1e6)) &&
             !(flag == 'e' && read_number(&end, 4e8, 8e9)) &&
             !(flag == 's' && fst_duration_parse(optarg, &settings->step) &&
               settings->step > 0 && settings->step <= FST_DAY)) {
      fprintf(stderr, "simulate: --%s cannot be \"%s\"\n", flags[index].name,
              optarg);
      return 2;
    }
  }
  if (optind < argc || (wanted->mixed ? !!wanted->incidents
                                      : wanted->faults != MIXED_FOUR_FAULTS)) {
    fputs(usage, stderr);
    return 2;
  }
  settings->seed = seed;
  if (hosts || wanted->mixed)
    settings->hosts = hosts ? hosts : MIXED_HOSTS;
  if (days < 0)
    days = wanted->mixed ? MIXED_DAYS : 21;
  wanted->steps = days * FST_DAY / settings->step;
  settings->start = end * FST_SECOND - (double)wanted->steps * settings->step;
  return -1;
}

static void print_step(const sim_fleet *sim, size_t hosts, fst_time time) {
  static const int decimals[SIM_METRICS] = {
      [SIM_CPU] = 1, [SIM_MEMORY] = 1, [SIM_LATENCY] = 1};
  for (size_t host = 0; host < hosts; host++) {
    printf("%s,%s", fst_epoch_text(time).text, sim_host_name(sim, host));
    for (size_t metric = 0; metric < SIM_METRICS; metric++) {
      double value = sim_value(sim, host, metric);
      putchar(',');
      if (!isnan(value))
        printf("%.*f", decimals[metric], value);
    }
    putchar('\n');
  }
}

/* `first` is the episode's first step; `violation` is 0 if it had none. */
static void print_incident(FILE *file, const sim_fleet *sim,
                           const sim_truth *first, fst_time violation,
                           fst_time end) {
  fprintf(file, "%s,%s,%s,%s,%s,",
          first->episode == SIM_FAULT ? "fault" : "surge",
          fst_epoch_text(first->time).text,
          violation ? fst_epoch_text(violation).text : "",
          fst_epoch_text(end).text, sim_metric_name(first->metric));
  for (size_t i = 0; i < first->host_count; i++)
    fprintf(file, "%s%s", i ? " " : "",
            sim_host_name(sim, first->first_host + i));
  fputc('\n', file);
}

static void print_fleet(sim_fleet *sim, const request *wanted,
                        FILE *incidents) {
  fputs("time,host", stdout);
  for (size_t metric = 0; metric < SIM_METRICS; metric++)
    printf(",%s", sim_metric_name(metric));
  putchar('\n');
  if (incidents)
    fputs("kind,start,violation,end,metric,hosts\n", incidents);

  sim_truth first = {0};
  fst_time violation = 0;
  for (size_t i = 0; i < wanted->steps; i++) {
    const sim_truth *truth = sim_step(sim);
    print_step(sim, wanted->settings.hosts, truth->time);
    if (first.episode == SIM_CALM) {
      first = *truth;
      violation = 0;
    }
    if (truth->violated && !violation)
      violation = truth->time;
    bool over = truth->episode == SIM_CALM || i + 1 == wanted->steps;
    if (incidents && first.episode != SIM_CALM && over) {
      print_incident(incidents, sim, &first, violation, truth->time);
      first = *truth;
    }
  }
}

static int fail(const char *subject) {
  fprintf(stderr, "simulate: %s: %s\n", subject, strerror(errno));
  return 1;
}

static int print_mixed(const request *wanted) {
  mixed_fleet *fleet =
      mixed_new(&wanted->settings, wanted->steps, wanted->faults);
  if (!fleet)
    return fail("the fleet");
  fputs("time,host", stdout);
  for (size_t metric = 0; metric < MIXED_METRICS; metric++)
    printf(",%s", mixed_metric_name(metric));
  putchar('\n');
  for (size_t i = 0; i < wanted->steps; i++) {
    fst_word time = fst_epoch_text(mixed_step(fleet));
    for (size_t host = 0; host < wanted->settings.hosts; host++) {
      const double *values = mixed_values(fleet, host);
      if (isnan(*values))
        continue;
      printf("%s,%s", time.text, mixed_host_name(fleet, host));
      for (size_t metric = 0; metric < MIXED_METRICS; metric++)
        if (isnan(values[metric]))
          putchar(',');
        else if (values[metric] < 1000)
          printf(",%.4g", values[metric]);
        else
          printf(",%lld", llround(values[metric]));
      putchar('\n');
    }
  }
  mixed_free(fleet);
  return fflush(stdout) || ferror(stdout) ? fail("standard output") : 0;
}

int main(int argc, char **argv) {
  request wanted = {.settings = SIM_DEFAULTS, .faults = MIXED_FOUR_FAULTS};
  int status = parse(argc, argv, &wanted);
  if (status >= 0)
    return status;
  if (wanted.mixed)
    return print_mixed(&wanted);
  FILE *incidents = NULL;
  if (wanted.incidents && !(incidents = fopen(wanted.incidents, "w")))
    return fail(wanted.incidents);
  sim_fleet *sim = sim_new(&wanted.settings);
  status = sim ? 0 : fail("the fleet");
  if (sim)
    print_fleet(sim, &wanted, incidents);
  sim_free(sim);
  if (incidents && fclose(incidents))
    status = fail(wanted.incidents);
  return fflush(stdout) || ferror(stdout) ? fail("standard output") : status;
}
