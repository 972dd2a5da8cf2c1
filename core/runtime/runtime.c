#include "core/runtime/runtime.h"

#include "core/runtime/checkpoint.h"
#include "core/runtime/requests.h"

#include <stdlib.h>
#include <string.h>

/* A backlog is worked off in slices, between which notices go out. */
#define SLICE (FST_SECOND / 4)

struct fst_runtime {
  const fst_config *config;
  fst_logger logger;
  fst_intake *intake;
  fst_pollers *pollers;
  fst_outbox *outbox;
  const fst_receiver *receiver;
  fst_worker courier;
  fst_sinks *sinks, *own_sinks;
  fst_worker engine;

  /* The engine thread's. */
  fst_store *store;
  fst_journal_writer *journal;
  fst_live_fleet *fleets;
  fst_checkpoint checkpoint;
  fst_trainer *trainer; /* NULL under Synchronous */
  size_t next_trained;  /* the fleets take turns */
  fst_time next_requests;
  fst_time next_complaint;
  bool overload_logged;
};

fst_time fst_runtime_tick(const fst_runtime *runtime) {
  const fst_config *config = runtime->config;
  fst_time tick = config->synchronous ? FST_SECOND / 20 : FST_SECOND;
  for (size_t i = 0; i < config->fleet_count; i++)
    tick = FST_MIN(tick, config->fleets[i].step / 4);
  return tick;
}

static void note_failure(fst_runtime *runtime, int status, const char *work) {
  if (status >= 0 || status == -ECANCELED ||
      fst_steady_time() < runtime->next_complaint)
    return;
  runtime->next_complaint = fst_steady_time() + FST_HOUR;
  char reason[128];
  fst_log(&runtime->logger, FST_LOG_ERROR, "%s failed: %s; going on", work,
          strerror_r(-status, reason, sizeof reason));
}

/* A History job logs its own failure, with the cause. */
static void note_training(fst_runtime *runtime, int status) {
  note_failure(runtime, status == -ENOMEM ? status : 0, "training");
  runtime->checkpoint.models_stale = runtime->checkpoint.status_stale = true;
}

/* The daemon's own hosts join a fleet that polls only if a line asks for some.
 */
static bool takes_daemon_values(const fst_runtime *runtime, size_t index) {
  const fst_fleet_config *fleet = &runtime->config->fleets[index];
  bool asked = fleet->hosts.count || fleet->merge.count;
  for (size_t i = 0; i < fleet->slo_count; i++)
    asked |= fleet->slos[i].hosts.count > 0;
  return asked || !fst_pollers_intake(runtime->pollers, index);
}

static void add_batch(void *context, const fst_batch *batch) {
  fst_runtime *runtime = context;
  for (size_t i = 0; i < runtime->config->fleet_count; i++)
    if (takes_daemon_values(runtime, i))
      fst_live_fleet_add(&runtime->fleets[i], batch);
}

static void add_polled(void *live, const fst_batch *batch) {
  fst_live_fleet_add(live, batch);
}

/* Returns how many values were refused since the start. */
static uint64_t collect(fst_runtime *runtime) {
  fst_intake_collect(runtime->intake, add_batch, runtime);
  uint64_t refused = fst_intake_dropped(runtime->intake);
  for (size_t i = 0; i < runtime->config->fleet_count; i++) {
    fst_intake *polled = fst_pollers_intake(runtime->pollers, i);
    if (!polled)
      continue;
    fst_intake_collect(polled, add_polled, &runtime->fleets[i]);
    refused += fst_intake_dropped(polled);
  }
  return refused;
}

static void take_in(fst_runtime *runtime) {
  uint64_t refused = collect(runtime);
  if (refused && !runtime->overload_logged)
    fst_log(&runtime->logger, FST_LOG_WARNING,
            "values come faster than they can be taken in, and those past "
            "MaxQueue are dropped; a backfill needs Synchronous true");
  runtime->overload_logged = refused;
  for (size_t i = 0; i < runtime->config->fleet_count; i++) {
    runtime->fleets[i].overload = refused + fst_outbox_dropped(runtime->outbox);
    fst_live_fleet_check_time(&runtime->fleets[i]);
  }
}

static void train_here(fst_runtime *runtime, fst_live_fleet *live) {
  int status = 0;
  for (fst_task task;
       status >= 0 && (task = fst_live_fleet_take_task(live)).job;) {
    status = fst_task_do(task, &runtime->engine.stop);
    note_training(runtime, status);
  }
}

