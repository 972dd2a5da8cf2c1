/* The means of a fleet's largest roles, as further metrics for the states. */
#pragma once

#include "core/roles/roles.h"

/* A role's metric is named "METRIC<tab>ROLE": no name holds a tab. */
#define FST_ROLE_MARK '\t'

/* The two parts of such a name, for people. */
typedef struct {
  char metric[512];
  const char *role; /* NULL if the metric is the whole fleet's */
} fst_feature_name;

fst_feature_name fst_feature_name_of(const char *name);

/* Start it at zero. */
typedef struct {
  fst_metric *metrics; /* those of the last frame; their deviations are NaN */
  size_t count;
  /* By role and the frame's metric. */
  char **names;
  double *sums;
  size_t size;
  size_t roles[8], role_count;
  uint64_t frame_layout, role_layout;
} fst_role_means;

/* `roles` may be NULL. Where a role has most of a metric's hosts, the fleet's
 * mean says the same, and the role's is left out. */
int fst_role_means_step(fst_role_means *means, const fst_frame *frame,
                        const fst_role_list *roles);
void fst_role_means_release(fst_role_means *means);
