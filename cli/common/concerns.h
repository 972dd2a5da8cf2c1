/* What `status` and `check` make of the daemon's status, so that they agree. */
#pragma once

#include "cli/common/daemon.h"

/* By rising gravity: a known problem outranks a lack of knowledge. */
typedef enum { CLI_OK, CLI_UNKNOWN, CLI_WARNING, CLI_CRITICAL } cli_level;

typedef struct {
  void (*take)(void *context, cli_level level, const char *text);
  void *context;
} cli_concerns;

/* The daemon's own troubles, and the sinks that fail. */
void cli_daemon_concerns(const cli_daemon *daemon, const cli_concerns *to);

/* Lost hosts and sites, and templates that make too few SLOs. */
void cli_fleet_concerns(yajl_val fleet, const cli_concerns *to);

/* False under a silence. */
bool cli_host_is_lost(yajl_val fleet, const char *host);

/* Like cli_daemon_check_fresh, but it also fails as soon as the daemon itself
 * has noticed that no values arrive. */
int cli_fleet_check_current(const cli_daemon *daemon, yajl_val fleet,
                            fst_time most_age, fst_error *error);

/* Of an SLO, or one of its hosts. */
cli_level cli_level_of(yajl_val subject);

/* "OKAY", "UNKNOWN", "WARNING" or "FAILURE" */
const char *cli_level_name(cli_level level);

/* The last notice of an SLO's present condition, or NULL. */
yajl_val cli_last_notice(yajl_val fleet, yajl_val slo);

/* A fleet's SLOs, the worst first. The caller frees the array; NULL if memory
 * runs out. */
yajl_val *cli_slos_by_gravity(yajl_val fleet, size_t *count);

/* "web1, web2, web3 and 9 more". Start it at zero. */
typedef struct {
  size_t count;
  char text[400];
} cli_name_list;

void cli_name_list_add(cli_name_list *list, const char *name);

/* `count` is of all the names, of which only some may have been added. */
const char *cli_name_list_end(cli_name_list *list, size_t count);
