/* ingest HOSTS STEPS FINDINGS: stands in for collectd, and hands simulated
 * servers' values to the real write plugin, with the engine's threads behind
 * it. What the same loop costs with a writer that does nothing is taken off. */
#include "plugins/collectd/daemon.h"

#include "bench/driver.h"
#include "bench/servers.h"
#include "core/base/random.h"
#include "core/runtime/runtime.h"
#include "plugins/collectd/shared_intake.h"

#include <ftw.h>

/* As over the network: a host's values come in packets, and a few are lost. */
enum { PACKET = 25, ONE_LOST_IN = 1000 };
enum { INTERVAL = 10 * FST_SECOND, WARM_STEPS = 8, MOST_HOSTS = 100000 };

#define FIRST_STEP (20000 * FST_DAY)

/* MaxQueue makes the engine take in a second's values at a time, as it does
 * when they come at their own pace. */
#define SETTINGS                                                               \
  "DataDir \"%s\"\nSynchronous true\nMaxQueue %zu\n<Findings>\nEnable "        \
  "%s\n</Findings>\n"                                                          \
  "<SLO \"shop\">\nMetric \"curl-shop/response_time\"\nMax 0.2\n</SLO>\n"

typedef struct {
  size_t hosts;
  char names[MOST_HOSTS][SERVER_NAME_SIZE];
  server_series series[SERVER_SERIES];
  value_list_t lists[SERVER_SERIES];
  data_set_t sets[SERVER_SERIES];
  server_moment moment;
  fst_random losses;
  size_t sent;
} fleet;

typedef struct {
  size_t risks, states;
  double dropped;
} answers;

static plugin_write_cb registered_writer;

int plugin_register_write(const char *name __attribute__((unused)),
                          plugin_write_cb callback,
                          const user_data_t *data __attribute__((unused))) {
  registered_writer = callback;
  return 0;
}

int plugin_register_init(const char *name __attribute__((unused)),
                         plugin_init_cb callback __attribute__((unused))) {
  return 0;
}

bool plugin_is_loaded(const char *name __attribute__((unused))) { return true; }

void plugin_log(int level __attribute__((unused)),
                const char *format __attribute__((unused)), ...) {}

static int write_nothing(const data_set_t *set __attribute__((unused)),
                         const value_list_t *list __attribute__((unused)),
                         user_data_t *data __attribute__((unused))) {
  return 0;
}

static void lay_out(fleet *f) {
  static data_source_t gauge = {"value", DS_TYPE_GAUGE, 0, NAN};
  static data_source_t derive = {"value", DS_TYPE_DERIVE, 0, NAN};
  server_list_series(f->series);
  for (size_t host = 0; host < f->hosts; host++)
    server_name(host, f->names[host]);
  for (size_t i = 0; i < SERVER_SERIES; i++) {
    const server_series *series = &f->series[i];
    value_list_t *list = &f->lists[i];
    *list =
        (value_list_t){.values_len = 1, .interval = MS_TO_CDTIME_T(INTERVAL)};
    snprintf(list->plugin, sizeof list->plugin, "%s", series->plugin);
    snprintf(list->type, sizeof list->type, "%s", series->type);
    memcpy(list->plugin_instance, series->plugin_instance, SERVER_NAME_SIZE);
    memcpy(list->type_instance, series->type_instance, SERVER_NAME_SIZE);
    f->sets[i] =
        (data_set_t){.ds_num = 1, .ds = series->derive ? &derive : &gauge};
  }
}

static void send_packet(fleet *f, size_t host, size_t first,
                        plugin_write_cb writer) {
  fst_time time =
      FIRST_STEP + f->moment.step * INTERVAL + host * INTERVAL / f->hosts;
  value_t values[PACKET];
  for (size_t i = first; i < first + PACKET; i++) {
    value_list_t *list = &f->lists[i];
    double value = server_value(&f->series[i], host, i, &f->moment);
    list->values = &values[i - first];
    *list->values = f->series[i].derive ? (value_t){.derive = (derive_t)value}
                                        : (value_t){.gauge = value};
    list->time = MS_TO_CDTIME_T(time);
    memcpy(list->host, f->names[host], SERVER_NAME_SIZE);
  }
  for (size_t i = first; i < first + PACKET; i++)
    writer(&f->sets[i], &f->lists[i], NULL);
  f->sent += PACKET;
}

