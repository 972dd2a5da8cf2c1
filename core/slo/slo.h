/* One objective: judges each step, and predicts the next ones. */
#pragma once

#include "core/base/job.h"
#include "core/codec/codec.h"
#include "core/codec/json.h"
#include "core/config/config.h"
#include "core/forecast/forecaster.h"
#include "core/frame/frame.h"
#include "core/slo/example.h"
#include "core/slo/label.h"
#include "core/slo/signals.h"

/* What a probability rests on. */
typedef enum {
  FST_BASIS_NONE,       /* there is no probability */
  FST_BASIS_GUESS,      /* a forecast that has hardly been checked yet */
  FST_BASIS_FORECAST,   /* the metric's forecast, and its past errors */
  FST_BASIS_TREND,      /* a steady approach to the limit */
  FST_BASIS_VIOLATIONS, /* the forecast, and classifiers of past violations */
} fst_basis;

/* For programs: "guess", "forecast", "trend" or "violations"; NULL for none. */
const char *fst_basis_name(fst_basis basis);

/* For people: words that can follow "rests on". */
const char *fst_basis_text(fst_basis basis);

/* One step of the fleet, or of one host. What is not known is NaN. */
typedef struct {
  const char *host; /* NULL under Scope "fleet" */
  double value;
  double limit;
  fst_verdict verdict; /* also during maintenance */
  fst_basis basis;
  double probability; /* 0 to 1 */
  double budget_left; /* percent of the error budget; below 0 if overspent */
  double burn_rate;   /* 1 spends the budget in exactly its period */
  double headroom;    /* from the value to the limit; below 0 in a violation */
  /* Seconds until the limit is expected to be passed, which may be beyond the
   * horizon. 0 in a violation; NaN if the metric is not heading there. */
  fst_estimate eta;
  double rise;        /* the steady change a second; below 0 toward a Min */
  fst_estimate worst; /* the metric's worst value within the horizon */
  /* The disk or other instance of a folded metric that `eta` and `rise` are
   * about; NULL or "" if there is none. */
  const char *instance;
  fst_label_notes notes;
} fst_outlook;

typedef struct {
  /* Under Scope "host", one for each host of the frame that the SLO covers,
   * silent ones too, in the frame's order. Otherwise exactly one. */
  const fst_outlook *items;
  size_t count;
} fst_outlooks;

typedef struct {
  bool ready;        /* probabilities are being given */
  char waiting[200]; /* if not: what is lacking, in plain words */
  fst_time
      trained; /* the fleet's time at the last training of classifiers, or 0 */
  size_t examples; /* that it has to learn from */
  double brier;    /* of recent probabilities, or NaN */
  /* For trials, under whole_input and until the next step: a list of the
   * examples whose outcome this step settled, and the signals in their slots.
   */
  const fst_example *settled;
  const fst_signals *signals;
} fst_slo_health;

typedef struct fst_slo fst_slo;

fst_slo *fst_slo_new(const fst_fleet_config *fleet,
                     const fst_slo_config *config);
void fst_slo_free(fst_slo *slo);

/* For the SLO's Role. The list must be that of each frame that follows. */
void fst_slo_use_roles(fst_slo *slo, const fst_role_list *roles);

/* For the signals that the fleet's SLOs share. Call it before all else. */
void fst_slo_use_inputs(fst_slo *slo, fst_inputs *inputs);

/* Takes [from, to) out of the error budget and of the classifiers' examples, or
 * puts it back: for one host, or for all of them if `host` is NULL. */
int fst_slo_excuse(fst_slo *slo, const char *host, fst_time from, fst_time to,
                   bool excused);

/* Learns the outcomes that this frame settles, and predicts. A step under
 * maintenance gives no label and spends no budget. The outlooks are valid as
 * long as the frame. After -ENOMEM the SLO is still usable. */
int fst_slo_step(fst_slo *slo, const fst_frame *frame, bool maintenance,
                 fst_outlooks *outlooks);

/* The training that is due, or NULL. */
fst_job *fst_slo_take_job(fst_slo *slo);

/* Makes a training due now, such as at the end of History. */
void fst_slo_request_training(fst_slo *slo);

/* Forgets what was learned before `since`, and trains anew. */
void fst_slo_relearn(fst_slo *slo, fst_time since);

fst_slo_health fst_slo_get_health(const fst_slo *slo);

/* Adds members to the open object: examples, inputs, candidates. */
void fst_slo_describe(const fst_slo *slo, fst_json *json);

/* Loading needs a new SLO, keeps what still applies under its configuration,
 * and may leave the rest of its section unread. A job that was out is due
 * again. */
void fst_slo_codec(fst_slo *slo, fst_codec *codec);
