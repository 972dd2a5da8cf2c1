#include "cli/common/input_settings.h"

#include "core/base/array.h"
#include "core/base/text.h"

#include <math.h>
#include <string.h>

/* A file holds every host that ever was, so the daemon's defaults are low. */
enum { MOST_HOSTS = 1000000, MOST_METRICS = 100000, MOST_SERIES = 10000000 };

const cli_flag cli_slo_flags[] = {
    {"slo", "METRIC", "the metric to judge, or an SLO of --config", 0},
    {"bad", "PATTERN", "a ratio: the metrics that count bad events", 0},
    {"good", "PATTERN", "or those that count good ones", 0},
    {"total", "PATTERN", "and those that count all", 0},
    {"max", "X", "a value above this violates", 0},
    {"min", "X", "a value below this violates", 0},
    {"percentile", "P", "set the limit from the metric's own history", 0},
    {"horizon", "D", "how far to look ahead (default: 6 steps)", 0},
    {"scope", "S", "fleet, or host for a probability per host", 0},
    {"classifier", "C", "auto, nb, tan, aode, fbn, c45, svm or boost", 0},
    {"slo-host", "PATTERN", "who reports the metric; may repeat", 0},
    {"statistic", "S", "mean, min, max, sum, count or a percentile such as p95",
     0},
    {"missing", "M", "hold, or violation if silence is an outage", 0},
    {"hits", "N", "violating steps that make a failure", 0},
    {"target", "PERCENT", "the share of good steps, for an error budget", 0},
    {0}};

typedef struct {
  const char *flag, *option;
} flag_option;

static const flag_option fleet_options[] = {{"step", "Step"},
                                            {"host", "Host"},
                                            {"exclude", "Exclude"},
                                            {"seed", "Seed"},
                                            {"counters", "HistoryCounters"},
                                            {0}};

static const flag_option slo_options[] = {{"bad", "Bad"},
                                          {"good", "Good"},
                                          {"total", "Total"},
                                          {"max", "Max"},
                                          {"min", "Min"},
                                          {"percentile", "Percentile"},
                                          {"horizon", "Horizon"},
                                          {"scope", "Scope"},
                                          {"classifier", "Classifier"},
                                          {"slo-host", "Host"},
                                          {"statistic", "Statistic"},
                                          {"missing", "Missing"},
                                          {"hits", "Hits"},
                                          {"target", "Target"},
                                          {0}};

static int apply_flags(const cli_args *args, const flag_option *row,
                       fst_block block, void *settings, fst_error *error) {
  for (; row->flag; row++) {
    const char *value;
    for (size_t i = 0; (value = cli_value_at(args, row->flag, i)); i++) {
      int status = fst_config_set(block, settings, row->option, value, error);
      if (status < 0) {
        fst_error_prefix(error, "--%s", row->flag);
        return status == -ENOMEM ? status : CLI_USAGE;
      }
    }
  }
  return 0;
}

static fst_slo_config *find_slo(fst_fleet_config *fleet, const char *name) {
  for (size_t i = 0; name && i < fleet->slo_count; i++)
    if (strcmp(fleet->slos[i].name, name) == 0)
      return &fleet->slos[i];
  return NULL;
}

static int choose_fleet(cli_settings *settings, const cli_args *args,
                        const char *name, fst_error *error) {
  name = name ? name : cli_value(args, "fleet");
  fst_nearest nearest = {.wanted = name ? name : ""};
  for (size_t i = 0; i < settings->config->fleet_count; i++) {
    settings->fleet = &settings->config->fleets[i];
    if (name ? strcmp(settings->fleet->name, name) == 0
             : settings->config->fleet_count == 1 ||
                   find_slo(settings->fleet, cli_value(args, "slo")))
      return 0;
    fst_nearest_offer(&nearest, settings->fleet->name);
  }
  if (name)
    fst_error_set(error, "--fleet: the configuration has no \"%s\"", name);
  else
    fst_error_set(error, "there are several fleets: choose one with --fleet");
  fst_nearest_append(&nearest, error->message, sizeof error->message);
  return CLI_USAGE;
}

