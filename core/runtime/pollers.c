#include "core/runtime/pollers.h"

#include <stdlib.h>

typedef struct {
  fst_polling polling;
  size_t capacity;
  fst_poller poller;
} task;

struct fst_pollers {
  size_t fleet_count;
  fst_intake **intakes; /* by fleet */
  task *tasks;
  size_t task_count;
};

/* The one that polls what the fleet wants, or the first unused one. */
static task *task_for(fst_pollers *pollers, const fst_fleet_config *fleet) {
  task *found = pollers->tasks;
  for (; found->polling.count; found++) {
    const fst_fleet_config *other = found->polling.fleets[0].config;
    if (other->ganglia_interval == fleet->ganglia_interval &&
        fst_addresses_equal(&other->ganglia, &fleet->ganglia))
      return found;
  }
  pollers->task_count++;
  return found;
}

fst_pollers *fst_pollers_new(const fst_config *config, fst_poller poller,
                             fst_logger logger, fst_bell *engine) {
  fst_pollers *pollers = calloc(1, sizeof *pollers);
  if (!pollers)
    return NULL;
  pollers->intakes = FST_ARRAY(fst_intake *, config->fleet_count);
  pollers->tasks = FST_ARRAY(task, config->fleet_count);
  bool made = pollers->intakes && pollers->tasks;
  pollers->fleet_count = made ? config->fleet_count : 0;
  for (size_t i = 0; made && i < config->fleet_count; i++) {
    const fst_fleet_config *fleet = &config->fleets[i];
    if (!fleet->ganglia.count)
      continue;
    task *shared = task_for(pollers, fleet);
    fst_polling *polling = &shared->polling;
    shared->poller = poller;
    polling->logger = logger;
    pollers->intakes[i] = fst_intake_new(config, engine);
    made = pollers->intakes[i] && FST_RESERVE(polling->fleets, shared->capacity,
                                              polling->count + 1) == 0;
    if (made)
      polling->fleets[polling->count++] =
          (fst_subscriber){fleet, pollers->intakes[i]};
  }
  if (made)
    return pollers;
  fst_pollers_free(pollers);
  return NULL;
}

void fst_pollers_free(fst_pollers *pollers) {
  if (!pollers)
    return;
  for (size_t i = 0; i < pollers->fleet_count; i++) {
    fst_intake_free(pollers->intakes[i]);
    free(pollers->tasks[i].polling.fleets);
  }
  free(pollers->intakes);
  free(pollers->tasks);
  free(pollers);
}

static void *run(void *context) {
  task *mine = context;
  mine->poller.run(&mine->polling, mine->poller.context);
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
