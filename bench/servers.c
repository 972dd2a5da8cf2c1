#include "bench/servers.h"

#include "core/base/array.h"
#include "core/base/random.h"

#include <stdio.h>
#include <string.h>

enum { RUSH_EVERY = 40, RUSH_STEPS = 12 };

static const struct {
  const char *plugin, *plugin_instances, *type, *type_instances;
  bool derive;
} families[] = {
    {"cpu", "0 1 2 3", "cpu",
     "user system wait nice interrupt softirq steal idle", true},
    {"memory", "", "memory", "used buffered cached free slab_unrecl slab_recl",
     false},
    {"swap", "", "swap", "used free cached", false},
    {"df", "root var-log srv", "df_complex", "free reserved used", false},
    {"processes", "", "ps_state",
     "running sleeping zombies stopped paging blocked", false},
    {"irq", "", "irq", "0 1 4 8 9 24 25 26 NMI LOC RES CAL TLB MCP IWI", true},
    {"tcpconns", "443-local", "tcp_connections",
     "ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSED "
     "CLOSE_WAIT LAST_ACK LISTEN CLOSING",
     false},
    {"protocols", "Tcp", "protocol_counter",
     "ActiveOpens PassiveOpens AttemptFails EstabResets InSegs OutSegs "
     "RetransSegs InErrs OutRsts InCsumErrors",
     true},
    {"vmem", "", "vmpage_number",
     "free_pages anon_pages mapped file_pages dirty writeback shmem", false},
    {"curl", "shop", "response_time", "", false}};

/* Copies the first word, and returns the next one or NULL. */
static const char *take_word(const char *words, char word[SERVER_NAME_SIZE]) {
  int length = (int)strcspn(words, " ");
  snprintf(word, SERVER_NAME_SIZE, "%.*s", length, words);
  return words[length] ? words + length + 1 : NULL;
}

void server_list_series(server_series series[SERVER_SERIES]) {
  fst_random random = {1};
  server_series *next = series;
  for (size_t i = 0; i < FST_COUNT(families); i++) {
    server_series one = {.plugin = families[i].plugin,
                         .type = families[i].type,
                         .derive = families[i].derive};
    for (const char *outer = families[i].plugin_instances; outer;) {
      outer = take_word(outer, one.plugin_instance);
      for (const char *inner = families[i].type_instances; inner;) {
        inner = take_word(inner, one.type_instance);
        one.level = 1000 + 9000 * fst_random_uniform(&random);
        one.response = fst_random_uniform(&random);
        *next++ = one;
      }
    }
  }
  series[SERVER_SERIES - 1].level = 0.1;
  series[SERVER_SERIES - 1].response = 1;
}

void server_name(size_t host, char name[SERVER_NAME_SIZE]) {
  snprintf(name, SERVER_NAME_SIZE, "web%05zu.example.org", host);
}

void server_advance(server_moment *moment) {
  int rush = (int)(moment->step++ % RUSH_EVERY) - (RUSH_EVERY - RUSH_STEPS);
  moment->load = 1 + 0.15 * FST_MAX(rush, 0);
  moment->work += moment->load;
}

double server_value(const server_series *series, size_t host, size_t index,
                    const server_moment *moment) {
  fst_random random = {moment->step << 40 | (host * SERVER_SERIES + index)};
  double noise = 0.2 * (fst_random_uniform(&random) - 0.5);
  double steady = series->derive ? (double)moment->step : 1;
  double loaded = series->derive ? moment->work : moment->load;
  return series->level *
         (steady + series->response * (loaded - steady) + noise);
}
