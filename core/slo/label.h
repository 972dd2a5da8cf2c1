/* Judges a step of an SLO, for the fleet or for one host, and keeps its error
 * budget. */
#pragma once

#include "core/slo/error_budget.h"
#include "core/slo/measure.h"

typedef enum { FST_UNJUDGED, FST_MET, FST_VIOLATED } fst_verdict;

/* What alerts and people need to know besides the verdict. All zero is an
 * ordinary sample. The texts are the labeller's, and last until its next step.
 */
typedef struct {
  fst_presence presence;
  bool maintenance;
  bool by_burn;   /* the verdict is that of the burn rates */
  bool slow_burn; /* and the slower ones call for a warning */
  /* The time without any frame before this one, if that violates the SLO. */
  fst_time outage;
  size_t hosts;      /* that have a value */
  double bad, total; /* of a ratio, in its metrics' own unit */
  fst_time burn_window;
  double burn_window_rate;
  fst_time budget_lasts; /* see fst_burn */
  const char *problem;   /* why there is no value, if that is known; or NULL */
  /* Hosts that stopped reporting while they were past the limit, or that a
   * quorum lacks, such as "web1, web2"; or NULL. `dead`: one of them is lost,
   * so nothing has recovered. */
  const char *vanished;
  bool vanished_dead;
} fst_label_notes;

/* What is not known is NaN. */
typedef struct {
  double value;
  /* What is past the limit in a violation, and so is to be forecast: the value,
   * or under burn rates the share of bad events in the deciding windows. */
  double level;
  fst_verdict verdict; /* also during maintenance */
  int metric;          /* the frame's, if the value is from only one; or -1 */
  double budget_left, burn_rate;
  fst_label_notes notes;
} fst_label;

/* What is kept for the fleet, or for one host. Start it at zero. */
typedef struct {
  bool has_reported;
  bool fast_burn, slow_burn; /* those alerts are on */
  uint32_t age;              /* steps since the last sample */
  uint32_t spacings[2];      /* steps between the last three */
  fst_error_budget budget;
} fst_label_state;

void fst_label_state_release(fst_label_state *state);
void fst_label_state_codec(fst_label_state *state,
                           const fst_stored_clock *clock, fst_codec *codec);

typedef struct fst_labeller fst_labeller;

fst_labeller *fst_labeller_new(const fst_fleet_config *fleet,
                               const fst_slo_config *config);
void fst_labeller_free(fst_labeller *labeller);

/* For the SLO's Role. The list must be that of each frame that follows. */
void fst_labeller_use_roles(fst_labeller *labeller, const fst_role_list *roles);

/* Starts a step. The next two functions are about this frame. */
int fst_labeller_begin(fst_labeller *labeller, const fst_frame *frame,
                       bool maintenance);

bool fst_labeller_covers(const fst_labeller *labeller, size_t host);

/* Call it once a step for each subject: `host` is an index into the frame's, or
 * -1 for the fleet. `limit` may be NaN. The label is valid also after -ENOMEM.
 */
int fst_labeller_label(fst_labeller *labeller, fst_label_state *state, int host,
                       double limit, fst_label *label);

/* Version 1 had no such part. */
void fst_labeller_codec(fst_labeller *labeller, fst_codec *codec);

/* Max, Min, or the share of bad events of a fast burn. NaN for a Percentile. */
double fst_fixed_limit(const fst_slo_config *config);

/* A ratio with a Target and no limit. Its value is the share of bad events. */
bool fst_alerts_by_burn(const fst_slo_config *config);

/* Whether a subject that has reported violates the SLO by falling silent. */
bool fst_silence_violates(const fst_slo_config *config);

bool fst_frame_has_lost(const fst_frame *frame, const char *host);
