/* The paper runs DBSCAN and gives no parameters. No one radius suits every
 * fleet, so we climb a ladder of them. A rung's clusters count if they are
 * large and the fleet stays in them, and a rung counts if the next one agrees:
 * a split that a slightly larger radius closes was a ripple, not a gap. */
#include "core/states/islands.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/learn/cluster/dbscan.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RUNGS = 24 };

static const double rung_ratio = 1.3;
/* As shares of all steps. */
static const double most_noise = 0.12, least_share = 0.01, small_share = 0.1;
static const double least_stay = 2.5; /* steps a visit */

typedef struct {
  size_t size;
  size_t visits;
  uint8_t island;
} cluster;

typedef struct {
  fst_dbscan dbscan;
  size_t min_points;
  uint32_t *labels;
  cluster *clusters;
} ladder;

typedef struct {
  size_t islands;
  size_t steps; /* in them */
  size_t smallest;
  size_t age; /* how many rungs below had as many islands */
} rung;

/* Gives each cluster that qualifies an island's number. */
static rung judge_clusters(const ladder *climb, size_t cluster_count) {
  size_t count = climb->dbscan.count, previous = 0;
  cluster *clusters = climb->clusters;
  memset(clusters, 0, (cluster_count + 1) * sizeof *clusters);
  for (size_t i = 0; i < count; i++) {
    size_t label = climb->labels[i];
    clusters[label].size++;
    clusters[label].visits += label != previous;
    previous = label;
  }
  rung found = {.smallest = count};
  for (size_t c = 1; c <= cluster_count; c++)
    if (clusters[c].size >= fmax(climb->min_points, least_share * count) &&
        clusters[c].size >= least_stay * clusters[c].visits) {
      clusters[c].island = ++found.islands;
      found.steps += clusters[c].size;
      found.smallest = FST_MIN(found.smallest, clusters[c].size);
    }
  return found;
}

/* Any smaller radius leaves too much noise. */
static double lowest_radius(const ladder *climb, double *scratch) {
  size_t count = climb->dbscan.count;
  memcpy(scratch, climb->dbscan.reach, count * sizeof *scratch);
  /* Steps that repeat exactly would make it 0. */
  return fmax(fst_quantile(scratch, count, 0.75), 0.02);
}

static int climb_ladder(ladder *climb, double radius, uint8_t *labels,
                        fst_grouping *grouping, const fst_cancel *cancel) {
  size_t count = climb->dbscan.count;
  rung below = {0};
  for (size_t tried = 0; tried < MOST_RUNGS; tried++) {
    int clusters =
        fst_dbscan_label(&climb->dbscan, radius, climb->labels, cancel);
    if (clusters < 0)
      return clusters;
    rung here = judge_clusters(climb, clusters);
    here.age = here.islands == below.islands ? below.age + 1 : 0;
    /* The thin tail of a cloud breaks into small clumps by chance. */
    size_t least_age = here.smallest < small_share * count ? 2 : 1;
    if (here.age >= least_age && here.islands <= FST_MOST_STATES &&
        here.islands >= FST_MAX(grouping->islands, (size_t)2) &&
        here.steps >= (1 - most_noise) * count) {
      grouping->islands = here.islands;
      grouping->radius = radius;
      for (size_t i = 0; i < count; i++)
        labels[i] = climb->clusters[climb->labels[i]].island;
    }
    if (clusters == 1 && here.steps > (1 - least_share) * count)
      break;
    below = here;
    radius *= rung_ratio;
  }
  return 0;
}

int fst_islands_find(const fst_point *points, size_t count, uint8_t *labels,
                     fst_grouping *grouping, const fst_cancel *cancel) {
  ladder climb = {.min_points = fmin(fmax(count / 200.0, 5), 16),
                  .labels = FST_ARRAY(uint32_t, count),
                  .clusters = FST_ARRAY(cluster, count + 1)};
  double *scratch = FST_ARRAY(double, count);
  memset(labels, 1, count);
  *grouping = (fst_grouping){
      .islands = 1, .min_points = climb.min_points, .radius = NAN};
  int status = climb.labels && climb.clusters && scratch
                   ? fst_dbscan_prepare(&climb.dbscan, points, count,
                                        climb.min_points, cancel)
                   : -ENOMEM;
  if (!status && count > 2 * climb.min_points)
    status = climb_ladder(&climb, lowest_radius(&climb, scratch), labels,
                          grouping, cancel);
  fst_dbscan_release(&climb.dbscan);
  free(climb.labels);
  free(climb.clusters);
  free(scratch);
  return status;
}