static void tend_trainer(fst_runtime *runtime) {
  int status = 0;
  if (fst_trainer_collect(runtime->trainer, &status))
    note_training(runtime, status);
  /* After a failure the next tick is soon enough. */
  size_t count = status < 0 ? 0 : runtime->config->fleet_count;
  for (size_t i = 0; i < count && fst_trainer_is_idle(runtime->trainer); i++) {
    fst_task task = fst_live_fleet_take_task(
        &runtime->fleets[runtime->next_trained++ % count]);
    if (task.job)
      fst_trainer_give(runtime->trainer, task);
  }
}

/* Returns 1, 0 if no step is due, or -ENOMEM. */
static int take_step(fst_runtime *runtime, fst_live_fleet *live) {
  const fst_frame *frame;
  int status = fst_live_fleet_close_step(live, &frame);
  if (status == 0 && (status = fst_live_fleet_check_stall(live)) == 1) {
    runtime->checkpoint.status_stale = true;
    return 0;
  }
  if (status != 1)
    return status;
  fst_checkpoint_note_step(&runtime->checkpoint);
  status = fst_live_fleet_answer(live, frame);
  return status < 0 ? status : 1;
}

/* True if more steps may be due. */
static bool close_steps(fst_runtime *runtime) {
  fst_time end = fst_steady_time() + SLICE;
  bool more;
  do {
    more = false;
    for (size_t i = 0; i < runtime->config->fleet_count; i++) {
      fst_live_fleet *live = &runtime->fleets[i];
      if (!runtime->trainer)
        train_here(runtime, live);
      int status =
          fst_cancelled(&runtime->engine.stop) ? 0 : take_step(runtime, live);
      note_failure(runtime, status, "a step");
      more |= status == 1;
    }
    if (runtime->trainer)
      tend_trainer(runtime);
  } while (more && fst_steady_time() < end);
  return more;
}

static void obey(void *context, const fst_request *request) {
  fst_runtime *runtime = context;
  for (size_t i = 0; i < runtime->config->fleet_count; i++) {
    fst_live_fleet *live = &runtime->fleets[i];
    if (!request->fleet || strcmp(request->fleet, live->config->name) == 0)
      fst_live_fleet_obey(live, request);
  }
  if (request->incident)
    fst_journal_writer_note(runtime->journal, request->incident,
                            request->kind == FST_REQUEST_LABEL ? FST_NOTE_LABEL
                                                               : FST_NOTE_FALSE,
                            request->text ? request->text : "");
  runtime->checkpoint.models_urgent |= request->kind != FST_REQUEST_SILENCE &&
                                       request->kind != FST_REQUEST_LABEL;
}

static void journal_incidents(fst_runtime *runtime) {
  for (size_t i = 0; i < runtime->config->fleet_count; i++) {
    fst_live_fleet *live = &runtime->fleets[i];
    fst_journal_writer_take(runtime->journal, live->config->name,
                            fst_fleet_tracker(live->fleet),
                            fst_framer_closed_until(live->framer));
  }
}

static void *run(void *context) {
  fst_runtime *runtime = context;
  for (bool backlog = false; !fst_cancelled(&runtime->engine.stop);) {
    if (fst_steady_time() >= runtime->next_requests) {
      fst_requests_take(runtime->config->data_dir, &runtime->logger, obey,
                        runtime);
      runtime->next_requests = fst_steady_time() + FST_SECOND / 2;
    }
    /* While it is behind, values wait where MaxQueue bounds them. */
    if (!backlog)
      take_in(runtime);
    backlog = close_steps(runtime);
    journal_incidents(runtime);
    fst_checkpoint_update(&runtime->checkpoint);
    if (!backlog)
      fst_worker_rest(&runtime->engine, fst_runtime_tick(runtime));
  }
  return NULL;
}

static void *deliver(void *context) {
  fst_runtime *runtime = context;
  while (fst_worker_rest(&runtime->courier, fst_runtime_tick(runtime)))
    fst_outbox_drain(runtime->outbox, runtime->receiver);
  return NULL;
}

static void free_runtime(fst_runtime *runtime) {
  fst_journal_writer_free(runtime->journal);
  for (size_t i = 0; runtime->fleets && i < runtime->config->fleet_count; i++)
    fst_live_fleet_release(&runtime->fleets[i]);
  free(runtime->fleets);
  fst_store_close(runtime->store);
  fst_outbox_free(runtime->outbox);
  fst_pollers_free(runtime->pollers);
  fst_intake_free(runtime->intake);
  fst_sinks_free(runtime->own_sinks);
  free(runtime);
}

