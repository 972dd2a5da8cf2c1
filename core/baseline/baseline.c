/* Keeps a host's series for as long as the frames list it. The lists of hosts
 * and metrics mirror the last frame's, so a step looks nothing up by name. */
#include "core/baseline/baseline.h"

#include "core/base/array.h"
#include "core/baseline/series.h"
#include "core/frame/host_table.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  char **items; /* sorted */
  size_t count;
} name_list;

struct fst_baseline {
  const fst_fleet_config *fleet;
  uint64_t layout; /* of the frame that is mirrored, or 0 */
  name_list metrics;
  fst_host_table hosts; /* of fst_host_baseline */
  bool marked;          /* the coming step is trouble for all */
};

static void release_names(name_list *list) {
  for (size_t i = 0; list->items && i < list->count; i++)
    free(list->items[i]);
  free(list->items);
}

static void release_host(void *item) {
  fst_host_baseline *own = item;
  free(own->items);
  *own = (fst_host_baseline){0};
}

fst_baseline *fst_baseline_new(const fst_fleet_config *fleet) {
  fst_baseline *baseline = FST_ARRAY(fst_baseline, 1);
  if (baseline)
    *baseline = (fst_baseline){
        .fleet = fleet,
        .hosts = {.size = sizeof(fst_host_baseline), .release = release_host}};
  return baseline;
}

void fst_baseline_free(fst_baseline *baseline) {
  if (!baseline)
    return;
  fst_host_table_release(&baseline->hosts);
  release_names(&baseline->metrics);
  free(baseline);
}

const fst_fleet_config *fst_baseline_fleet(const fst_baseline *baseline) {
  return baseline->fleet;
}

static int follow_metrics(fst_baseline *baseline, const fst_frame *frame) {
  name_list *old = &baseline->metrics;
  bool same = old->count == frame->metric_count;
  for (size_t i = 0; same && i < old->count; i++)
    same = !strcmp(old->items[i], frame->metrics[i].name);
  if (same)
    return 0;
  name_list next = {FST_ARRAY(char *, frame->metric_count),
                    frame->metric_count};
  int *map = FST_ARRAY(int, old->count);
  bool allocated = next.items && map;
  for (size_t i = 0; allocated && i < next.count; i++)
    allocated = (next.items[i] = strdup(frame->metrics[i].name));
  for (size_t i = 0; allocated && i < old->count; i++)
    map[i] = fst_frame_find_metric(frame, old->items[i]);
  for (size_t i = 0; allocated && i < fst_host_table_end(&baseline->hosts);
       i++) {
    fst_host_baseline *own = fst_host_table_item(&baseline->hosts, i);
    if (own)
      fst_host_baseline_renumber(own, map);
  }
  free(map);
  release_names(allocated ? old : &next);
  if (!allocated)
    return -ENOMEM;
  *old = next;
  return 0;
}

static int follow(fst_baseline *baseline, const fst_frame *frame) {
  if (baseline->layout == frame->layout)
    return 0;
  baseline->layout = 0;
  if (follow_metrics(baseline, frame) < 0 ||
      fst_host_table_follow(&baseline->hosts, frame) < 0)
    return -ENOMEM;
  baseline->layout = frame->layout;
  return 0;
}

/* NULL if the step ran out of memory. */
static fst_host_baseline *host_at(const fst_baseline *baseline,
                                  const fst_frame *frame, size_t host) {
  return baseline->layout == frame->layout
             ? fst_host_table_at(&baseline->hosts, host)
             : NULL;
}

int fst_baseline_mark_trouble(fst_baseline *baseline, const fst_frame *frame,
                              const char *host) {
  if (follow(baseline, frame) < 0)
    return -ENOMEM;
  fst_host_baseline *own =
      host ? fst_host_table_find(&baseline->hosts, host) : NULL;
  if (own)
    own->marked = true;
  baseline->marked |= !host;
  return 0;
}

