/* Ranks series and hosts by their evidence. */
#pragma once

#include "core/causes/evidence.h"

/* A fleet's evidence, fetched a host at a time. */
typedef struct {
  /* Fills in at most one item for each metric, and returns how many. */
  size_t (*fetch)(const void *context, size_t host, fst_evidence *evidence);
  const void *context;
  size_t host_count;
  size_t metric_count;
  bool classic; /* rank by `statistic` alone */
} fst_evidence_source;

typedef struct {
  size_t host;
  size_t metric;
  fst_judgement verdict;
  bool host_silent; /* it stands for all the series of its host */
  size_t alike;     /* other hosts on which the same is notable */
} fst_ranked;

/* The caller provides both arrays, of `capacity` items. Best first; among
 * equals, in the source's order. */
typedef struct {
  size_t capacity;
  bool only_notable;
  fst_ranked *causes;
  size_t cause_count;
  fst_ranked *hosts; /* each host's best finding, with the host's score */
  size_t host_count;
} fst_ranking;

/* Ranks `count` hosts from `first` on. Of the others, only a few are read. */
int fst_rank(const fst_evidence_source *source, size_t first, size_t count,
             fst_ranking *ranking);
