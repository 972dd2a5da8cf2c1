/* The read plugin: configures the engine, runs it, and publishes its answers.
 * No callback fails, as collectd would stop or call it ever more rarely. */
#include "plugins/collectd/daemon.h"

#include "core/runtime/distress.h"
#include "core/runtime/runtime.h"
#include "plugins/collectd/dispatch.h"
#include "plugins/collectd/settings.h"
#include "plugins/collectd/shared_intake.h"
#include "sinks/table.h"
#include "sources/history_reader.h"
#include "sources/live.h"

/* collectd gives these callbacks no context. */
static struct {
  fst_config *config;
  int status;
  fst_error error; /* kept for init, when the log plugins are ready */
  fst_sinks *sinks;
  fst_runtime *runtime;
  fst_distress distress;
} plugin;

static void write_log(void *unused __attribute__((unused)), fst_log_level level,
                      const char *line) {
  static const int levels[] = {[FST_LOG_ERROR] = LOG_ERR,
                               [FST_LOG_WARNING] = LOG_WARNING,
                               [FST_LOG_INFO] = LOG_INFO};
  plugin_log(levels[level], PLUGIN_NAME ": %s", line);
}

static int configure(oconfig_item_t *block) {
  if (plugin.status == 0)
    plugin.status = apply_settings(plugin.config, block, &plugin.error);
  return 0;
}

static int publish(user_data_t *unused __attribute__((unused))) {
  dispatch_all(fst_runtime_outbox(plugin.runtime), plugin.config);
  return 0;
}

static void warn_of_idle_options(const fst_config *config) {
  for (size_t i = 0; i < config->fleet_count; i++)
    if (config->fleets[i].clusters.count && !config->fleets[i].ganglia.count)
      WARNING(PLUGIN_NAME ": fleet %s: Cluster does nothing without Ganglia",
              config->fleets[i].name);
}

/* The rrdcached plugin connects only when it first writes or flushes. */
static bool connect_cache(const char *identifier) {
  return plugin_is_loaded("rrdcached") &&
         plugin_flush("rrdcached", 0, identifier) == 0;
}

static int read_history(const fst_history_pass *pass, fst_error *error) {
  return fst_history_read_cached(pass, connect_cache, error);
}

static int start(void) {
  /* Also when disabled: a central daemon may only store what sites send. */
  register_types();
  if (plugin.status == 0)
    plugin.status = fst_config_resolve(
        plugin.config, CDTIME_T_TO_MS(plugin_get_interval()), &plugin.error);
  fst_services services = {.logger = {write_log, NULL},
                           .read_history = read_history,
                           .poller = fst_live_sources(NULL)};
  if (plugin.status == 0)
    plugin.status = fst_sinks_open(plugin.config, NULL, services.logger,
                                   &plugin.sinks, &plugin.error);
  services.sinks = plugin.sinks;
  if (plugin.status == 0)
    plugin.status = fst_runtime_start(plugin.config, &services, &plugin.runtime,
                                      &plugin.error);
  if (plugin.status < 0) {
    ERROR(PLUGIN_NAME ": The plugin is off, and the others go on: %s",
          plugin.error.message);
    if (plugin.config && plugin.status != -EBUSY)
      fst_distress_set_off(&plugin.distress, plugin.config->data_dir,
                           plugin.error.message);
    return 0;
  }
  warn_of_idle_options(plugin.config);
  fst_collectd_intake = fst_runtime_intake(plugin.runtime);
  plugin_register_complex_read(NULL, PLUGIN_NAME, publish,
                               MS_TO_CDTIME_T(fst_runtime_tick(plugin.runtime)),
                               NULL);
  return 0;
}

/* The read and write threads have stopped by now. */
static int stop(void) {
  fst_collectd_intake = NULL;
  fst_runtime_stop(plugin.runtime);
  fst_sinks_free(plugin.sinks);
  if (plugin.config)
    fst_distress_set(&plugin.distress, plugin.config->data_dir, 0);
  fst_config_free(plugin.config);
  plugin.sinks = NULL;
  plugin.runtime = NULL;
  plugin.config = NULL;
  return 0;
}

void module_register(void) {
  plugin.config = fst_config_new();
  if (!plugin.config)
    plugin.status = fst_fail_memory(&plugin.error);
  else if (plugin_load("write_fleetstate", false) != 0)
    plugin.status = fst_fail(&plugin.error, -ENOENT,
                             "write_fleetstate.so cannot be loaded; it belongs "
                             "in PluginDir, beside fleetstate.so");
  plugin_register_complex_config(PLUGIN_NAME, configure);
  plugin_register_init(PLUGIN_NAME, start);
  plugin_register_shutdown(PLUGIN_NAME, stop);
}
