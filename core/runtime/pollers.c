#include "core/runtime/pollers.h"

#include <stdlib.h>

typedef struct {
  fst_polling polling;
  size_t capacity;
  const fst_poller_kind *kind;
  void *context;
} task;

struct fst_pollers {
  size_t fleet_count;
  fst_intake **intakes; /* by fleet */
  task *tasks;
  size_t task_count, task_capacity;
};

static bool can_share(const task *other, const fst_poller_kind *kind,
                      const fst_fleet_config *fleet) {
  return other->kind == kind && kind->same &&
         kind->same(other->polling.fleets[0].config, fleet);
}

/* Joins the task that polls the same, or else `fresh` becomes one. */
static bool subscribe(fst_pollers *pollers, const task *fresh,
                      fst_subscriber fleet) {
  size_t at = 0;
  while (at < pollers->task_count &&
         !can_share(&pollers->tasks[at], fresh->kind, fleet.config))
    at++;
  if (FST_RESERVE(pollers->tasks, pollers->task_capacity, at + 1) < 0)
    return false;
  if (at == pollers->task_count)
    pollers->tasks[pollers->task_count++] = *fresh;
  task *shared = &pollers->tasks[at];
  fst_polling *polling = &shared->polling;
  if (FST_RESERVE(polling->fleets, shared->capacity, polling->count + 1) < 0)
    return false;
  polling->fleets[polling->count++] = fleet;
  return true;
}

fst_pollers *fst_pollers_new(const fst_config *config, fst_poller poller,
                             fst_logger logger, fst_bell *engine) {
  fst_pollers *pollers = calloc(1, sizeof *pollers);
  if (!pollers)
    return NULL;
  pollers->intakes = FST_ARRAY(fst_intake *, config->fleet_count);
  bool made = pollers->intakes;
  pollers->fleet_count = made ? config->fleet_count : 0;
  for (size_t i = 0; i < pollers->fleet_count; i++) {
    const fst_fleet_config *fleet = &config->fleets[i];
    fst_intake **intake = &pollers->intakes[i];
    for (size_t k = 0; k < poller.count; k++) {
      task fresh = {.polling.logger = logger,
                    .kind = &poller.kinds[k],
                    .context = poller.context};
      for (size_t n = 0; made && n < fresh.kind->count(fleet); n++) {
        *intake = *intake ? *intake : fst_intake_new(config, engine);
        made = *intake &&
               subscribe(pollers, &fresh, (fst_subscriber){fleet, n, *intake});
      }
    }
  }
  if (made)
    return pollers;
  fst_pollers_free(pollers);
  return NULL;
}

void fst_pollers_free(fst_pollers *pollers) {
  if (!pollers)
    return;
  for (size_t i = 0; i < pollers->fleet_count; i++)
    fst_intake_free(pollers->intakes[i]);
  for (size_t i = 0; i < pollers->task_count; i++)
    free(pollers->tasks[i].polling.fleets);
  free(pollers->intakes);
  free(pollers->tasks);
  free(pollers);
}

static void *run(void *context) {
  task *mine = context;
  mine->kind->run(&mine->polling, mine->context);
  return NULL;
}

int fst_pollers_start(fst_pollers *pollers) {
  int status = 0;
  for (size_t i = 0; i < pollers->task_count && status == 0; i++)
    status = fst_worker_start(&pollers->tasks[i].polling.worker,
                              "fleetstate-poll", run, &pollers->tasks[i]);
  return status;
}

void fst_pollers_stop(fst_pollers *pollers) {
  /* All at once, as each may take a moment to notice. */
  for (size_t i = 0; i < pollers->task_count; i++)
    pollers->tasks[i].polling.worker.stop.requested = true;
  for (size_t i = 0; i < pollers->task_count; i++)
    fst_worker_stop(&pollers->tasks[i].polling.worker);
}

fst_intake *fst_pollers_intake(const fst_pollers *pollers, size_t fleet) {
  return pollers->intakes[fleet];
}