static bool is_ratio(const cli_args *args) {
  return cli_value(args, "bad") || cli_value(args, "good") ||
         cli_value(args, "total");
}

/* Puts the SLO that the flags name first. A command without cli_slo_flags takes
 * its --slo for a symptom, whose limit may be left at infinity. */
static int configure_slo(fst_fleet_config *fleet, const cli_args *args,
                         const char *name, fst_error *error) {
  int limits = !!cli_value(args, "max") + !!cli_value(args, "min") +
               !!cli_value(args, "percentile");
  bool symptom = !cli_takes(args, cli_slo_flags);
  if (!name && (symptom || fleet->slo_count != 1)) {
    for (const flag_option *row = slo_options; row->flag; row++)
      if (!symptom && cli_value(args, row->flag))
        return fst_fail(error, CLI_USAGE, "--%s needs --slo", row->flag);
    return 0;
  }
  fst_slo_config *slo = name ? find_slo(fleet, name) : fleet->slos;
  if (limits > 1 || (!slo && !limits && !symptom && !is_ratio(args)))
    return fst_fail(error, CLI_USAGE,
                    "--slo needs exactly one of --max, --min and --percentile");
  if (!slo) {
    if (!(slo = fst_config_add_slo(fleet, name)))
      return fst_fail_memory(error);
    int status = is_ratio(args) ? 0
                                : fst_config_set(FST_BLOCK_SLO, slo, "Metric",
                                                 name, error);
    if (status < 0)
      return status;
    slo->max = symptom ? INFINITY : NAN;
  }
  if (limits)
    slo->max = slo->min = slo->percentile = NAN;
  fst_slo_config chosen = *slo;
  *slo = fleet->slos[0];
  fleet->slos[0] = chosen;
  int status =
      apply_flags(args, slo_options, FST_BLOCK_SLO, fleet->slos, error);
  return status == 0 && fst_slo_config_check(fleet->slos, error) < 0 ? CLI_USAGE
                                                                     : status;
}

int cli_settings_read(cli_settings *settings, const cli_args *args,
                      const cli_input_choice *choice, fst_error *error) {
  if (!(settings->config = fst_config_new()))
    return fst_fail_memory(error);
  const char *file =
      choice->config ? choice->config : cli_value(args, "config");
  int status = file ? fst_config_read(settings->config, file, error) : 0;
  if (status < 0 ||
      (status = choose_fleet(settings, args, choice->fleet, error)) < 0)
    return status;
  fst_fleet_config *fleet = settings->fleet;
  fleet->max_hosts = FST_MAX(fleet->max_hosts, MOST_HOSTS);
  fleet->max_metrics = FST_MAX(fleet->max_metrics, MOST_METRICS);
  fleet->max_series = FST_MAX(fleet->max_series, MOST_SERIES);
  if (cli_value(args, "host")) {
    fst_patterns_release(&fleet->hosts);
    fleet->hosts = (fst_patterns){0};
  }
  status = apply_flags(args, fleet_options, FST_BLOCK_FLEET, fleet, error);
  const char *slo = cli_value(args, "slo");
  if (!slo && is_ratio(args))
    slo = "ratio";
  if (status == 0)
    status = configure_slo(fleet, args, slo, error);
  /* SLOs that the command does not ask about must not change what is read. */
  settings->slo_count = fleet->slo_count;
  if (status == 0 && !choice->all_slos &&
      (slo || !cli_takes(args, cli_slo_flags)))
    fleet->slo_count = slo != NULL;
  return status;
}

void cli_settings_release(cli_settings *settings) {
  if (settings->slo_count)
    settings->fleet->slo_count = settings->slo_count;
  fst_config_free(settings->config);
}
