#include "core/learn/cluster/dbscan.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

int fst_dbscan_prepare(fst_dbscan *dbscan, const fst_point *points,
                       size_t count, size_t min_points,
                       const fst_cancel *cancel) {
  *dbscan = (fst_dbscan){.points = points,
                         .count = count,
                         .reach = FST_ARRAY(double, count),
                         .index = fst_kdtree_new(points, count),
                         .queue = FST_ARRAY(uint32_t, count)};
  if (!dbscan->reach || !dbscan->index || !dbscan->queue)
    return -ENOMEM;
  for (size_t i = 0; i < count; i++) {
    if (fst_cancelled(cancel))
      return -ECANCELED;
    dbscan->reach[i] = fst_kdtree_reach(dbscan->index, points[i], min_points);
  }
  return 0;
}

void fst_dbscan_release(fst_dbscan *dbscan) {
  free(dbscan->reach);
  fst_kdtree_free(dbscan->index);
  free(dbscan->queue);
  *dbscan = (fst_dbscan){0};
}

int fst_dbscan_label(fst_dbscan *dbscan, double radius, uint32_t *labels,
                     const fst_cancel *cancel) {
  memset(labels, 0, dbscan->count * sizeof *labels);
  fst_kdtree_offer(dbscan->index, radius);
  int clusters = 0;
  for (size_t seed = 0; seed < dbscan->count; seed++) {
    if (labels[seed] || dbscan->reach[seed] > radius)
      continue;
    clusters++;
    size_t end =
        fst_kdtree_take(dbscan->index, dbscan->points[seed], dbscan->queue);
    for (size_t next = 0; next < end; next++) {
      if (fst_cancelled(cancel))
        return -ECANCELED;
      uint32_t point = dbscan->queue[next];
      labels[point] = clusters;
      if (dbscan->reach[point] <= radius)
        end += fst_kdtree_take(dbscan->index, dbscan->points[point],
                               dbscan->queue + end);
    }
  }
  return clusters;
}
