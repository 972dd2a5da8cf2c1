/* The paper runs DBSCAN and gives no parameters. No one radius suits every
 * fleet, or even every state of one, so we climb a ladder of radii and follow
 * each cluster until it merges with another. It is an island if it stayed apart
 * for long enough: a split that a slightly larger radius closes was a ripple,
 * not a gap. */
#include "core/states/islands.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/learn/cluster/dbscan.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RUNGS = 24, RECURRING = 3 };

static const double rung_ratio = 1.3;
/* As shares of all steps. */
static const double most_noise = 0.15, least_share = 0.01, small_share = 0.1;
static const double least_stay = 2.5; /* steps a visit */

typedef struct {
  size_t size;
  size_t visits;
  size_t core;               /* a step that is in it at every larger radius */
  size_t earlier[FST_SLOTS]; /* its steps, by the last model's states */
  size_t age;                /* the rungs below on which it stood apart */
  size_t lasting_parts;      /* among the clusters that merged into it */
  bool holds_islands;
  bool lasting;
  uint8_t island;
} cluster;

typedef struct {
  double radius;
  uint32_t *labels;
  cluster *clusters; /* by label */
  size_t count;
} rung;

typedef struct {
  fst_dbscan dbscan;
  const uint8_t *earlier;
  size_t earlier_sizes[FST_SLOTS];
  fst_grouping *grouping;
  uint8_t *islands; /* each step's */
  size_t island_count;
} ladder;

static int measure_rung(ladder *climb, rung *here, const fst_cancel *cancel) {
  int count =
      fst_dbscan_label(&climb->dbscan, here->radius, here->labels, cancel);
  if (count < 0)
    return count;
  free(here->clusters);
  here->clusters = FST_ARRAY(cluster, count + 1);
  if (!here->clusters)
    return -ENOMEM;
  here->count = count;
  for (size_t i = 0; i < climb->dbscan.count; i++) {
    cluster *group = &here->clusters[here->labels[i]];
    group->size++;
    group->visits += !i || here->labels[i] != here->labels[i - 1];
    group->earlier[climb->earlier ? climb->earlier[i] : 0]++;
    if (climb->dbscan.reach[i] <= here->radius)
      group->core = i;
  }
  return 0;
}

static bool is_substantial(const ladder *climb, const cluster *group) {
  return group->size >= fmax(climb->grouping->min_points,
                             least_share * climb->dbscan.count) &&
         group->size >= least_stay * group->visits;
}

static bool is_known(const ladder *climb, const cluster *group) {
  for (size_t slot = 1; slot < FST_SLOTS; slot++)
    if (3 * group->earlier[slot] > group->size + climb->earlier_sizes[slot])
      return true;
  return false;
}

/* The thin tail of a cloud breaks into small clumps by chance, so a small
 * cluster needs a wider gap. Once there are states to keep steady, it takes a
 * wider gap still to change them, and more than an incident that is over. */
static bool is_lasting(const ladder *climb, const rung *here, size_t label) {
  const cluster *group = &here->clusters[label];
  size_t steps = climb->dbscan.count;
  bool small = group->size < small_share * steps;
  if (!is_substantial(climb, group))
    return false;
  if (!climb->earlier)
    return group->age >= (small ? 2 : 1);
  if (small && is_known(climb, group))
    return true;
  return group->age >= 3 && (!small || group->visits >= RECURRING ||
                             here->labels[steps - 1] == label);
}

static cluster *heir_of(const rung *above, const cluster *group) {
  return &above->clusters[above->labels[group->core]];
}

