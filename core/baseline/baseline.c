/* Keeps a host's series for as long as the frames list it. Our lists of hosts
 * and metrics mirror the last frame's, so a step looks nothing up by name. */
#include "core/baseline/baseline.h"

#include "core/base/array.h"
#include "core/baseline/series.h"

#include <stdlib.h>
#include <string.h>

/* Sorted names. */
typedef struct {
  char **names;
  size_t count;
} roster;

struct fst_baseline {
  const fst_fleet_config *fleet;
  uint64_t layout; /* of the frame that is mirrored, or 0 */
  roster metrics;
  bool troubled; /* all hosts, in the coming step */
  roster hosts;
  fst_host_baseline *own; /* by host */
};

static void roster_release(roster *list) {
  for (size_t i = 0; i < list->count; i++)
    free(list->names[i]);
  free(list->names);
  *list = (roster){0};
}

static const char *metric_name(const fst_frame *frame, size_t index) {
  return frame->metrics[index].name;
}

static const char *host_name(const fst_frame *frame, size_t index) {
  return frame->hosts[index].name;
}

/* Replaces the list by the frame's `count` names. Returns where each of the
 * old ones went, for the caller to free; or NULL, and nothing has changed. */
static uint32_t *roster_follow(roster *list, const fst_frame *frame,
                               size_t count,
                               const char *(*name)(const fst_frame *, size_t)) {
  roster next = {FST_ARRAY(char *, count), 0};
  uint32_t *map = FST_ARRAY(uint32_t, list->count);
  bool allocated = next.names && map;
  size_t old = 0;
  for (; allocated && next.count < count; next.count++) {
    const char *wanted = name(frame, next.count);
    while (old < list->count && strcmp(list->names[old], wanted) < 0)
      map[old++] = FST_GONE;
    if (old < list->count && !strcmp(list->names[old], wanted))
      map[old++] = next.count;
    else
      allocated = (next.names[next.count] = strdup(wanted));
  }
  if (!allocated) {
    roster_release(&next);
    free(map);
    return NULL;
  }
  for (size_t i = 0; i < list->count; i++) {
    if (i >= old)
      map[i] = FST_GONE;
    if (map[i] != FST_GONE) {
      next.names[map[i]] = list->names[i];
      list->names[i] = NULL;
    }
  }
  roster_release(list);
  *list = next;
  return map;
}

fst_baseline *fst_baseline_new(const fst_fleet_config *fleet) {
  fst_baseline *baseline = FST_ARRAY(fst_baseline, 1);
  if (baseline)
    *baseline = (fst_baseline){.fleet = fleet};
  return baseline;
}

void fst_baseline_free(fst_baseline *baseline) {
  if (!baseline)
    return;
  for (size_t i = 0; baseline->own && i < baseline->hosts.count; i++)
    fst_host_baseline_release(&baseline->own[i]);
  free(baseline->own);
  roster_release(&baseline->hosts);
  roster_release(&baseline->metrics);
  free(baseline);
}

static int follow_metrics(fst_baseline *baseline, const fst_frame *frame) {
  size_t old_count = baseline->metrics.count;
  uint32_t *map = roster_follow(&baseline->metrics, frame, frame->metric_count,
                                metric_name);
  if (!map)
    return -ENOMEM;
  bool moved = false;
  for (size_t i = 0; i < old_count; i++)
    moved |= map[i] != i;
  for (size_t i = 0; moved && i < baseline->hosts.count; i++)
    fst_host_baseline_renumber(&baseline->own[i], map);
  free(map);
  return 0;
}

static int follow_hosts(fst_baseline *baseline, const fst_frame *frame) {
  size_t old_count = baseline->hosts.count;
  fst_host_baseline *own = FST_ARRAY(fst_host_baseline, frame->host_count);
  uint32_t *map =
      own ? roster_follow(&baseline->hosts, frame, frame->host_count, host_name)
          : NULL;
  if (!map) {
    free(own);
    return -ENOMEM;
  }
  for (size_t i = 0; i < old_count; i++) {
    if (map[i] != FST_GONE && frame->hosts[map[i]].member)
      own[map[i]] = baseline->own[i];
    else
      fst_host_baseline_release(&baseline->own[i]);
  }
  free(map);
  free(baseline->own);
  baseline->own = own;
  return 0;
}

static int follow(fst_baseline *baseline, const fst_frame *frame) {
  if (baseline->layout == frame->layout)
    return 0;
  baseline->layout = 0;
  if (follow_metrics(baseline, frame) < 0 || follow_hosts(baseline, frame) < 0)
    return -ENOMEM;
  baseline->layout = frame->layout;
  return 0;
}

int fst_baseline_mark_trouble(fst_baseline *baseline, const fst_frame *frame,
                              const char *host) {
  if (follow(baseline, frame) < 0)
    return -ENOMEM;
  int index = host ? fst_frame_find_host(frame, host) : -1;
  if (index >= 0)
    baseline->own[index].troubled = true;
  baseline->troubled |= !host;
  return 0;
}

int fst_baseline_step(fst_baseline *baseline, const fst_frame *frame) {
  if (follow(baseline, frame) < 0)
    return -ENOMEM;
  fst_baseline_rules rules = {&baseline->fleet->tuning, frame->step};
  int status = 0;
  for (size_t i = 0; i < frame->host_count; i++) {
    fst_host_baseline *own = &baseline->own[i];
    if (frame->hosts[i].member &&
        fst_host_baseline_step(own, &frame->hosts[i],
                               !baseline->troubled && !own->troubled,
                               &rules) < 0)
      status = -ENOMEM;
    own->troubled = false;
  }
  baseline->troubled = false;
  return status;
}

size_t fst_baseline_evidence(const fst_baseline *baseline,
                             const fst_frame *frame, size_t host,
                             fst_evidence *evidence) {
  if (baseline->layout != frame->layout) /* the step ran out of memory */
    return 0;
  fst_host_baseline_evidence(&baseline->own[host], &frame->hosts[host],
                             evidence);
  return baseline->own[host].count;
}

static void roster_codec(roster *list, fst_codec *codec) {
  size_t count = list->count;
  fst_codec_count(codec, &count);
  if (codec->loading) {
    list->names = FST_ARRAY(char *, count);
    if (!fst_codec_allocated(codec, list->names))
      return;
    list->count = count;
  }
  for (size_t i = 0; i < count && !codec->status; i++) {
    fst_codec_string(codec, &list->names[i]);
    if (i && !codec->status)
      fst_codec_require(codec, strcmp(list->names[i - 1], list->names[i]) < 0);
  }
}

void fst_baseline_codec(fst_baseline *baseline, fst_codec *codec) {
  if (codec->loading && baseline->own)
    return;
  roster_codec(&baseline->metrics, codec);
  roster_codec(&baseline->hosts, codec);
  if (codec->loading && !codec->status) {
    baseline->own = FST_ARRAY(fst_host_baseline, baseline->hosts.count);
    fst_codec_allocated(codec, baseline->own);
  }
  for (size_t i = 0; i < baseline->hosts.count && !codec->status; i++)
    fst_host_baseline_codec(&baseline->own[i], baseline->metrics.count, codec);
}
