/* Frames from a formula, through the roles and the findings. */
#pragma once

#include "tests/unit/rig.h"

#include "core/base/array.h"
#include "core/base/random.h"
#include "core/findings/findings.h"

#include <stdio.h>

#define STEP (5 * FST_MINUTE)
#define MONDAY (1704067200 * FST_SECOND)

enum { MOST_HOSTS = 16, MOST_METRICS = 8 };

typedef struct rig rig;

/* NaN: no value. `day` counts from the start, with a fraction. */
typedef double formula(size_t host, size_t metric, double day);

struct rig {
  const char *settings;
  const char *hosts[MOST_HOSTS];     /* sorted */
  const char *metrics[MOST_METRICS]; /* sorted */
  formula *value;
  double noise; /* as a share of each value */
  const fst_absence *absences;
  size_t absence_count;
  bool maintenance;
  void (*after_step)(rig *fleet);

  fst_config *config;
  fst_roles *roles;
  fst_findings *findings;
  fst_random random;
  fst_time now;
  uint64_t layout;
  size_t opened, closed;
};

static inline void start(rig *fleet) {
  fleet->config = config_of(fleet->settings ? fleet->settings : "", STEP);
  fleet->roles = fst_roles_new(fleet->config->fleets);
  fleet->findings = fst_findings_new(fleet->config->fleets);
  require(fleet->roles && fleet->findings);
  fleet->now = fleet->now ? fleet->now : MONDAY;
  fleet->layout++;
}

static inline void stop(rig *fleet) {
  fst_findings_free(fleet->findings);
  fst_roles_free(fleet->roles);
  fst_config_free(fleet->config);
}

static inline void step(rig *fleet) {
  fst_metric metrics[MOST_METRICS] = {0};
  fst_host hosts[MOST_HOSTS];
  fst_cell cells[MOST_HOSTS][MOST_METRICS];
  fst_frame frame = {.start = fleet->now,
                     .step = STEP,
                     .metrics = metrics,
                     .hosts = hosts,
                     .absences = fleet->absences,
                     .absence_count = fleet->absence_count,
                     .layout = fleet->layout};
  for (size_t i = 0; i < MOST_METRICS && fleet->metrics[i]; i++)
    metrics[frame.metric_count++].name = fleet->metrics[i];
  for (size_t i = 0; i < MOST_HOSTS && fleet->hosts[i]; i++) {
    hosts[frame.host_count++] = (fst_host){fleet->hosts[i], true, cells[i], 0};
    for (size_t j = 0; j < frame.metric_count; j++) {
      double value =
          fleet->value(i, j, (double)(fleet->now - MONDAY) / FST_DAY) *
          (1 + fleet->noise * fst_random_normal(&fleet->random));
      if (isnan(value))
        continue;
      cells[i][hosts[i].cell_count++] = (fst_cell){j, 0, value};
      metrics[j].mean += (value - metrics[j].mean) / (double)++metrics[j].hosts;
    }
    frame.reporting += hosts[i].cell_count > 0;
  }
  require(fst_roles_step(fleet->roles, &frame) == 0);
  require(fst_findings_step(fleet->findings, &frame,
                            fst_roles_list(fleet->roles),
                            fleet->maintenance) == 0);
  fleet->now += STEP;
  fst_finding_list changes = fst_findings_changes(fleet->findings);
  for (size_t i = 0; i < changes.count; i++)
    ++*(changes.items[i]->to ? &fleet->closed : &fleet->opened);
  if (fleet->after_step)
    fleet->after_step(fleet);
}

static inline void run_until(rig *fleet, double day) {
  if (!fleet->layout)
    start(fleet);
  while ((double)(fleet->now - MONDAY) < day * FST_DAY)
    step(fleet);
}

static inline void code_rig(rig *fleet, fst_codec *codec) {
  codec->version = 2;
  fst_roles_codec(fleet->roles, codec);
  fst_findings_models_codec(fleet->findings, codec);
  fst_findings_codec(fleet->findings, codec);
}

/* The caller frees its output. */
static inline fst_codec saved(rig *fleet) {
  fst_codec saver = fst_codec_saver();
  code_rig(fleet, &saver);
  require(!saver.status);
  return saver;
}

/* With the settings as they are now. */
static inline void restart(rig *fleet) {
  fst_codec saver = saved(fleet);
  stop(fleet);
  start(fleet);
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  code_rig(fleet, &loader);
  require(!loader.status && loader.position == saver.position);
  free(saver.output);
}
