/* The settings. options.c says what each one means to users.
 *
 * A configuration is built, resolved once, and constant from then on. It
 * outlives every object that is given a part of it. */
#pragma once

#include "core/base/duration.h"
#include "core/base/pattern.h"
#include "core/config/addresses.h"
#include "core/config/options.h"
#include "core/config/tuning.h"
#include "core/config/windows.h"

typedef enum { FST_SUM, FST_MEAN, FST_LEAST, FST_MOST } fst_fold_by;

typedef struct {
  char *name;
  fst_patterns match;
  fst_fold_by by;
} fst_fold_config;

typedef struct {
  bool is_mean, is_sum, is_count; /* at most one */
  double quantile; /* otherwise: 0 is the minimum and 1 the maximum */
} fst_statistic;

typedef enum { FST_SCOPE_FLEET, FST_SCOPE_HOST } fst_scope;
typedef enum { FST_MISSING_HOLD, FST_MISSING_VIOLATION } fst_missing;
typedef enum {
  FST_NOTIFY_WARNINGS,
  FST_NOTIFY_VIOLATIONS,
  FST_NOTIFY_NONE
} fst_notify;
typedef enum {
  FST_CLASSIFIER_AUTO,
  FST_CLASSIFIER_NB,
  FST_CLASSIFIER_TAN,
  FST_CLASSIFIER_AODE,
  FST_CLASSIFIER_FBN,
  FST_CLASSIFIER_C45,
  FST_CLASSIFIER_SVM,
  FST_CLASSIFIER_BOOST
} fst_classifier_choice;

typedef struct fst_slo_config {
  char *name;
  char *metric;                  /* as it was written; NULL for a ratio */
  fst_patterns metrics;          /* the same as a pattern; set when resolved */
  fst_patterns bad, good, total; /* a ratio has Total and one of the others */
  const struct fst_slo_config *template; /* that it was made from, or NULL */
  char *group;        /* made from a template: the value of its $1; or NULL */
  fst_patterns hosts; /* empty: the fleet's members */
  fst_patterns roles; /* empty: any */
  fst_patterns exclude;
  fst_statistic statistic;
  double max, min, percentile; /* one is a number; none for burn rates */
  fst_time horizon;            /* a multiple of the fleet's step, or 0 */
  fst_scope scope;
  fst_missing missing;
  fst_notify notify;
  fst_classifier_choice classifier;
  size_t hits;
  double target; /* percent, or NaN */
  fst_time budget_period;
} fst_slo_config;

typedef struct {
  size_t state;
  char *name;
} fst_state_name;

typedef struct {
  fst_state_name *items;
  size_t count;
  size_t capacity;
} fst_state_names;

typedef enum {
  FST_STRESS_SAMMON,
  FST_STRESS_S,
  FST_STRESS_QUADRATIC
} fst_stress_choice;

typedef struct {
  bool enable;
  fst_time step; /* a multiple of the fleet's */
  fst_time window;
  fst_time rebuild; /* -1: by how fast the fleet changes */
  size_t most_rows; /* no option: steps are joined to stay below it; 0: never */
  bool notify;
  fst_stress_choice stress;
  fst_state_names names;
} fst_states_config;

typedef enum {
  FST_COUNTERS_AUTO,
  FST_COUNTERS_RAW,
  FST_COUNTERS_RATES
} fst_counters;

typedef struct {
  bool enable;
  unsigned
      notify; /* a bit for each of filling, growing, odd, unusual, silent */
  fst_time horizon;
  fst_lines capacities;
} fst_findings_config;

typedef struct {
  char *url; /* may hold a password */
  char *host_label;
  fst_lines queries; /* none: the built-in set */
  fst_lines headers;
  char *user, *password_file, *token_file;
  char *ca_file, *certificate_file, *key_file;
  bool verify;
  fst_time timeout;
  bool backfill; /* the warm start reads it, unless the fleet has History */
} fst_prometheus_config;

typedef struct fst_config fst_config;

typedef struct {
  char *name;
  fst_patterns hosts;
  fst_time step;
  fst_time lateness; /* -1: two of the hosts' usual intervals */
  fst_time forget;
  char *history;
  fst_counters history_counters;
  fst_patterns exclude;
  fst_patterns publish;
  fst_patterns merge;
  fst_addresses ganglia;
  fst_patterns clusters;
  fst_time ganglia_interval;
  fst_windows maintenance;
  fst_prometheus_config *prometheus;
  size_t prometheus_count;
  fst_lines roles, calls;
  size_t max_hosts, max_metrics, max_series, max_slos;
  size_t seed;
  fst_fold_config *folds;
  size_t fold_count;
  fst_slo_config *slos;
  size_t slo_count;
  fst_findings_config findings;
  fst_states_config states;
  fst_tuning tuning;
  bool whole_input; /* no option: keep all steps of an input, not the latest */
  const fst_config *whole; /* with the other fleets; set when resolved */
} fst_fleet_config;

