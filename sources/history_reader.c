#include "sources/history_reader.h"

#include "core/runtime/thread.h"
#include "sources/source.h"

static bool has_guests(const fst_fleet_config *config) {
  for (size_t i = 0; i < config->slo_count; i++)
    if (config->slos[i].hosts.count)
      return true;
  return config->merge.count;
}

int fst_history_read(const fst_history_pass *pass, fst_error *error) {
  return fst_history_read_cached(pass, NULL, error);
}

int fst_history_read_cached(const fst_history_pass *pass,
                            bool (*connect_cache)(const char *identifier),
                            fst_error *error) {
  const fst_fleet_config *config = pass->config;
  fst_source_options options = {.to = fst_wall_time(),
                                .last = pass->span,
                                .coarsest = pass->coarsest,
                                .fine_enough = pass->fine_enough,
                                .counters = config->history_counters,
                                .hosts =
                                    has_guests(config) ? NULL : &config->hosts,
                                .fleet = config,
                                .step = pass->fine_enough,
                                .connect_cache = connect_cache,
                                .cancel = pass->cancel,
                                .logger = pass->logger};
  fst_source *source;
  int status = fst_source_open(
      config->history ? config->history : "prometheus:", &options, &source,
      error);
  if (status < 0)
    return status;
  const fst_batch *batch;
  while ((status = fst_source_read(source, &batch, error)) == 1) {
    status = pass->take(pass->context, batch);
    if (status < 0)
      break;
  }
  fst_source_free(source);
  return status;
}
