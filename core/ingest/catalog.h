/* What each series' name means to a fleet. It is worked out once a name, and
 * shared by all the hosts that send it. */
#pragma once

#include "core/ingest/folding.h"
#include "core/ingest/slo_patterns.h"

/* Queues and series keep a meaning's number in this many bits. */
enum { FST_MEANING_BITS = 20, FST_NO_MEANING = (1 << FST_MEANING_BITS) - 1 };

/* Larger values are placeholders or garbage, and their squares overflow. */
#define FST_LARGEST_VALUE 1e30

/* In the order that a metric's series are kept in. */
typedef enum {
  FST_PART_VALUE, /* a host's own measurement */
  FST_PART_HOSTS, /* the sources of another daemon's fleet_metric */
  FST_PART_MEAN,
  FST_PART_DEVIATION,
  FST_PART_REPORTING, /* those of its fleet_hosts, which have no metric */
  FST_PART_SILENT,
  FST_PART_EXCLUDED,
  FST_PART_IGNORED /* other output of a fleetstate */
} fst_part;

typedef struct {
  fst_series_type type; /* see fst_meaning_set_type */
  double least, most;   /* a value outside them is unknown */
  fst_part part;
  fst_fold_by by;
  fst_device device;
  bool plain;  /* a host's own measurement, without a twin */
  bool folded; /* it has an instance */
  bool listed; /* frames list this instance's own value too */
  int metric;  /* in the catalog's metrics, or -1 */
  /* A series that an SLO names is folded like its peers, and kept apart too,
   * under this second meaning. Otherwise -1. */
  int twin;
  /* If it is its metric's only one and not folded, the metric's place in the
   * frame's list, which sets it. Otherwise -1. */
  int alone_at;
  size_t series;   /* how many hosts have it */
  fst_time newest; /* its latest sample, which may still be in a queue */
} fst_meaning;

static inline void fst_meaning_set_type(fst_meaning *meaning,
                                        const fst_series_type *type) {
  meaning->type = *type;
  meaning->least = fmax(type->min, -FST_LARGEST_VALUE);
  meaning->most = fmin(type->max, FST_LARGEST_VALUE);
}

typedef struct {
  size_t meanings;
  size_t series;
  uint64_t ratios;   /* see fst_slo_patterns_ratios */
  bool single;       /* it has only ever had one meaning, which is not folded */
  bool judged;       /* by an SLO */
  uint32_t position; /* in the frame's list, which sets it */
} fst_metric_use;

typedef struct {
  const fst_fleet_config *config;
  fst_slo_patterns slos;
  fst_names *names;
  fst_meaning *meanings; /* by name */
  size_t meaning_capacity;
  char **instances; /* by name, plus one; NULL if not folded */
  size_t instance_capacity;
  fst_names *metrics;
  fst_metric_use *uses; /* by metric */
  size_t use_capacity;
  size_t series_count;
  size_t listed_count;   /* the series among them whose meaning is `listed` */
  size_t metrics_in_use; /* those with a series */
  bool metrics_changed;  /* since the frame's list was made */
} fst_catalog;

/* Release it also after a failure. */
int fst_catalog_init(fst_catalog *catalog, const fst_fleet_config *config);
void fst_catalog_release(fst_catalog *catalog);

/* The number of a name's meaning, -ENOSPC past the limit, or -ENOMEM. */
int fst_catalog_find(fst_catalog *catalog, const char *name,
                     const fst_series_type *type);

/* The same for a name as `names` holds it, which may be a twin's. -ENOENT if
 * the configuration no longer has that twin. */
int fst_catalog_find_saved(fst_catalog *catalog, const char *name,
                           const fst_series_type *type);

/* Counts one more host's series, unless that would pass a limit. */
bool fst_catalog_acquire(fst_catalog *catalog, size_t meaning);
void fst_catalog_give_back(fst_catalog *catalog, size_t meaning);

/* Forgets the names that no host has, and none has sent since `time`. True if
 * there were any. */
bool fst_catalog_sweep(fst_catalog *catalog, fst_time time);

/* Orders meanings by metric, part and name, whatever their numbers. */
int fst_catalog_compare(const fst_catalog *catalog, size_t left, size_t right);
