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

/* What only some stages need to know of a host. */
typedef struct {
  const uint8_t *flags; /* by cell; NULL if none has any */
  /* Each instance's own value, for the metrics that are folded by the worst:
   * all of df, disk_time, and a <Fold> by the least or the greatest. They are
   * sorted by metric, and then by the series' name. */
  const fst_cell *instances;
  size_t instance_count;
  /* The metrics, by rising index, that a ratio must not take from this host in
   * this step. A host has no cell for them: a counter was reset, or another of
   * the same ratio was. A site has, but its hosts behind them differ. */
  const uint32_t *resets;
  size_t reset_count;
  const uint32_t *cell_hosts; /* a site's, by cell: the hosts behind the mean */
  fst_time heard;             /* the time of its last sample */
  size_t hosts; /* that it stands for: 1, or as many as the site has or had */
  fst_time offset; /* of its clock, if it is left out for that; else 0 */
  bool silent;
  bool site; /* another daemon's fleet: its cells are means over its hosts */
} fst_host_detail;

enum {
  FST_CELL_HELD = 1 /* the step had no sample, so the last value is repeated */
};

/* A member or a site that has stopped sending. */
typedef struct {
  const char *name;
  fst_time heard; /* the time of its last sample */
  size_t hosts;   /* 1, or as many as the site had */
  bool site;
  /* False if it left as hosts do under autoscaling, or was replaced. A lost one
   * is listed past Forget, until it returns or is retired. */
  bool lost;
  /* Not 0: it still sends, but its clock is so far from the server's. If none
   * of its values has counted, `heard` is when that was noticed. */
  fst_time offset;
} fst_absence;

typedef struct {
  fst_time start;
  fst_time step;
  /* Of the gap before this frame, the part that was no real time: the fleet
   * went from the server's past to its present, or on into its future. Only
   * live. */
  fst_time leap;
  const fst_metric *metrics; /* sorted by name */
  size_t metric_count;
  const fst_host *hosts; /* sorted by name */
  size_t host_count;
  const fst_host_detail *details; /* see fst_frame_detail */
  /* By host: under a silence of its own. NULL if none is. The engine sets it.
   */
  const bool *muted;
  size_t reporting;            /* members that still send */
  size_t silent;               /* members that stopped, here or at a site */
  size_t lost;                 /* the hosts behind the absences that are lost */
  const fst_absence *absences; /* sorted by name */
  size_t absence_count;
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

/* Of `frame->hosts[host]`. All zero if the frame's maker gave none. */
static inline const fst_host_detail *fst_frame_detail(const fst_frame *frame,
                                                      size_t host) {
  static const fst_host_detail none;
  return frame->details ? &frame->details[host] : &none;
}

static inline bool fst_frame_is_muted(const fst_frame *frame, size_t host) {
  return frame->muted && frame->muted[host];
}

/* `cell` is one of the cells of `frame->hosts[host]`. */
static inline bool fst_cell_is_held(const fst_frame *frame, size_t host,
                                    const fst_cell *cell) {
  const uint8_t *flags = fst_frame_detail(frame, host)->flags;
  return flags && flags[cell - frame->hosts[host].cells] & FST_CELL_HELD;
}

/* The disk, core or other instance that weighs most in a folded value, such as
 * "sdb"; "" if the metric is not folded. For one of a host's `instances`, its
 * own name. */
static inline const char *fst_frame_instance(const fst_frame *frame,
                                             const fst_cell *cell) {
  return cell->instance ? frame->instances[cell->instance] : "";
}