/* Each host's packets come between those of its neighbours. */
static void send_step(fleet *f, plugin_write_cb writer) {
  server_advance(&f->moment);
  for (size_t pair = 0; pair < f->hosts; pair += 2)
    for (size_t first = 0; first < SERVER_SERIES; first += PACKET)
      for (size_t host = pair; host < FST_MIN(pair + 2, f->hosts); host++)
        if (fst_random_below(&f->losses, ONE_LOST_IN))
          send_packet(f, host, first, writer);
}

static void note_value(void *context, const fst_output *output) {
  answers *seen = context;
  seen->risks += strcmp(output->type_instance, "risk") == 0;
  seen->states += strcmp(output->type_instance, "state") == 0;
  if (strncmp(output->type_instance, "dropped_", 8) == 0)
    seen->dropped += output->values[0];
}

static void ignore_notice(void *context __attribute__((unused)),
                          const fst_notice *notice __attribute__((unused))) {}

/* `field` is a line of /proc/self/status, in kB. */
static double memory_bytes(const char *field) {
  FILE *status = fopen("/proc/self/status", "r");
  bench_require(status, "cannot read /proc/self/status");
  double kilobytes = 0;
  for (char line[256]; fgets(line, sizeof line, status);)
    if (strncmp(line, field, strlen(field)) == 0)
      kilobytes = strtod(line + strlen(field), NULL);
  fclose(status);
  return 1024 * kilobytes;
}

static int remove_entry(const char *path,
                        const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)),
                        struct FTW *place __attribute__((unused))) {
  return remove(path);
}

/* `folder` is a template for mkdtemp. */
static fst_runtime *start(fst_config *config, char *folder, size_t series,
                          const char *findings) {
  char settings[512];
  bench_require(config && mkdtemp(folder), "cannot make a DataDir");
  snprintf(settings, sizeof settings, SETTINGS, folder,
           FST_MAX(series * FST_SECOND / INTERVAL, 1000), findings);
  fst_error error;
  fst_runtime *runtime = NULL;
  bench_require(
      !fst_config_parse(config, settings, &error) &&
          !fst_config_resolve(config, INTERVAL, &error) &&
          !fst_runtime_start(config, &(fst_services){0}, &runtime, &error),
      error.message);
  fst_collectd_intake = fst_runtime_intake(runtime);
  module_register();
  return runtime;
}

int main(int count, char **arguments) {
  static fleet f;
  bench_require(count == 4, "usage: ingest HOSTS STEPS true|false");
  f.hosts = strtoul(arguments[1], NULL, 10);
  size_t steps = strtoul(arguments[2], NULL, 10);
  bench_require(f.hosts && f.hosts <= MOST_HOSTS && steps > WARM_STEPS,
                "too few or too many hosts or steps");
  lay_out(&f);
  double series = (double)f.hosts * SERVER_SERIES;

  double began = bench_cpu_seconds();
  while (f.moment.step < WARM_STEPS)
    send_step(&f, write_nothing);
  double loop = (bench_cpu_seconds() - began) / (double)f.sent;

  double empty = memory_bytes("RssAnon:");
  fst_config *config = fst_config_new();
  char folder[] = "data-XXXXXX";
  fst_runtime *runtime =
      start(config, folder, f.hosts * SERVER_SERIES, arguments[3]);
  answers seen = {0};
  for (f.moment = (server_moment){0}; f.moment.step < steps;) {
    if (f.moment.step == WARM_STEPS) {
      began = bench_cpu_seconds();
      f.sent = 0;
    }
    send_step(&f, registered_writer);
    fst_outbox_drain(fst_runtime_outbox(runtime),
                     &(fst_receiver){note_value, ignore_notice, &seen});
  }
  printf("value %g\n",
         ((bench_cpu_seconds() - began) / (double)f.sent - loop) * 1e9);
  printf("memory %g\n", (memory_bytes("RssAnon:") - empty) / series);
  began = bench_cpu_seconds();
  fst_runtime_stop(runtime);
  printf("save %g\n", (bench_cpu_seconds() - began) / series * 1e9);
  printf("peak %g\n", (memory_bytes("VmHWM:") - empty) / series);
  printf("risks %zu\nstates %zu\ndropped %g\n", seen.risks, seen.states,
         seen.dropped);
  fst_config_free(config);
  bench_require(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0,
                "cannot remove the DataDir");
  return 0;
}
