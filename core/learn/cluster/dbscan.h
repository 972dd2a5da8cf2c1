/* DBSCAN (Ester, Kriegel, Sander and Xu, 1996), prepared once so that many
 * radii can be tried. */
#pragma once

#include "core/base/job.h"
#include "core/learn/cluster/kdtree.h"

typedef struct {
  const fst_point *points; /* borrowed */
  size_t count;
  double *reach; /* the least radius at which each point is a core point */
  fst_kdtree *index;
  uint32_t *queue;
} fst_dbscan;

/* A core point has `min_points` within the radius, itself included: from 1 to
 * FST_KDTREE_MOST_NEIGHBOURS. Release `dbscan` also after a failure. */
int fst_dbscan_prepare(fst_dbscan *dbscan, const fst_point *points,
                       size_t count, size_t min_points,
                       const fst_cancel *cancel);
void fst_dbscan_release(fst_dbscan *dbscan);

/* Labels noise 0, and the clusters from 1 in the order of their first core
 * points. A border point joins the first cluster that reaches it. Returns the
 * number of clusters, or -ECANCELED. */
int fst_dbscan_label(fst_dbscan *dbscan, double radius, uint32_t *labels,
                     const fst_cancel *cancel);