static int prepare(fst_runtime *runtime, const fst_services *services,
                   fst_error *error) {
  const fst_config *config = runtime->config;
  runtime->intake = fst_intake_new(config, &runtime->engine.bell);
  runtime->pollers = fst_pollers_new(config, services->poller, runtime->logger,
                                     &runtime->engine.bell);
  runtime->outbox = fst_outbox_new(config);
  runtime->fleets = FST_ARRAY(fst_live_fleet, config->fleet_count);
  if (!runtime->intake || !runtime->pollers || !runtime->outbox ||
      !runtime->fleets)
    return fst_fail_memory(error);
  int status =
      fst_store_open(config->data_dir, runtime->logger, &runtime->store, error);
  if (status < 0)
    return status;
  runtime->checkpoint = (fst_checkpoint){.config = config,
                                         .logger = runtime->logger,
                                         .store = runtime->store,
                                         .outbox = runtime->outbox,
                                         .sinks = runtime->sinks,
                                         .fleets = runtime->fleets};
  if (fst_checkpoint_restore(&runtime->checkpoint) < 0 ||
      !(runtime->journal = fst_journal_writer_new(config, runtime->logger)))
    return fst_fail_memory(error);
  if (!fst_store_is_writable(runtime->store))
    fst_journal_writer_expect_failure(runtime->journal);
  runtime->checkpoint.journal = runtime->journal;
  for (size_t i = 0; i < config->fleet_count; i++)
    fst_journal_writer_attach(runtime->journal, config->fleets[i].name,
                              fst_fleet_tracker(runtime->fleets[i].fleet));
  for (size_t i = 0; i < config->fleet_count; i++)
    runtime->fleets[i].history =
        fst_warm_start_job(runtime->fleets[i].fleet, services->read_history);
  return 0;
}

static int start_threads(fst_runtime *runtime, fst_error *error) {
  bool wanted = !runtime->config->synchronous;
  if (wanted)
    runtime->trainer =
        fst_trainer_start(&runtime->engine.bell, &runtime->engine.stop);
  if ((runtime->trainer || !wanted) &&
      fst_worker_start(&runtime->engine, "fleetstate", run, runtime) == 0)
    return 0;
  fst_trainer_stop(runtime->trainer);
  return fst_fail(error, -EAGAIN, "cannot start a thread");
}

/* These come after the engine, which they may have to wait for. */
static int start_helpers(fst_runtime *runtime) {
  int status = fst_pollers_start(runtime->pollers);
  if (status == 0)
    status = fst_sinks_start(runtime->sinks);
  if (status == 0)
    status = fst_journal_writer_start(runtime->journal);
  if (status < 0 || !runtime->receiver)
    return status;
  return fst_worker_start(&runtime->courier, "fleetstate-send", deliver,
                          runtime);
}

int fst_runtime_start(const fst_config *config, const fst_services *services,
                      fst_runtime **runtime, fst_error *error) {
  fst_runtime *made = malloc(sizeof *made);
  if (!made)
    return fst_fail_memory(error);
  *made = (fst_runtime){.config = config,
                        .logger = services->logger,
                        .receiver = services->receiver};
  made->sinks = services->sinks
                    ? services->sinks
                    : (made->own_sinks = fst_sinks_new(made->logger));
  int status = prepare(made, services, error);
  if (status == 0)
    status = start_threads(made, error);
  if (status < 0) {
    free_runtime(made);
    return status;
  }
  if (start_helpers(made) < 0) {
    fst_runtime_stop(made);
    return fst_fail(error, -EAGAIN, "cannot start a thread");
  }
  *runtime = made;
  return 0;
}

void fst_runtime_stop(fst_runtime *runtime) {
  if (!runtime)
    return;
  fst_pollers_stop(runtime->pollers);
  fst_worker_stop(&runtime->engine);
  fst_sinks_stop(runtime->sinks);
  fst_worker_stop(&runtime->courier);
  fst_trainer_stop(runtime->trainer);
  /* No step is closed, as nobody would publish it: the next start does that. */
  collect(runtime);
  fst_checkpoint_finish(&runtime->checkpoint);
  free_runtime(runtime);
}

fst_intake *fst_runtime_intake(fst_runtime *runtime) { return runtime->intake; }

fst_outbox *fst_runtime_outbox(fst_runtime *runtime) { return runtime->outbox; }