/* How the fleets were written. */
typedef enum {
  FST_FLEET_DEFAULT,
  FST_FLEET_UNNAMED,
  FST_FLEET_BLOCKS
} fst_fleet_layout;

struct fst_config {
  char *data_dir;
  bool synchronous;
  fst_time save_interval;
  size_t max_queue;                  /* values that wait for the engine */
  char *notify_command, *events_url; /* the gmond module's */
  fst_lines alertmanagers;           /* each word is an address */
  char *page_url;                    /* of `fleetstate serve`, or NULL */
  fst_time journal_age;
  size_t journal_megabytes;
  fst_fleet_config *fleets;
  size_t fleet_count;
  fst_fleet_layout layout;
  fst_time interval; /* the Interval line of a file, or -1 */
};

/* The defaults: one fleet, "all". */
fst_config *fst_config_new(void);
void fst_config_free(fst_config *config);

/* Applies the <Plugin fleetstate> blocks of a file in collectd's syntax, or
 * the whole file if it holds only our options. Errors name the line. */
int fst_config_read(fst_config *config, const char *path, fst_error *error);

/* The same for text in memory. */
int fst_config_parse(fst_config *config, const char *text, fst_error *error);

/* These add a block with default settings, or give NULL if memory runs out.
 * Earlier blocks of the kind may move. The first fleet replaces "all". */
fst_fleet_config *fst_config_add_fleet(fst_config *config, const char *name);
fst_slo_config *fst_config_add_slo(fst_fleet_config *fleet, const char *name);
fst_fold_config *fst_config_add_fold(fst_fleet_config *fleet, const char *name);
fst_prometheus_config *fst_config_add_prometheus(fst_fleet_config *fleet,
                                                 const char *url);

fst_fleet_config *fst_config_find_fleet(const fst_config *config,
                                        const char *name);

/* Whether the values below the limit are the violations. */
bool fst_slo_config_is_minimum(const fst_slo_config *slo);

static inline bool fst_slo_config_is_ratio(const fst_slo_config *slo) {
  return slo->total.count;
}

/* Changes when it comes to judge another quantity, but not with the limit. */
uint32_t fst_slo_config_digest(const fst_slo_config *slo, fst_time step);

/* Whether it stands for one SLO for each value of a group. */
bool fst_slo_config_is_template(const fst_slo_config *slo);

/* Whether it has that name, or is a template that could give it. */
bool fst_slo_config_may_name(const fst_slo_config *slo, const char *name);

enum { FST_LONGEST_BLOCK_NAME = 100 }; /* of a fleet or an SLO, in bytes */

/* Whether a template's pattern matches the metric. Gives the group's value. */
bool fst_slo_config_capture(const fst_slo_config *template, const char *metric,
                            char group[FST_LONGEST_BLOCK_NAME + 1]);

/* The template's SLO for one value of its group. */
int fst_slo_config_instantiate(const fst_slo_config *template,
                               const char *group, fst_slo_config **made,
                               fst_error *error);
void fst_slo_config_free_instance(fst_slo_config *made);

/* Whether `patterns`, which are the SLO's metrics, bad, good or total, take a
 * metric. In an SLO from a template, a group must match the SLO's value. */
bool fst_slo_config_selects(const fst_slo_config *slo,
                            const fst_patterns *patterns, const char *metric);

/* Whether any of the four does: the metric is then no input and no cause. */
bool fst_slo_config_judges(const fst_slo_config *slo, const char *metric);

/* How often gmetad polls unless it is told otherwise. */
#define FST_GMETAD_INTERVAL (15 * FST_SECOND)

/* The time between two polls of Ganglia; -1 while the fleet has no step. */
fst_time fst_fleet_config_poll_interval(const fst_fleet_config *fleet);

/* Checks that an SLO has a metric or a ratio, and one limit. */
int fst_slo_config_check(const fst_slo_config *slo, fst_error *error);

/* Sets one option of `settings`, the struct of a block of that kind. */
int fst_config_set(fst_block block, void *settings, const char *option,
                   const char *value, fst_error *error);

/* Fills in the defaults that depend on other settings, and checks those that
 * must agree. `interval` becomes the step of fleets that have none. */
int fst_config_resolve(fst_config *config, fst_time interval, fst_error *error);

/* Whether there is a History, or a Prometheus that stands in for one. */
bool fst_fleet_config_has_history(const fst_fleet_config *fleet);
