/* Everything that is learned about one fleet: frames in, results out. It has
 * no thread and no clock, so a replay and a daemon get the same answers. */
#pragma once

#include "core/base/log.h"
#include "core/engine/incidents.h"
#include "core/engine/silences.h"

typedef struct fst_fleet fst_fleet;

fst_fleet *fst_fleet_new(const fst_fleet_config *config, fst_logger logger);
void fst_fleet_free(fst_fleet *fleet);

/* Takes a frame through every stage, and gives the outcome to `sink`. Training
 * that falls due is done before this returns, unless it was deferred. After
 * -ENOMEM the fleet is still usable. */
int fst_fleet_step(fst_fleet *fleet, const fst_frame *frame,
                   const fst_sink *sink);

/* For a daemon whose next step should have closed `overdue` ago. Call it again
 * and again until one does. Returns 1 if that is a stall, or 0, or an error. */
int fst_fleet_stall(fst_fleet *fleet, fst_time now, fst_time overdue,
                    const fst_sink *sink);

/* From now on the caller takes the jobs. */
void fst_fleet_defer_training(fst_fleet *fleet);

/* A training that is due, or NULL. `*seconds` is where its duration belongs.
 * Finish a job before asking for the next. */
fst_job *fst_fleet_take_job(fst_fleet *fleet, double **seconds);

fst_silences *fst_fleet_silences(fst_fleet *fleet);

const fst_findings *fst_fleet_findings(const fst_fleet *fleet);

/* NULL if they are not enabled. */
fst_states *fst_fleet_states(fst_fleet *fleet);

/* Under whole_input, after the last frame: learns the states from all of it. */
int fst_fleet_finish(fst_fleet *fleet);

/* Gives `take` each alert that receivers hold open, dated from the start of its
 * condition, with today's figures. Stops at a negative return. */
int fst_fleet_open_alerts(const fst_fleet *fleet,
                          int (*take)(void *context, const fst_notice *notice),
                          void *context);

/* Ends all of those, for a fleet that is given up. */
int fst_fleet_close_alerts(fst_fleet *fleet, fst_time now,
                           const fst_sink *sink);

/* A template's SLO ends without the usual wait, once its metrics are gone. */
void fst_fleet_retire_slo(fst_fleet *fleet, const char *name);

fst_tracker *fst_fleet_tracker(const fst_fleet *fleet);

/* Takes [from, to) out of an SLO's budget and training, or puts it back. A NULL
 * `slo` or `host` means all. */
int fst_fleet_excuse(fst_fleet *fleet, const char *slo, const char *host,
                     fst_time from, fst_time to, bool excused);

/* Forgets what was learned before `since`. */
void fst_fleet_relearn(fst_fleet *fleet, fst_time since);

/* Adds members to the open object. With `timeline`, also the recent steps. */
void fst_fleet_describe(const fst_fleet *fleet, fst_json *json, bool timeline);

/* Loading either part needs a fleet that has not loaded it or taken a frame,
 * and passes over what the configuration no longer has. Alerts are small, and
 * are saved far more often than models. */
void fst_fleet_models_codec(fst_fleet *fleet, fst_codec *codec);

/* Alerts that are open for something that was passed over are closed: `sink`
 * gets their notices, dated `now`. */
void fst_fleet_alerts_codec(fst_fleet *fleet, fst_codec *codec, fst_time now,
                            const fst_sink *sink);
