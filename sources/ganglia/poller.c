#include "sources/ganglia/poller.h"

#include "sources/ganglia/peers.h"

/* By then a gmetad that started with us has heard all its clusters. */
enum { DUMPS_BEFORE_CLUSTER_CHECK = 5 };

static void deliver(const fst_dump *dump, const fst_subscriber *fleet) {
  const fst_batch *batch = dump->batch;
  for (size_t i = 0; i < dump->cluster_count; i++) {
    const fst_cluster *cluster = &dump->clusters[i];
    if (!fst_patterns_select(&fleet->config->clusters, cluster->name))
      continue;
    for (size_t j = cluster->first; j < cluster->end; j++) {
      const fst_sample *sample = &batch->samples[j];
      fst_intake_add(
          fleet->intake,
          &(fst_arrival){fst_names_get(batch->hosts, sample->host),
                         fst_names_get(batch->series, sample->series),
                         FST_PLAIN_GAUGE, sample->time, sample->interval,
                         sample->value, .keys = NULL});
    }
  }
}

static void share_out(const fst_polling *polling, const fst_dump *dump,
                      bool check) {
  for (size_t i = 0; i < polling->count; i++) {
    const fst_fleet_config *config = polling->fleets[i].config;
    fst_error error;
    if (check && fst_dump_check_clusters(dump, &config->clusters, &error) < 0)
      fst_log(&polling->logger, FST_LOG_WARNING, "fleet %s: Cluster %s",
              config->name, error.message);
    deliver(dump, &polling->fleets[i]);
  }
}

static void report_change(const fst_polling *polling, const char *failure) {
  const fst_addresses *addresses = &polling->fleets[0].config->ganglia;
  const char *name = addresses->count > 1 ? "" : addresses->items[0].text;
  const char *at = *name ? " at " : "";
  for (size_t i = 0; i < polling->count; i++) {
    const char *fleet = polling->fleets[i].config->name;
    if (failure)
      fst_log(&polling->logger, FST_LOG_WARNING,
              "fleet %s: no values from Ganglia%s%s: %s; trying on", fleet, at,
              name, failure);
    else
      fst_log(&polling->logger, FST_LOG_INFO,
              "fleet %s: Ganglia%s%s gives values again", fleet, at, name);
  }
}

void fst_ganglia_poll(fst_polling *polling, void *context) {
  const fst_dump_observer *observer = context;
  const fst_fleet_config *config = polling->fleets[0].config;
  fst_peers_options options = {&config->ganglia, config->ganglia_interval,
                               FST_GANGLIA_PATIENCE, &polling->worker.stop,
                               polling->logger};
  fst_peers *peers = NULL;
  size_t dumps = 0;
  bool failing = false;
  do {
    fst_dump *dump;
    fst_error error;
    peers = peers ? peers : fst_peers_new(&options);
    int status =
        peers ? fst_peers_fetch(peers, &dump, &error) : fst_fail_memory(&error);
    if (failing != (status < 0) && !fst_cancelled(options.cancel))
      report_change(polling, status < 0 ? error.message : NULL);
    failing = status < 0;
    if (status != 1)
      continue;
    if (observer)
      observer->see(observer->context, dump);
    share_out(polling, dump, ++dumps == DUMPS_BEFORE_CLUSTER_CHECK);
    fst_dump_free(dump);
  } while (fst_worker_rest(&polling->worker,
                           peers ? fst_peers_pause(peers) : options.period));
  fst_peers_free(peers);
}

size_t fst_ganglia_count(const fst_fleet_config *fleet) {
  return fleet->ganglia.count > 0;
}

bool fst_ganglia_same(const fst_fleet_config *a, const fst_fleet_config *b) {
  return a->ganglia_interval == b->ganglia_interval &&
         fst_addresses_equal(&a->ganglia, &b->ganglia);
}
