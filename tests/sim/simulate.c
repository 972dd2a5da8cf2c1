/* Prints the simulated fleet as CSV. */
#include "tests/sim/fleet_sim.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const char usage[] =
    "usage: simulate [--seed N] [--days N] [--hosts N] [--step DURATION]\n"
    "                [--end EPOCH] [--incidents FILE]\n"
    "Prints a simulated fleet as CSV: by default 21 days of 30 hosts at a 5m\n"
    "step, until now. Its SLO is a mean latency_ms of at most 200. FILE gets\n"
    "a row for each fault and each harmless surge.\n";

typedef struct {
  sim_settings settings;
  size_t steps;
  const char *incidents;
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
      {"help", no_argument, NULL, 'h'},
      {0}};
  sim_settings *settings = &wanted->settings;
  double seed = settings->seed, hosts = settings->hosts;
  double days = 21, end = time(NULL);
  int flag, index;
  while ((flag = getopt_long(argc, argv, "", flags, &index)) != -1) {
    if (flag == 'h' || flag == '?') {
      fputs(usage, flag == 'h' ? stdout : stderr);
      return flag == 'h' ? 0 : 2;
    }
    if (flag == 'i')
      wanted->incidents = optarg;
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
  if (optind < argc) {
    fputs(usage, stderr);
    return 2;
  }
  settings->seed = seed;
  settings->hosts = hosts;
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

int main(int argc, char **argv) {
  request wanted = {.settings = SIM_DEFAULTS};
  int status = parse(argc, argv, &wanted);
  if (status >= 0)
    return status;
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
