/* Follows a fleet through its states, and rebuilds the model as time goes. */
#pragma once

#include "core/base/job.h"
#include "core/codec/codec.h"
#include "core/codec/json.h"
#include "core/config/config.h"
#include "core/states/feature_history.h"
#include "core/states/outliers.h"

/* For one model of a whole input. A daemon waits for more. */
enum { FST_LEAST_STATE_STEPS = 10 };

typedef struct {
  unsigned id; /* from 1 */
  const char *name;
  double share; /* of the time, in the long run; 0 to 1 */
  double next;  /* the chance of being the next step's state */
} fst_state_outlook;

/* The outcome of one of the states' steps. */
typedef struct {
  fst_time start;
  fst_time step;
  unsigned state;   /* 0: like no known state */
  const char *name; /* of that state */
  const fst_state_outlook *states;
  size_t state_count;
  /* One line, once, when a rebuild was a radical change; otherwise NULL. */
  const char *radical_change;
} fst_state_reading;

typedef struct {
  bool ready;
  char waiting[200]; /* if not: what is lacking, in plain words */
  fst_time trained;  /* the fleet's time at the last rebuild, or 0 */
  double accuracy;   /* the tree's, by cross-validation, or NaN */
} fst_states_health;

typedef struct fst_states fst_states;

fst_states *fst_states_new(const fst_fleet_config *fleet);
void fst_states_free(fst_states *states);

/* Takes a frame whose step divides the states' step. `violated` is 1 if an SLO
 * was missed in it, 0 if all were met, and NaN if unknown. Returns 1 with a
 * reading that is valid until the next call on `states`, 0 if no step ended or
 * there is no model yet, or -ENOMEM, after which `states` is still usable. */
int fst_states_step(fst_states *states, const fst_frame *frame,
                    const fst_role_list *roles, double violated,
                    fst_state_reading *reading);

/* The rebuild that is due, or NULL. */
fst_job *fst_states_take_job(fst_states *states);

/* Makes a rebuild due now, such as at the end of History. */
void fst_states_request_training(fst_states *states);

/* Under whole_input, no rebuild is due until it is requested. At the end of the
 * input, this closes the last step and gives them all. */
const fst_feature_history *fst_states_end_history(fst_states *states);

const fst_outliers *fst_states_outliers(const fst_states *states);

/* Makes the next frame give a reading, of the last whole step if it ends none.
 */
void fst_states_request_reading(fst_states *states);

/* Forgets the steps before `since`, and rebuilds. */
void fst_states_relearn(fst_states *states, fst_time since);

fst_states_health fst_states_get_health(const fst_states *states);

/* Adds members to the open object: "state", "name" and "since" for the present,
 * "odd_hosts", and the model as `fleetstate states --json` gives it. With
 * `timeline`, also each step's state and the 3-D points. */
void fst_states_describe(const fst_states *states, fst_json *json,
                         bool timeline);

/* Loading needs a new object, keeps what still applies under its
 * configuration, and may leave the rest of its section unread. A job that was
 * out is due again. */
void fst_states_codec(fst_states *states, fst_codec *codec);
