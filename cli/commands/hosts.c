#include "cli/common/concerns.h"
#include "cli/common/output.h"
#include "core/base/array.h"
#include "core/base/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const cli_flag flags[] = {
    {"slo", "NAME", "by this SLO; default: each host's worst", 0},
    {"top", "N", "only the first N", 0},
    {"json", NULL, "print JSON", 0},
    {0}};

typedef struct {
  const char *name;
  double risk; /* infinity if it is unknown, which ranks last */
  cli_level level;
} ranked;

typedef struct {
  fst_names *names;
  ranked *hosts;
  size_t capacity;
  bool any_slo;
} ranking;

static int add_hosts(ranking *all, yajl_val hosts) {
  for (size_t i = 0; i < fst_json_length(hosts); i++) {
    yajl_val host = fst_json_at(hosts, i);
    if (fst_json_get_bool(host, "gone"))
      continue;
    const char *name = fst_json_get_string(host, "host");
    int number = fst_names_add(all->names, name);
    if (number < 0 ||
        FST_RESERVE(all->hosts, all->capacity, (size_t)number + 1) < 0)
      return -ENOMEM;
    ranked *entry = &all->hosts[number];
    double risk = fst_json_get_number(host, "probability");
    entry->name = name;
    entry->risk = fmax(entry->risk, isnan(risk) ? INFINITY : risk);
    entry->level = FST_MAX(entry->level, cli_level_of(host));
  }
  return 0;
}

static int add_fleet(ranking *all, const cli_daemon *daemon, yajl_val fleet,
                     const char *wanted, fst_error *error) {
  yajl_val slos = fst_json_get(fleet, "slos");
  for (size_t i = 0; i < fst_json_length(slos); i++) {
    yajl_val slo = fst_json_at(slos, i);
    if (strcmp(fst_json_get_string(slo, "scope"), "host") != 0 ||
        (wanted && strcmp(wanted, fst_json_get_string(slo, "name")) != 0))
      continue;
    all->any_slo = true;
    int status = cli_fleet_check_current(daemon, fleet, 0, error);
    if (status < 0)
      return status;
    if (add_hosts(all, fst_json_get(slo, "hosts")) < 0)
      return fst_fail_memory(error);
  }
  return 0;
}

static int compare(const void *left, const void *right) {
  const ranked *a = left;
  const ranked *b = right;
  if (a->risk != b->risk)
    return FST_COMPARE(a->risk, b->risk);
  return a->level != b->level ? FST_COMPARE(a->level, b->level)
                              : strcmp(a->name, b->name);
}

static int print_json(const ranked *hosts, size_t count, fst_error *error) {
  fst_json *json = fst_json_new(true);
  if (!json)
    return fst_fail_memory(error);
  fst_json_object(json, NULL);
  fst_json_array(json, "hosts");
  for (size_t i = 0; i < count; i++) {
    fst_json_object(json, NULL);
    fst_json_string(json, "host", hosts[i].name);
    fst_json_number(json, "probability", hosts[i].risk);
    fst_json_string(json, "condition", cli_level_name(hosts[i].level));
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

static int print_ranking(ranking *all, size_t top, bool json,
                         fst_error *error) {
  if (!all->any_slo)
    return fst_fail(error, -EINVAL,
                    "only an SLO with Scope \"host\" gives each host a risk");
  size_t count = all->hosts ? fst_names_count(all->names) : 0;
  if (count)
    qsort(all->hosts, count, sizeof(ranked), compare);
  count = FST_MIN(count, top);
  if (json)
    return print_json(all->hosts, count, error);
  for (size_t i = 0; i < count; i++) {
    const ranked *host = &all->hosts[i];
    printf("%s\t", host->name);
    if (isfinite(host->risk))
      printf("%.6f", host->risk);
    printf("%s\t%s\n", isfinite(host->risk) ? "" : "-",
           cli_level_name(host->level));
  }
  return 0;
}

static int run(const cli_args *args, fst_error *error) {
  size_t top = INT32_MAX;
  if (cli_count(args, "top", 1, INT32_MAX, &top, error) < 0)
    return CLI_USAGE;
  const char *wanted = cli_value(args, "slo");
  ranking all = {.names = fst_names_new()};
  if (!all.names)
    return fst_fail_memory(error);
  cli_daemon daemon;
  int status = cli_daemon_read(args, FST_STORED_STATUS, &daemon, error);
  if (status == 0)
    status = cli_daemon_check_slo(&daemon, wanted, error);
  for (size_t i = 0; status == 0 && i < daemon.fleet_count; i++)
    status = add_fleet(&all, &daemon, daemon.fleets[i], wanted, error);
  if (status == 0)
    status = print_ranking(&all, top, cli_value(args, "json"), error);
  cli_daemon_release(&daemon);
  fst_names_free(all.names);
  free(all.hosts);
  return status;
}

const cli_command cli_hosts = {
    .name = "hosts",
    .operands = "",
    .summary = "Rank the daemon's hosts by rising risk, for schedulers",
    .details = "Prints host, probability (0 to 1, or - if unknown, which ranks "
               "last) and condition, with tabs between them. It fails rather "
               "than print stale answers.",
    .example = "hosts --slo jobs --top 1 | cut -f1",
    .flags = {cli_daemon_flags, flags},
    .run = run};
