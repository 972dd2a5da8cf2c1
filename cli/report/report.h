/* The parts of `fleetstate report`. A source describes its fleets in one JSON
 * document, and the page draws that. */
#pragma once

#include "cli/common/command.h"
#include "cli/report/review.h"

/* What the page shows of one fleet. */
typedef struct {
  yajl_val present;  /* as in status.json */
  yajl_val states;   /* as in report.json, with the timeline; may be NULL */
  const char *stale; /* why `present` is not of the present, or NULL */
  report_review **reviews;
  size_t review_count;
} report_fleet;

/* Adds the fleet to the open array. */
void report_fleet_describe(const report_fleet *fleet, fst_json *json);

/* Frees the reviews, and their array. */
void report_fleet_release(report_fleet *fleet);

/* The sources. They add to the open array. */
int report_from_input(const cli_args *args, fst_json *json, fst_error *error);
int report_from_daemon(const cli_args *args, fst_json *json, fst_error *error);

/* The page, before and after its data. The build makes them from
 * cli/report/page. */
extern const unsigned char report_page_head[], report_page_tail[];
