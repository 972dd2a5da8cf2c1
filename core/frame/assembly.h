/* Builds the frame of a step whose samples have all been settled. */
#pragma once

#include "core/base/stats.h"
#include "core/frame/frame.h"
#include "core/ingest/roster.h"

/* One metric's values in a step. The members' are summed as distances from the
 * first, which keeps the precision and needs no division. */
typedef struct {
  size_t count;
  double first, sum, squares;
  fst_moments sites;
} fst_aggregate;

/* Start it at zero. */
typedef struct {
  fst_frame frame;
  fst_metric *metrics;
  size_t metric_capacity;
  fst_aggregate *aggregates; /* by metric */
  size_t aggregate_capacity;
  fst_host *hosts;
  size_t host_capacity;
  fst_host_detail *details;
  size_t detail_capacity;
  fst_sender **senders; /* by host */
  size_t sender_capacity;
  fst_cell *cells;
  size_t cell_capacity;
  uint8_t *flags; /* by cell */
  size_t flag_capacity;
  fst_cell *instances;
  size_t instance_capacity;
  size_t instance_count;
  uint32_t *resets;
  size_t reset_capacity;
  size_t reset_count;
  uint32_t *cell_hosts; /* by cell; only under Merge */
  size_t cell_hosts_capacity;
  bool hosts_changed;    /* one that was listed has been removed */
  fst_time held_until;   /* the latest expiry of a live series */
  fst_time first_expiry; /* the earliest of any series */
} fst_assembly;

void fst_assembly_release(fst_assembly *assembly);

/* Fills `frame` but for its absences, and empties the series for the next step.
 * After -ENOMEM it may be tried again. */
int fst_assemble(fst_assembly *assembly, fst_roster *roster,
                 const fst_settling *settling);