int fst_baseline_step_as(fst_baseline *baseline, const fst_frame *frame,
                         fst_step_kind unmarked) {
  if (follow(baseline, frame) < 0)
    return -ENOMEM;
  int status = 0;
  for (size_t i = 0; i < frame->host_count; i++) {
    fst_host_baseline *own = fst_host_table_at(&baseline->hosts, i);
    fst_step_kind kind =
        baseline->marked || own->marked ? FST_STEP_TROUBLE : unmarked;
    own->marked = false;
    if (fst_host_baseline_step(own, &frame->hosts[i], kind, frame->step,
                               &baseline->fleet->tuning) < 0)
      status = -ENOMEM;
  }
  baseline->marked = false;
  return status;
}

int fst_baseline_step(fst_baseline *baseline, const fst_frame *frame) {
  return fst_baseline_step_as(baseline, frame, FST_STEP_CALM);
}

size_t fst_baseline_evidence(const fst_baseline *baseline,
                             const fst_frame *frame, size_t host,
                             fst_evidence *evidence) {
  const fst_host_baseline *own = host_at(baseline, frame, host);
  size_t count = own ? own->count : 0;
  for (size_t i = 0; i < count; i++)
    evidence[i] = fst_host_baseline_evidence(own, i, &baseline->fleet->tuning);
  return count;
}

bool fst_baseline_series(const fst_baseline *baseline, const fst_frame *frame,
                         size_t host, size_t metric, fst_evidence *evidence) {
  const fst_host_baseline *own = host_at(baseline, frame, host);
  int index = own ? fst_host_baseline_find(own, metric) : -1;
  if (index >= 0)
    *evidence =
        fst_host_baseline_evidence(own, index, &baseline->fleet->tuning);
  return index >= 0;
}

void fst_baseline_values(const fst_baseline *baseline, const fst_frame *frame,
                         size_t host, size_t metric,
                         double values[FST_BASELINE_VALUES]) {
  const fst_host_baseline *own = host_at(baseline, frame, host);
  int index = own ? fst_host_baseline_find(own, metric) : -1;
  for (size_t i = 0; i < FST_BASELINE_VALUES; i++)
    values[i] = NAN;
  if (index >= 0)
    fst_host_baseline_values(own, index, values);
}

static void names_codec(name_list *list, fst_codec *codec) {
  fst_codec_count(codec, &list->count);
  if (codec->loading &&
      !fst_codec_allocated(codec, list->items = FST_ARRAY(char *, list->count)))
    return;
  for (size_t i = 0; i < list->count && !codec->status; i++) {
    fst_codec_string(codec, &list->items[i]);
    if (i && !codec->status)
      fst_codec_require(codec, strcmp(list->items[i - 1], list->items[i]) < 0);
  }
}

static void host_codec(void *item, fst_codec *codec, void *context) {
  const fst_host_baseline *own = item;
  if (fst_codec_require(codec, !codec->loading || !own->items))
    fst_host_baseline_codec(item, ((name_list *)context)->count, codec);
}

/* All the names came first. */
static void load_version_1_hosts(fst_baseline *baseline, fst_codec *codec) {
  name_list names = {0};
  names_codec(&names, codec);
  for (size_t i = 0; i < names.count && !codec->status; i++) {
    void *own = fst_host_table_add(&baseline->hosts, names.items[i]);
    if (fst_codec_allocated(codec, own))
      host_codec(own, codec, &baseline->metrics);
  }
  release_names(&names);
}

void fst_baseline_codec(fst_baseline *baseline, fst_codec *codec) {
  if (codec->loading && baseline->metrics.items)
    return;
  names_codec(&baseline->metrics, codec);
  baseline->hosts.context = &baseline->metrics;
  if (codec->version < 2)
    load_version_1_hosts(baseline, codec);
  else
    fst_host_table_codec(&baseline->hosts, codec, host_codec);
}
