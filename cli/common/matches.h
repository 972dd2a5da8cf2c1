/* What the patterns of a fleet's SLOs match. */
#pragma once

#include "core/base/names.h"
#include "core/codec/json.h"
#include "core/config/config.h"

/* The names to match against. Hosts and roles are NULL if they are not known.
 */
typedef struct {
  fst_names *metrics, *hosts, *roles;
} cli_inventory;

/* Prints it, or with `json` adds an object for each SLO to the open array.
 * Returns how many patterns match nothing, or an error. */
int cli_list_matches(const fst_fleet_config *fleet,
                     const cli_inventory *inventory, fst_json *json,
                     fst_error *error);
