/* One SLO for each value of a template's group, as services come and go. */
#include "core/engine/parts.h"

#include "core/base/array.h"

#include <string.h>

/* A service that is down keeps its model, budget and alerts for so long. */
#define LONGEST_ABSENCE FST_DAY

static fst_objective *find_instance(const fst_fleet *fleet,
                                    const fst_slo_config *template,
                                    const char *group) {
  for (size_t i = 0; i < fleet->objective_count; i++) {
    const fst_slo_config *config = fleet->objectives[i]->config;
    if (config->template == template && strcmp(config->group, group) == 0)
      return fleet->objectives[i];
  }
  return NULL;
}

static bool is_full(const fst_fleet *fleet) {
  size_t count = 0;
  for (size_t i = 0; i < fleet->objective_count; i++)
    count += fleet->objectives[i]->instance != NULL;
  return count >= fleet->config->max_slos;
}

/* A name that is taken, or a value that breaks a regex, makes no SLO. */
static int find_or_make(fst_fleet *fleet, const fst_slo_config *template,
                        const char *group, fst_objective **found) {
  *found = find_instance(fleet, template, group);
  if (*found || is_full(fleet))
    return 0;
  int status = fst_objective_add(fleet, template, group, found);
  if (status == 0)
    (*found)->warmed =
        fleet->warmed_templates == fst_templates_digest(fleet->config);
  return status == -ENOMEM ? status : 0;
}

int fst_templates_instance(fst_fleet *fleet, const char *template,
                           const char *group, fst_objective **found) {
  *found = NULL;
  for (size_t i = 0; i < fleet->config->slo_count; i++) {
    const fst_slo_config *config = &fleet->config->slos[i];
    if (fst_slo_config_is_template(config) && !strcmp(config->name, template))
      return find_or_make(fleet, config, group, found);
  }
  return 0;
}

uint32_t fst_templates_digest(const fst_fleet_config *config) {
  uint32_t digest = 0;
  for (size_t i = 0; i < config->slo_count; i++) {
    const fst_slo_config *slo = &config->slos[i];
    if (fst_slo_config_is_template(slo))
      digest += fst_hash(slo->name, strlen(slo->name)) ^
                fst_slo_config_digest(slo, config->step);
  }
  return digest;
}

static int search(fst_fleet *fleet, const fst_slo_config *template,
                  const fst_frame *frame) {
  char refused[FST_LONGEST_BLOCK_NAME + 1] = "";
  for (size_t i = 0; i < frame->metric_count; i++) {
    char group[FST_LONGEST_BLOCK_NAME + 1];
    fst_objective *objective;
    if (!fst_slo_config_capture(template, frame->metrics[i].name, group))
      continue;
    if (find_or_make(fleet, template, group, &objective) < 0)
      return -ENOMEM;
    if (objective)
      objective->matched = fleet->now;
    else if (strcmp(group, refused) != 0)
      fleet->refused_instances++;
    if (!objective)
      memcpy(refused, group, sizeof refused);
  }
  return 0;
}

static int end_instance(fst_delivery *to, size_t index) {
  fst_fleet *fleet = to->fleet;
  fst_objective *objective = fleet->objectives[index];
  fst_circumstances around = {
      .state = fleet->state, .deliver = fst_deliver, .context = to};
  int status = fst_alerts_close(objective->alerts, to->time, &around);
  fst_log(&fleet->logger, FST_LOG_INFO,
          "SLO %s has ended: its metrics are gone", objective->config->name);
  fst_objective_remove(fleet, index);
  fleet->template_layout = 0;
  return status < 0 ? status : fst_close_orphans(to, false);
}

/* When room is short, those that are absent make way at once. */
static int end_absent(fst_delivery *to) {
  fst_fleet *fleet = to->fleet;
  fst_time patience = fleet->refused_instances
                          ? 0
                          : FST_MAX(LONGEST_ABSENCE, fleet->config->forget);
  int status = 0;
  for (size_t i = fleet->objective_count; i-- > 0 && status >= 0;) {
    fst_objective *objective = fleet->objectives[i];
    objective->matched = FST_MIN(objective->matched, fleet->now);
    if (objective->instance && objective != fleet->training &&
        fleet->now - objective->matched > (objective->retired ? 0 : patience))
      status = end_instance(to, i);
  }
  return status;
}

static int search_all(fst_fleet *fleet, const fst_frame *frame) {
  bool was_refusing = fleet->refused_instances;
  fleet->refused_instances = 0;
  for (size_t i = 0; i < fleet->config->slo_count; i++)
    if (fst_slo_config_is_template(&fleet->config->slos[i]) &&
        search(fleet, &fleet->config->slos[i], frame) < 0)
      return -ENOMEM;
  fleet->template_layout = frame->layout;
  if (fleet->refused_instances && !was_refusing)
    fst_log(&fleet->logger, FST_LOG_WARNING,
            "fleet %s: %zu values of a template's group get no SLO: MaxSLOs is "
            "%zu, or the name is another SLO's",
            fleet->config->name, fleet->refused_instances,
            fleet->config->max_slos);
  return 0;
}

int fst_templates_follow(fst_delivery *to, const fst_frame *frame) {
  fst_fleet *fleet = to->fleet;
  bool same = frame->layout == fleet->template_layout;
  /* Time in which nothing was watched is no absence. */
  fst_time last =
      fleet->template_search ? fleet->template_search : fleet->saved;
  fst_time gap = last ? FST_MAX(frame->start - last, 0) : 0;
  for (size_t i = 0; i < fleet->objective_count; i++) {
    fst_objective *objective = fleet->objectives[i];
    bool present = same ? objective->matched == fleet->template_search
                        : !objective->matched;
    objective->matched = present ? fleet->now : objective->matched + gap;
  }
  int status = same ? 0 : search_all(fleet, frame);
  fleet->template_search = fleet->now;
  return status < 0 ? status : end_absent(to);
}

void fst_fleet_retire_slo(fst_fleet *fleet, const char *name) {
  fst_objective *objective = fst_objective_find(fleet, name);
  if (objective)
    objective->retired = true;
}
