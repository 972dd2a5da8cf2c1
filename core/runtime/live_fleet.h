/* One fleet inside a daemon: its steps close as values come and time passes.
 * Only the engine's thread uses it. */
#pragma once

#include "core/engine/warm_start.h"
#include "core/frame/framer.h"
#include "core/runtime/outbox.h"
#include "core/runtime/requests.h"
#include "core/runtime/sinks.h"
#include "core/runtime/trainer.h"

typedef struct {
  const fst_fleet_config *config;
  fst_logger logger;
  fst_outbox *outbox;
  fst_sinks *sinks;
  fst_framer *framer;
  fst_fleet *fleet;
  fst_publisher publisher;
  fst_job *history;  /* until it is taken as a task */
  uint64_t overload; /* dropped by the daemon's queues, which fleets share */

  fst_time closed;      /* steady: when a step last closed */
  fst_time closed_wall; /* the same by the wall, or 0 */

  /* For the owner to act on, and to clear. */
  bool alerts_changed;
  bool must_save;
  bool layout_changed;
  uint64_t layout;
  size_t lost;
  fst_time states_trained;
} fst_live_fleet;

/* Release it also after a failure. */
int fst_live_fleet_init(fst_live_fleet *live, const fst_fleet_config *config,
                        fst_outbox *outbox, fst_sinks *sinks,
                        fst_logger logger);
void fst_live_fleet_release(fst_live_fleet *live);

void fst_live_fleet_add(fst_live_fleet *live, const fst_batch *batch);

/* Acts on a pause of the input, and on a clock that was set back. Call it only
 * when all that has arrived was added. */
void fst_live_fleet_check_time(fst_live_fleet *live);

void fst_live_fleet_obey(fst_live_fleet *live, const fst_request *request);

/* Closes one step. Returns 1 with its frame, 0 if none is due, or -ENOMEM. */
int fst_live_fleet_close_step(fst_live_fleet *live, const fst_frame **frame);

/* Takes that frame through the engine, and posts the results. */
int fst_live_fleet_answer(fst_live_fleet *live, const fst_frame *frame);

/* Call it when no step is due. Returns 1 while none has closed for too long, or
 * 0, or -ENOMEM. */
int fst_live_fleet_check_stall(fst_live_fleet *live);

/* The next slow work that is due. Finish it before taking another. */
fst_task fst_live_fleet_take_task(fst_live_fleet *live);

/* See fst_fleet_alerts_codec. The notices are held in the outbox. */
void fst_live_fleet_alerts_codec(fst_live_fleet *live, fst_codec *codec);

/* Ends the open alerts of a fleet that is given up. */
int fst_live_fleet_close_alerts(fst_live_fleet *live);

/* Adds the fleet to the open array. */
void fst_live_fleet_describe(const fst_live_fleet *live, fst_json *json,
                             bool timeline);
