/* The inside of a fleet, for the files of this folder. */
#pragma once

#include "core/alert/alerts.h"
#include "core/alert/outages.h"
#include "core/alert/record.h"
#include "core/engine/fleet.h"
#include "core/engine/host_samples.h"
#include "core/engine/review.h"

/* One SLO, with all that belongs to it. */
typedef struct {
  const fst_slo_config *config;
  fst_slo_config *instance; /* the same if a template made it, or else NULL */
  fst_slo *slo;
  fst_alerts *alerts;
  fst_review *review;
  size_t trouble_streak;
  double training_seconds;
  double last_total; /* of a ratio, at the start */
  unsigned total_rises;
  fst_time matched; /* an instance: when its group was last in a frame */
  bool retired; /* an instance that may end as soon as its metrics are gone */
  bool warmed;  /* History has been read for it */
} fst_objective;

/* The stored form of an SLO that the settings no longer have. */
typedef struct {
  uint8_t *bytes;
  size_t size;
  fst_time since;
} fst_former_slo;

/* A warm start runs these apart, on rows of different lengths. */
enum {
  FST_STAGE_SLOS = 1,
  FST_STAGE_STATES = 2,
  FST_STAGE_FINDINGS = 4,
  FST_ALL_STAGES = 7
};

enum { FST_HISTORY_NOTE_SIZE = 600 };

struct fst_fleet {
  const fst_fleet_config *config;
  fst_logger logger;
  unsigned stages;
  bool deferred;

  fst_roles *roles;
  fst_host_samples *samples;
  fst_baseline *baseline; /* NULL without SLOs */
  fst_inputs inputs;      /* of the SLOs' predictions */
  fst_findings *findings;
  fst_tracker *tracker; /* of incidents */

  /* The configuration's, in its order, and then the templates' as they came. */
  fst_objective **objectives;
  size_t objective_count, objective_capacity;
  fst_slo_results *slo_results;
  size_t result_capacity;
  size_t next_trained;           /* the SLOs and the states take turns */
  const fst_objective *training; /* whose job may be out */
  uint64_t template_layout;      /* of the frame that was searched for groups */
  fst_time template_search;      /* when that was */
  size_t refused_instances;      /* past MaxSLOs, in that frame */
  fst_former_slo *former;
  size_t former_count, former_capacity;

  fst_states *states; /* NULL if they are not enabled */
  double rebuild_seconds;
  int state;              /* or -1 */
  bool in_unknown_state;  /* as of the last notice */
  fst_time radical_model; /* when the model was built that was noticed, or 0 */
  bool told_unknown, told_radical; /* receivers know of that alert */

  fst_time relearned_since; /* History is of no use before it */
  /* What History has been read for. */
  uint32_t warmed_templates; /* their digest */
  bool states_warmed, findings_warmed;

  fst_outages *outages;
  fst_silences silences;
  fst_records notices; /* the latest */
  fst_records open; /* the last that was sent of each alert that still holds */
  char history_note[FST_HISTORY_NOTE_SIZE];

  fst_time saved; /* the fleet's time in what was loaded, or 0 */

  /* Of the last frame. */
  fst_time now;
  size_t reporting, silent, metric_count;
  fst_names *metrics; /* or NULL */
  uint64_t layout;
  bool maintenance;
};

/* notices.c */

/* Where a fleet's notices go: its own lists, and the sink. */
typedef struct {
  fst_fleet *fleet;
  const fst_sink *sink;
  fst_time time;
} fst_delivery;

int fst_deliver(void *delivery, const fst_notice *given);

/* Keeps the list of open alerts up to date. */
void fst_note_sent(fst_fleet *fleet, const fst_notice *notice);

/* Delivers all that a step has to tell. */
int fst_announce(fst_delivery *to, const fst_results *results);

/* Ends the alerts about states, for a fleet that learns none any more. */
int fst_close_state_alerts(fst_delivery *to);

/* Ends the open alerts of SLOs that the fleet no longer has; or `all`. */
int fst_close_orphans(fst_delivery *to, bool all);

/* objective.c */

/* Adds an SLO of the configuration, or with `group` one of a template. */
int fst_objective_add(fst_fleet *fleet, const fst_slo_config *config,
                      const char *group, fst_objective **added);
void fst_objective_remove(fst_fleet *fleet, size_t index);

/* NULL if there is none. */
fst_objective *fst_objective_find(const fst_fleet *fleet, const char *name);

/* Gives it a new model and review. */
int fst_objective_renew(fst_fleet *fleet, fst_objective *objective);

int fst_objective_step(fst_fleet *fleet, fst_objective *objective,
                       const fst_frame *frame, fst_slo_results *results);

/* templates.c */

/* Makes an SLO for each new value of a group, and ends those long gone. */
int fst_templates_follow(fst_delivery *to, const fst_frame *frame);

/* Finds or makes the SLO. `*found` is NULL if no template has that name, or
 * there is no room. */
int fst_templates_instance(fst_fleet *fleet, const char *template,
                           const char *group, fst_objective **found);

/* Changes with the templates' names and with what they judge; 0 without any. */
uint32_t fst_templates_digest(const fst_fleet_config *config);

/* fleet_codec.c and format1.c */

/* What History can teach an SLO. Loading needs a renewed one. */
void fst_objective_models_codec(fst_objective *objective, fst_codec *codec);

void fst_state_alerts_codec(fst_fleet *fleet, fst_codec *codec);

/* Loads the alerts of an SLO that is gone, and ends them. */
void fst_close_former_slo(fst_delivery *to, const char *name, fst_codec *codec);

void fst_format1_load_models(fst_fleet *fleet, fst_codec *codec);
void fst_format1_load_alerts(fst_delivery *to, fst_codec *codec);

/* fleet.c */

/* Does every training that is due, here and now. */
int fst_fleet_train(fst_fleet *fleet, const fst_cancel *cancel);
