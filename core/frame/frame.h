/* One closed step of a fleet: each host's metrics, and their aggregates.
 *
 * A frame depends only on the samples, not on the order they came in. It and
 * its strings are valid during the call that passes it. Indexes hold for one
 * frame: across frames, hosts and metrics are known by name. Frames come in
 * time order, with gaps where nothing reported; only after the fleet's clock
 * was corrected does time go back. Every value is finite and within +-1e30,
 * so it fits a float. Names are printable UTF-8. */
#pragma once

#include "core/base/duration.h"

#include <stddef.h>

typedef struct {
  const char *name;
  size_t hosts;     /* members with a value; may be 0 */
  double mean;      /* NaN if there are none */
  double deviation; /* the population's */
} fst_metric;

typedef struct {
  uint32_t metric;   /* an index into the frame's metrics */
  uint32_t instance; /* see fst_frame_instance */
  double value;
} fst_cell;

typedef struct {
  const char *name;
  bool member; /* false: here only because an SLO names it; in no aggregate */
  const fst_cell *cells; /* by rising metric; an unknown value has no cell */
  size_t cell_count;     /* 0 for a silent host */
} fst_host;

typedef struct {
  fst_time start;
  fst_time step;
  const fst_metric *metrics; /* sorted by name */
  size_t metric_count;
  const fst_host *hosts; /* sorted by name */
  size_t host_count;
  size_t reporting; /* members that still send */
  size_t silent;    /* members that stopped, and are not forgotten yet */
  /* Changes when the list of metrics or of hosts does, so that lookups by name
   * can be kept until then. Never 0, and not saved. */
  uint64_t layout;
  const char *const *instances;
} fst_frame;

/* The index of a metric or a host, or -1. */
int fst_frame_find_metric(const fst_frame *frame, const char *name);
int fst_frame_find_host(const fst_frame *frame, const char *name);

/* NULL if the host has no value for that metric. */
const fst_cell *fst_host_cell(const fst_host *host, size_t metric);

/* The disk, core or other instance that weighs most in a folded value, such as
 * "sdb"; "" if the metric is not folded. */
static inline const char *fst_frame_instance(const fst_frame *frame,
                                             const fst_cell *cell) {
  return cell->instance ? frame->instances[cell->instance] : "";
}
