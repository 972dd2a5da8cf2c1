/* Gathers a fleet's alerts and findings into incidents. Like the engine, it has
 * no thread and no clock. */
#pragma once

#include "core/findings/finding.h"
#include "core/incidents/known.h"

typedef struct fst_tracker fst_tracker;

fst_tracker *fst_tracker_new(const fst_fleet_config *fleet);
void fst_tracker_free(fst_tracker *tracker);

/* A step is: begin, each SLO, the state if it was read, the notices, end. The
 * frame must last until then. `causes` has no SLO, and may have no baseline. */
void fst_tracker_begin_step(fst_tracker *tracker, const fst_frame *frame,
                            fst_causes causes);
int fst_tracker_take_slo(fst_tracker *tracker, const fst_slo_config *slo,
                         fst_outlooks outlooks, const fst_alarm *alarms,
                         bool maintenance);
void fst_tracker_take_state(fst_tracker *tracker, int state, const char *name);

/* Returns an incident that has now ended, and was marked as false while it was
 * open; or NULL. */
const fst_incident *fst_tracker_end_step(fst_tracker *tracker,
                                         fst_finding_list findings);

/* Also between steps. Gives the notice its incident and what that is like,
 * which is valid until the next call. Without memory, it has none. */
void fst_tracker_take_notice(fst_tracker *tracker, fst_notice *notice);

/* The incidents that are open, and those that were not yet saved, oldest first:
 * at most a few hundred. NULL after the last. */
const fst_incident *fst_tracker_incident(const fst_tracker *tracker,
                                         size_t index);

/* Gives `save` each incident that changed, until it returns false. */
void fst_tracker_save(fst_tracker *tracker,
                      bool (*save)(void *context, const fst_incident *incident),
                      void *context);

/* Fleets that share a journal take their ids from one count, which is raised to
 * the last that this one gave. */
void fst_tracker_share_ids(fst_tracker *tracker, int64_t *last_id);

fst_known *fst_tracker_known(fst_tracker *tracker);

/* NULL unless it is open, or not yet saved. */
const fst_incident *fst_tracker_find(const fst_tracker *tracker, int64_t id);

typedef enum { FST_NOTE_LABEL, FST_NOTE_FALSE } fst_note_kind;

/* Notes what a person said of an incident. NULL takes that back. */
void fst_tracker_note(fst_tracker *tracker, int64_t id, fst_note_kind kind,
                      const char *text);

/* Takes over the incidents that `past` found in History, but for those at the
 * time of a known one. */
void fst_tracker_adopt(fst_tracker *tracker, fst_tracker *past);

/* What is open. Loading needs a new tracker. */
void fst_tracker_codec(fst_tracker *tracker, fst_codec *codec);
