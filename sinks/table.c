#include "sinks/kinds.h"

#include "core/base/array.h"

int fst_sinks_open(const fst_config *config, const char *cluster,
                   fst_logger logger, fst_sinks **sinks, fst_error *error) {
  const struct {
    bool wanted;
    bool gmond_only; /* collectd has plugins of its own for it */
    int (*add)(const fst_sink_setup *setup, fst_error *error);
  } kinds[] = {{config->alertmanagers.count, false, fst_alertmanager_sinks_add},
               {config->notify_command, true, fst_command_sink_add},
               {config->events_url, true, fst_events_sink_add}};
  fst_sink_setup setup = {config, cluster, fst_sinks_new(logger)};
  int status = setup.sinks ? 0 : fst_fail_memory(error);
  bool idle = false;
  for (size_t i = 0; i < FST_COUNT(kinds) && status == 0; i++) {
    if (kinds[i].gmond_only && !cluster)
      idle |= kinds[i].wanted;
    else if (kinds[i].wanted)
      status = kinds[i].add(&setup, error);
  }
  if (idle)
    fst_log(&logger, FST_LOG_WARNING,
            "NotifyCommand and EventsURL work only in gmond; in collectd, use "
            "the exec or write_http plugin");
  if (status < 0)
    fst_sinks_free(setup.sinks);
  else
    *sinks = setup.sinks;
  return status;
}
