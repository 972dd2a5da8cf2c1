#include "core/frame/frame.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

/* Metrics and hosts both begin with their name. */
static int compare_name(const void *name, const void *item) {
  return strcmp(name, *(const char *const *)item);
}

static int find(const char *name, const void *items, size_t count,
                size_t size) {
  const char *found =
      count ? bsearch(name, items, count, size, compare_name) : NULL;
  return found ? (int)((found - (const char *)items) / size) : -1;
}

int fst_frame_find_metric(const fst_frame *frame, const char *name) {
  return find(name, frame->metrics, frame->metric_count, sizeof(fst_metric));
}

int fst_frame_find_host(const fst_frame *frame, const char *name) {
  return find(name, frame->hosts, frame->host_count, sizeof(fst_host));
}

static int compare_metric(const void *metric, const void *cell) {
  return FST_COMPARE(*(const size_t *)metric, ((const fst_cell *)cell)->metric);
}

const fst_cell *fst_host_cell(const fst_host *host, size_t metric) {
  if (metric < host->cell_count && host->cells[metric].metric == metric)
    return &host->cells[metric];
  return host->cell_count ? bsearch(&metric, host->cells, host->cell_count,
                                    sizeof(fst_cell), compare_metric)
                          : NULL;
}
