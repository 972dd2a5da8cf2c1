/* What is asked of Prometheus, and what the series of the answers are called.
 */
#pragma once

#include "sources/prometheus/answer.h"

/* The host of a series that lacks the host's label. */
#define FST_UNLABELLED_HOST "all"

typedef struct {
  /* {{LABEL}} in it stands for that label's value. NULL: the series' own. */
  const char *name;
  const char *promql;
  bool built_in;
} fst_query;

/* For node_exporter, under the names that collectd gives the same things. */
extern const fst_query fst_node_queries[];
extern const size_t fst_node_query_count;

/* Its selectors tell which hosts of that set are alive. */
#define FST_NODE_SIGNS_OF_LIFE "node_load1 or node_memory_MemAvailable_bytes"

/* The PromQL to send. `scrape` is the longest time between a host's samples.
 * The caller frees it; NULL if memory runs out. */
char *fst_query_text(const fst_query *query, const char *host_label,
                     fst_time step, fst_time scrape);

bool fst_query_has_selector(const char *promql);

/* The same for the time of each host's newest sample among the series that
 * `promql` selects. With a `step` it is rounded up to one, which is far cheaper
 * over many steps, but misses a sample that is stored after it is asked for. */
char *fst_query_probe(const char *promql, const char *host_label,
                      fst_time step);

/* Adds a series' names to `batch`, and gives `sample` their numbers. Labels
 * that are neither the host's nor in the name make it NAME{LABEL=VALUE,...}. */
int fst_query_name(const fst_query *query, const char *host_label,
                   fst_labels labels, fst_batch *batch, fst_sample *sample);
