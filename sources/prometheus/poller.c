#include "sources/prometheus/poller.h"

#include "sources/prometheus/client.h"

#include <string.h>

/* A step is asked for this long after its time, when its scrapes are in. */
#define DELAY (2 * FST_SECOND)

/* What was missed is filled in, as far back as this. */
#define LONGEST_CATCH_UP FST_HOUR

#define LONGEST_RETRY (10 * FST_SECOND)

/* By then a server that started with us has scraped its targets. */
enum { POLLS_BEFORE_CHECK = 5 };

typedef struct {
  const fst_polling *polling;
  const fst_fleet_config *fleet;
  fst_client *client;
  fst_batch *batch;
  fst_time next; /* the first time that is still to be asked for */
  size_t polls;
  bool failing;
} poller;

size_t fst_prometheus_count(const fst_fleet_config *fleet) {
  return fleet->prometheus_count;
}

/* Blocks with one URL must catch up together, so the first polls for all. */
static size_t first_with_url(const fst_fleet_config *fleet, size_t block) {
  size_t first = 0;
  while (strcmp(fleet->prometheus[first].url, fleet->prometheus[block].url) !=
         0)
    first++;
  return first;
}

static fst_time ripe_until(fst_time step) {
  return fst_wall_time() - FST_MIN(DELAY, step / 2);
}

static void deliver(const fst_batch *batch, fst_intake *intake) {
  for (size_t i = 0; i < batch->count; i++) {
    const fst_sample *sample = &batch->samples[i];
    fst_intake_add(
        intake,
        &(fst_arrival){.host = fst_names_get(batch->hosts, sample->host),
                       .series = fst_names_get(batch->series, sample->series),
                       .type = batch->types[sample->series],
                       .time = sample->time,
                       .interval = sample->interval,
                       .value = sample->value});
  }
}

static int catch_up(poller *from, fst_error *error) {
  fst_time step = from->fleet->step;
  fst_time last = fst_time_floor(ripe_until(step), step);
  from->next =
      FST_MAX(from->next, last - fst_time_floor(LONGEST_CATCH_UP, step));
  /* The clock was set back. */
  if (from->next > last + FST_MAX(2 * step, FST_MINUTE))
    from->next = last;
  int status = 0;
  while (from->next <= last && status == 0) {
    fst_batch_clear(from->batch);
    status =
        fst_client_fetch(from->client, &from->next, last, from->batch, error);
    deliver(from->batch, from->polling->fleets->intake);
  }
  return status;
}

/* Returns the time to rest. */
static fst_time poll_once(poller *from) {
  const fst_logger *logger = &from->polling->logger;
  const char *fleet = from->fleet->name, *name = fst_client_name(from->client);
  fst_error error;
  int status = catch_up(from, &error);
  if (status < 0 && status != -ECANCELED && !from->failing)
    fst_log(logger, FST_LOG_WARNING,
            "fleet %s: no values from Prometheus at %s: %s; trying on", fleet,
            name, error.message);
  if (status == 0 && from->failing)
    fst_log(logger, FST_LOG_INFO,
            "fleet %s: Prometheus at %s gives values again", fleet, name);
  from->failing = status < 0;
  fst_time step = from->fleet->step;
  if (from->failing)
    return FST_MIN(step, LONGEST_RETRY);
  if (++from->polls == POLLS_BEFORE_CHECK &&
      fst_client_check_matches(from->client, &error) < 0)
    fst_log(logger, FST_LOG_WARNING, "fleet %s: Prometheus at %s: %s", fleet,
            name, error.message);
  return FST_MIN(FST_MAX(from->next - ripe_until(step), 0) + 1, step);
}

void fst_prometheus_poll(fst_polling *polling,
                         void *context __attribute__((unused))) {
  const fst_fleet_config *fleet = polling->fleets->config;
  size_t block = polling->fleets->index;
  if (first_with_url(fleet, block) != block)
    return;
  fst_client_options options = {fleet->step, &polling->worker.stop,
                                polling->logger, .tolerant = true};
  poller from = {polling, fleet, fst_client_new(&options), fst_batch_new(),
                 .next = fst_time_floor(ripe_until(fleet->step), fleet->step)};
  fst_error error;
  int status = from.client && from.batch ? 0 : fst_fail_memory(&error);
  for (size_t i = 0; i < fleet->prometheus_count && status == 0; i++)
    if (first_with_url(fleet, i) == block)
      status = fst_client_add(from.client, &fleet->prometheus[i], &error);
  if (status < 0)
    fst_log(&polling->logger, FST_LOG_ERROR,
            "fleet %s: Prometheus is not polled: %s", fleet->name,
            error.message);
  while (status == 0 && fst_worker_rest(&polling->worker, poll_once(&from)))
    continue;
  fst_batch_free(from.batch);
  fst_client_free(from.client);
}
