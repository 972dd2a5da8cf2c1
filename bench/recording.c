/* Prints simulated servers for the benchmarks that drive a real daemon.
 *
 *   recording series                  a line for each: its name and its kind
 *   recording hosts COUNT STEPS       each step's values, host by host
 *   recording sites COUNT STEPS SIZE  each step's means and deviations, site by
 *                                     site, with rates in place of counters
 *
 * Numbers are the machine's doubles. */
#include "bench/driver.h"
#include "bench/servers.h"
#include "core/base/stats.h"

#include <string.h>

static void put(double value) { fwrite(&value, sizeof value, 1, stdout); }

static void put_host(const server_series *series, size_t host,
                     const server_moment *moment) {
  for (size_t i = 0; i < SERVER_SERIES; i++)
    put(server_value(&series[i], host, i, moment));
}

static void put_site(const server_series *series, size_t site, size_t size,
                     const server_moment *moment) {
  fst_moments moments[SERVER_SERIES] = {0};
  for (size_t host = site * size; host < (site + 1) * size; host++)
    for (size_t i = 0; i < SERVER_SERIES; i++)
      fst_moments_add(&moments[i], server_value(&series[i], host, i, moment));
  for (size_t i = 0; i < SERVER_SERIES; i++) {
    put(moments[i].mean);
    put(fst_moments_deviation(&moments[i]));
  }
}

int main(int count, char **arguments) {
  server_series series[SERVER_SERIES];
  server_list_series(series);
  const char *mode = count > 1 ? arguments[1] : "";
  if (strcmp(mode, "series") == 0) {
    for (server_series *one = series; one < series + SERVER_SERIES; one++)
      printf("%s,%s,%s,%s,%s\n", one->plugin, one->plugin_instance, one->type,
             one->type_instance, one->derive ? "DERIVE" : "GAUGE");
    return 0;
  }
  bool sites = strcmp(mode, "sites") == 0;
  bench_require(count == (sites ? 5 : 4), "usage: see bench/recording.c");
  size_t senders = strtoul(arguments[2], NULL, 10);
  size_t steps = strtoul(arguments[3], NULL, 10);
  for (size_t i = 0; sites && i < SERVER_SERIES; i++)
    series[i].derive = false;
  for (server_moment moment = {0}; moment.step < steps;) {
    server_advance(&moment);
    for (size_t sender = 0; sender < senders; sender++)
      if (sites)
        put_site(series, sender, strtoul(arguments[4], NULL, 10), &moment);
      else
        put_host(series, sender, &moment);
  }
  return 0;
}