/* Where lasting clusters merge, each becomes an island as it last stood. */
static void step_up(ladder *climb, rung *below, rung *above) {
  for (size_t label = 1; label <= below->count; label++) {
    cluster *group = &below->clusters[label], *heir = heir_of(above, group);
    group->lasting = group->holds_islands || is_lasting(climb, below, label);
    heir->lasting_parts += group->lasting;
    heir->holds_islands |= group->holds_islands || heir->lasting_parts > 1;
    if (is_substantial(climb, group))
      heir->age = FST_MAX(heir->age, group->age + 1);
  }
  for (size_t label = 1; label <= below->count; label++) {
    cluster *group = &below->clusters[label];
    if (group->lasting && !group->holds_islands &&
        heir_of(above, group)->holds_islands) {
      group->island = FST_MIN(climb->island_count + 1, (size_t)FST_SLOTS);
      climb->island_count++;
      climb->grouping->radius = fmin(climb->grouping->radius, below->radius);
    }
  }
  for (size_t i = 0; i < climb->dbscan.count; i++)
    if (!climb->islands[i])
      climb->islands[i] = below->clusters[below->labels[i]].island;
}

static bool is_top(const ladder *climb, const rung *here) {
  return here->count == 1 &&
         here->clusters[0].size < least_share * climb->dbscan.count;
}

/* Past the last rung, whatever still stands apart merges. */
static int climb_from(ladder *climb, rung rungs[2], double radius,
                      const fst_cancel *cancel) {
  memset(climb->islands, 0, climb->dbscan.count);
  climb->island_count = 0;
  climb->grouping->radius = NAN;
  for (size_t height = 0; height <= MOST_RUNGS; height++) {
    rung *here = &rungs[height % 2];
    here->radius = height < MOST_RUNGS ? radius : INFINITY;
    int status = measure_rung(climb, here, cancel);
    if (status < 0)
      return status;
    if (height)
      step_up(climb, &rungs[(height - 1) % 2], here);
    if (is_top(climb, here))
      break;
    radius *= rung_ratio;
  }
  return 0;
}

static bool is_usable(const ladder *climb) {
  size_t noise = 0;
  for (size_t i = 0; i < climb->dbscan.count; i++)
    noise += !climb->islands[i];
  return climb->island_count <= FST_MOST_STATES &&
         noise <= most_noise * climb->dbscan.count;
}

/* Starts where three steps in four are core points, and higher if that gives
 * too many islands or too much noise. */
static int find_islands(ladder *climb, rung rungs[2], double *scratch,
                        const fst_cancel *cancel) {
  size_t count = climb->dbscan.count;
  memcpy(scratch, climb->dbscan.reach, count * sizeof *scratch);
  /* Steps that repeat exactly would make it 0. */
  double radius = fmax(fst_quantile(scratch, count, 0.75), 0.02);
  for (size_t attempt = 0; attempt < MOST_RUNGS; attempt++) {
    int status = climb_from(climb, rungs, radius, cancel);
    if (status < 0 || !climb->island_count || is_usable(climb))
      return status;
    radius = climb->grouping->radius * rung_ratio;
  }
  climb->island_count = 0;
  return 0;
}

int fst_islands_find(const fst_point *points, size_t count,
                     const uint8_t *earlier, uint8_t *labels,
                     fst_grouping *grouping, const fst_cancel *cancel) {
  *grouping = (fst_grouping){.min_points = fmin(fmax(count / 200.0, 5), 16)};
  ladder climb = {.earlier = earlier, .grouping = grouping, .islands = labels};
  for (size_t i = 0; earlier && i < count; i++)
    climb.earlier_sizes[earlier[i]]++;
  rung rungs[2] = {{.labels = FST_ARRAY(uint32_t, count)},
                   {.labels = FST_ARRAY(uint32_t, count)}};
  double *scratch = FST_ARRAY(double, count);
  int status = rungs[0].labels && rungs[1].labels && scratch
                   ? fst_dbscan_prepare(&climb.dbscan, points, count,
                                        grouping->min_points, cancel)
                   : -ENOMEM;
  if (!status && count > 2 * grouping->min_points)
    status = find_islands(&climb, rungs, scratch, cancel);
  grouping->islands = FST_MAX(climb.island_count, (size_t)1);
  if (!climb.island_count) {
    memset(labels, 1, count);
    grouping->radius = NAN;
  }
  fst_dbscan_release(&climb.dbscan);
  for (size_t i = 0; i < 2; i++) {
    free(rungs[i].labels);
    free(rungs[i].clusters);
  }
  free(scratch);
  return status;
}
