#include "core/states/role_means.h"

#include "core/base/array.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of a larger role, so many hosts stand for all. */
enum { SAMPLED = 128 };

fst_feature_name fst_feature_name_of(const char *name) {
  const char *mark = strchr(name, FST_ROLE_MARK);
  fst_feature_name parts = {.role = mark ? mark + 1 : NULL};
  fst_text_append(parts.metric, sizeof parts.metric, "%.*s",
                  mark ? (int)(mark - name) : (int)strlen(name), name);
  return parts;
}

void fst_role_means_release(fst_role_means *means) {
  for (size_t i = 0; means->names && i < means->size; i++)
    free(means->names[i]);
  free((void *)means->names);
  free(means->sums);
  free(means->metrics);
  *means = (fst_role_means){0};
}

static void choose_roles(fst_role_means *means, const fst_role_list *roles) {
  size_t *chosen = means->roles;
  for (size_t r = 0; r < roles->count; r++) {
    size_t hosts = roles->items[r].host_count, at = means->role_count;
    /* A role that its levels define has no name that would last. */
    if (hosts < 2 || roles->items[r].by_levels)
      continue;
    if (at < FST_COUNT(means->roles))
      means->role_count++;
    for (; at && roles->items[chosen[at - 1]].host_count < hosts; at--)
      if (at < means->role_count)
        chosen[at] = chosen[at - 1];
    if (at < means->role_count)
      chosen[at] = r;
  }
  if (means->role_count < 2)
    means->role_count = 0;
}

static int lay_out(fst_role_means *means, const fst_frame *frame,
                   const fst_role_list *roles) {
  fst_role_means_release(means);
  choose_roles(means, roles);
  means->size = means->role_count * frame->metric_count;
  means->names = FST_ARRAY(char *, means->size);
  means->sums = FST_ARRAY(double, 2 * frame->metric_count);
  means->metrics = FST_ARRAY(fst_metric, means->size);
  if (!means->names || !means->sums || !means->metrics)
    return -ENOMEM;
  means->frame_layout = frame->layout;
  means->role_layout = roles->layout;
  return 0;
}

static int add_role(fst_role_means *means, const fst_frame *frame,
                    const fst_role *role, char **names) {
  double *sums = means->sums, *counts = sums + frame->metric_count;
  memset(sums, 0, 2 * frame->metric_count * sizeof *sums);
  size_t stride = (role->host_count + SAMPLED - 1) / SAMPLED;
  for (size_t i = 0; i < role->host_count; i += stride) {
    const fst_host *host = &frame->hosts[role->hosts[i]];
    for (size_t c = 0; host->member && c < host->cell_count; c++) {
      sums[host->cells[c].metric] += host->cells[c].value;
      counts[host->cells[c].metric]++;
    }
  }
  for (size_t m = 0; m < frame->metric_count; m++) {
    size_t hosts = (size_t)counts[m] * stride;
    if (!hosts || 2 * hosts > frame->metrics[m].hosts)
      continue;
    if (!names[m] && asprintf(&names[m], "%s%c%s", frame->metrics[m].name,
                              FST_ROLE_MARK, role->name) < 0) {
      names[m] = NULL;
      return -ENOMEM;
    }
    means->metrics[means->count++] = (fst_metric){.name = names[m],
                                                  .hosts = hosts,
                                                  .mean = sums[m] / counts[m],
                                                  .deviation = NAN};
  }
  return 0;
}

int fst_role_means_step(fst_role_means *means, const fst_frame *frame,
                        const fst_role_list *roles) {
  means->count = 0;
  if (!roles || roles->count < 2)
    return 0;
  bool same = frame->layout == means->frame_layout &&
              roles->layout == means->role_layout;
  int status = same ? 0 : lay_out(means, frame, roles);
  for (size_t r = 0; r < means->role_count && status == 0; r++)
    status = add_role(means, frame, &roles->items[means->roles[r]],
                      means->names + r * frame->metric_count);
  return status;
}
