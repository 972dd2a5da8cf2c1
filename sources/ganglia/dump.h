/* One XML dump of a gmond or a gmetad: the values that are fresh in it. */
#pragma once

#include "sources/io/unpack.h"
#include "sources/reader.h"

#include <string.h>
#include <sys/types.h>

/* What the gmond module publishes is no input. */
#define FST_GANGLIA_PREFIX "fleetstate."

static inline bool fst_ganglia_is_ours(const char *metric) {
  return strncmp(metric, FST_GANGLIA_PREFIX, strlen(FST_GANGLIA_PREFIX)) == 0;
}

typedef struct {
  char name[256];
  size_t first, end; /* its samples */
} fst_cluster;

/* A sample that gmetad would store as a rate. */
typedef struct {
  size_t sample;
  fst_time age;
  bool may_fall;
} fst_tally;

typedef struct {
  /* By the server's clock. Ganglia holds a value until the next replaces it, so
   * this is the time of all. */
  fst_time time;
  fst_batch *batch;
  fst_word *units; /* by series */
  fst_cluster *clusters;
  size_t cluster_count;
  fst_tally *tallies;
  size_t tally_count;
  fst_flaws skipped;    /* hosts and metrics that could not be read */
  char summarised[256]; /* a grid that lists no hosts, or "" */
  bool complete;
} fst_dump;

void fst_dump_free(fst_dump *dump);

typedef struct {
  size_t bytes, values;
} fst_dump_limits;

/* About 100,000 hosts with Ganglia's stock metrics. */
#define FST_DUMP_LIMITS ((fst_dump_limits){1 << 30, 4000000})

/* The input may be packed. A dump that breaks off is no failure if a host came
 * before that: it is not `complete`, and `skipped` says why. */
int fst_dump_read(fst_read_function *input, void *context,
                  fst_dump_limits limits, fst_dump **dump, fst_error *error);

/* These fail, saying what there is instead, if the dump has no values or if a
 * pattern matches no cluster. */
int fst_dump_check_values(const fst_dump *dump, fst_error *error);
int fst_dump_check_clusters(const fst_dump *dump, const fst_patterns *wanted,
                            fst_error *error);

/* Gives the samples the dump's time, and this interval. */
void fst_dump_stamp(fst_dump *dump, uint32_t interval);

/* Logs what was skipped, if anything was. */
void fst_dump_report(const fst_dump *dump, const char *origin,
                     const fst_logger *logger);
