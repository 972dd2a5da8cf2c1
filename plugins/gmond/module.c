/* The gmond module. gmond's thread only starts and stops the engine: polling,
 * sending and notifying happen on the runtime's threads. */
#include "core/alert/wording.h"
#include "core/runtime/runtime.h"
#include "plugins/gmond/sender.h"
#include "plugins/gmond/settings.h"
#include "sinks/table.h"
#include "sources/ganglia/poller.h"
#include "sources/history_reader.h"
#include "sources/live.h"

#include <poll.h>
#include <syslog.h>

extern mmodule fleetstate_module;

/* gmond gives its callbacks no context. */
static struct {
  fst_config *config; /* NULL if the module is off */
  unit_table *units;
  fst_dump_observer observer;
  sender *sender;
  fst_sinks *sinks;
  fst_runtime *runtime;
  fst_cancel stop;
  fst_time next_send_complaint;
} module;

/* Standard error is for a gmond in the foreground; a daemon's leads nowhere. */
static void say(int priority, const char *label, const char *line) {
  syslog(LOG_DAEMON | priority, "fleetstate: %s%s%s", label, *label ? " " : "",
         line);
  fprintf(stderr, "fleetstate: %s%s%s\n", label, *label ? " " : "", line);
}

static void write_log(void *unused __attribute__((unused)), fst_log_level level,
                      const char *line) {
  static const int priorities[] = {[FST_LOG_ERROR] = LOG_ERR,
                                   [FST_LOG_WARNING] = LOG_WARNING,
                                   [FST_LOG_INFO] = LOG_INFO};
  say(priorities[level], "", line);
}

static const fst_logger logger = {write_log, NULL};

static void send_value(void *unused __attribute__((unused)),
                       const fst_output *output) {
  ganglia_metric metrics[MOST_METRICS_PER_OUTPUT];
  size_t count = translate_output(output, module.config, module.units, metrics);
  for (size_t i = 0; i < count && !fst_cancelled(&module.stop); i++) {
    if (isnan(metrics[i].value) || sender_send(module.sender, &metrics[i]) ||
        fst_steady_time() < module.next_send_complaint)
      continue;
    module.next_send_complaint = fst_steady_time() + FST_HOUR;
    fst_log(&logger, FST_LOG_WARNING, "%s did not reach every udp_send_channel",
            metrics[i].name);
  }
}

static void send_notice(void *unused __attribute__((unused)),
                        const fst_notice *notice) {
  static const int priorities[] = {[FST_OKAY] = LOG_NOTICE,
                                   [FST_WARNING] = LOG_WARNING,
                                   [FST_FAILURE] = LOG_ERR};
  say(priorities[notice->condition], fst_condition_name(notice->condition),
      notice->message);
}

static const fst_receiver receiver = {send_value, send_notice, NULL};

static void stop(void) {
  module.stop.requested = true;
  fst_runtime_stop(module.runtime);
  fst_sinks_free(module.sinks);
  sender_free(module.sender);
  unit_table_free(module.units);
  fst_config_free(module.config);
  memset(&module, 0, sizeof module);
}

static void give_up(const fst_error *error) {
  fst_log(&logger, FST_LOG_ERROR, "%s. The module is off; gmond goes on.",
          error->message);
  stop();
}

/* gmond never joins its listening thread, and crashes if that ends while the
 * pools are being freed. So we save before they are, rather than in the
 * module's cleanup, and give the thread its time: unloading us takes a while.
 */
static apr_status_t stop_with_gmond(void *unused __attribute__((unused))) {
  enum { LISTENER_EXIT_MS = 200 };
  stop();
  poll(NULL, 0, LISTENER_EXIT_MS);
  return APR_SUCCESS;
}

/* gmond is still root here, and may only be listing its metrics. */
static int configure(apr_pool_t *pool) {
  MMETRIC_INIT_METADATA(fleetstate_module.metrics_info, pool);
  MMETRIC_ADD_METADATA(fleetstate_module.metrics_info, MGROUP, "fleetstate");
  apr_pool_pre_cleanup_register(pool, NULL, stop_with_gmond);
  cfg_t *gmond = fleetstate_module.config_file;
  fst_error error;
  module.config = fst_config_new();
  int status = module.config
                   ? read_settings(module.config, &fleetstate_module, &error)
                   : fst_fail_memory(&error);
  if (status == 0)
    status = fst_sinks_open(module.config, cluster_name(gmond), logger,
                            &module.sinks, &error);
  if (status < 0)
    give_up(&error);
  else
    prepare_data_dir(module.config, gmond);
  return 0;
}

static int start(fst_error *error) {
  module.units = unit_table_new();
  module.sender = sender_new(fleetstate_module.config_file);
  if (!module.units || !module.sender)
    return fst_fail_memory(error);
  module.observer = (fst_dump_observer){unit_table_learn, module.units};
  fst_services services = {.logger = logger,
                           .read_history = fst_history_read,
                           .poller = fst_live_sources(&module.observer),
                           .receiver = &receiver,
                           .sinks = module.sinks};
  return fst_runtime_start(module.config, &services, &module.runtime, error);
}

/* The first call comes once gmond has forked and changed its user. */
static g_val_t report_running(int index __attribute__((unused))) {
  fst_error error;
  if (module.config && !module.runtime && start(&error) < 0)
    give_up(&error);
  return (g_val_t){.uint16 = module.runtime != NULL};
}

static Ganglia_25metric declared[] = {
    {.name = (char *)FST_GANGLIA_PREFIX "running",
     .tmax = 60,
     .type = GANGLIA_VALUE_UNSIGNED_SHORT,
     .units = (char *)"",
     .slope = (char *)"both",
     .fmt = (char *)"%hu",
     .msg_size = UDP_HEADER_SIZE + 8,
     .desc = (char *)"1 while fleetstate runs; 0 if its settings are faulty"},
    {0}};

mmodule fleetstate_module = {STD_MMODULE_STUFF, configure, NULL, declared,
                             report_running};
