/* Incidents for people. Each takes what the journal gives as JSON. */
#pragma once

#include "core/codec/json.h"

void cli_print_incident_list(yajl_val incidents, bool with_fleet);
void cli_print_incident(yajl_val incident);

/* A Markdown page to start a post-mortem from. */
void cli_print_incident_review(yajl_val incident);
