/* Keeps a host's trails for as long as the frames list it. Our lists of hosts
 * and metrics mirror the last frame's, so a step looks nothing up by name. */
#include "core/causes/causes.h"

#include "core/base/array.h"
#include "core/causes/trails.h"

#include <stdlib.h>
#include <string.h>

/* Sorted names. */
typedef struct {
  char **names;
  size_t count;
} roster;

struct fst_causes {
  const fst_fleet_config *fleet;
  const fst_slo_config *slo;
  uint64_t layout; /* of the frame that is mirrored, or 0 */
  roster metrics;
  bool *excluded; /* by metric; NULL after loading */
  roster hosts;
  fst_trails *trails; /* by host */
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

fst_causes *fst_causes_new(const fst_fleet_config *fleet,
                           const fst_slo_config *slo) {
  fst_causes *causes = FST_ARRAY(fst_causes, 1);
  if (causes)
    *causes = (fst_causes){.fleet = fleet, .slo = slo};
  return causes;
}

void fst_causes_free(fst_causes *causes) {
  if (!causes)
    return;
  for (size_t i = 0; causes->trails && i < causes->hosts.count; i++)
    fst_trails_release(&causes->trails[i]);
  free(causes->trails);
  free(causes->excluded);
  roster_release(&causes->hosts);
  roster_release(&causes->metrics);
  free(causes);
}

static bool is_excluded(const fst_slo_config *slo, const char *metric) {
  return !strcmp(metric, slo->metric) ||
         fst_patterns_match(&slo->exclude, metric);
}

static int follow_metrics(fst_causes *causes, const fst_frame *frame) {
  size_t old_count = causes->metrics.count;
  bool *excluded = FST_ARRAY(bool, frame->metric_count);
  uint32_t *map = excluded ? roster_follow(&causes->metrics, frame,
                                           frame->metric_count, metric_name)
                           : NULL;
  if (!map) {
    free(excluded);
    return -ENOMEM;
  }
  bool moved = false;
  for (size_t i = 0, old = 0; i < frame->metric_count; i++) {
    while (old < old_count && (map[old] == FST_GONE || map[old] < i))
      old++;
    bool seen = old < old_count && map[old] == i;
    bool known = seen && causes->excluded;
    excluded[i] = known ? causes->excluded[old]
                        : is_excluded(causes->slo, metric_name(frame, i));
    if (seen && !known && excluded[i]) /* since the state was saved */
      map[old] = FST_GONE;
  }
  for (size_t i = 0; i < old_count; i++)
    moved |= map[i] != i;
  for (size_t i = 0; moved && i < causes->hosts.count; i++)
    fst_trails_renumber(&causes->trails[i], map);
  free(map);
  free(causes->excluded);
  causes->excluded = excluded;
  return 0;
}

static int follow_hosts(fst_causes *causes, const fst_frame *frame) {
  size_t old_count = causes->hosts.count;
  fst_trails *trails = FST_ARRAY(fst_trails, frame->host_count);
  uint32_t *map = trails ? roster_follow(&causes->hosts, frame,
                                         frame->host_count, host_name)
                         : NULL;
  if (!map) {
    free(trails);
    return -ENOMEM;
  }
  for (size_t i = 0; i < old_count; i++) {
    if (map[i] != FST_GONE && frame->hosts[map[i]].member)
      trails[map[i]] = causes->trails[i];
    else
      fst_trails_release(&causes->trails[i]);
  }
  free(map);
  free(causes->trails);
  causes->trails = trails;
  return 0;
}

/* Host i is compliant if compliant[i * stride] is. */
static int step(fst_causes *causes, const fst_frame *frame,
                const bool *compliant, size_t stride) {
  if (causes->layout != frame->layout) {
    causes->layout = 0;
    if (follow_metrics(causes, frame) < 0 || follow_hosts(causes, frame) < 0)
      return -ENOMEM;
    causes->layout = frame->layout;
  }
  fst_trail_rules rules = {&causes->fleet->tuning, frame->step,
                           causes->excluded};
  int status = 0;
  for (size_t i = 0; i < frame->host_count; i++)
    if (frame->hosts[i].member &&
        fst_trails_step(&causes->trails[i], &frame->hosts[i],
                        compliant[i * stride], &rules) < 0)
      status = -ENOMEM;
  return status;
}

int fst_causes_step(fst_causes *causes, const fst_frame *frame,
                    bool compliant) {
  return step(causes, frame, &compliant, 0);
}

int fst_causes_step_hosts(fst_causes *causes, const fst_frame *frame,
                          const bool *compliant) {
  return step(causes, frame, compliant, 1);
}

typedef struct {
  const fst_trails *trails;
  const fst_frame *frame;
} last_step;

static size_t fetch(const void *context, size_t host, fst_evidence *evidence) {
  const last_step *last = context;
  fst_trails_evidence(&last->trails[host], &last->frame->hosts[host], evidence);
  return last->trails[host].count;
}

static void report(const fst_ranking *ranking, const fst_frame *frame,
                   fst_diagnosis *diagnosis) {
  diagnosis->cause_count = ranking->cause_count;
  for (size_t i = 0; i < ranking->cause_count; i++) {
    const fst_finding *finding = &ranking->causes[i];
    const fst_host *host = &frame->hosts[finding->host];
    const fst_cell *cell = fst_host_cell(host, finding->metric);
    diagnosis->causes[i] =
        fst_cause_of(finding, host->name, metric_name(frame, finding->metric),
                     cell ? fst_frame_instance(frame, cell) : "");
  }
  diagnosis->host_count = ranking->host_count;
  for (size_t i = 0; i < ranking->host_count; i++) {
    fst_suspect *suspect = &diagnosis->hosts[i];
    suspect->score = ranking->hosts[i].verdict.score;
    fst_text_append(suspect->host, sizeof suspect->host, "%s",
                    host_name(frame, ranking->hosts[i].host));
  }
}

int fst_causes_diagnose(const fst_causes *causes, const fst_frame *frame,
                        const char *host, fst_diagnosis *diagnosis) {
  *diagnosis = (fst_diagnosis){0};
  int first = host ? fst_frame_find_host(frame, host) : 0;
  /* The layouts differ if the step ran out of memory. */
  if (first < 0 || causes->layout != frame->layout)
    return 0;
  last_step last = {causes->trails, frame};
  fst_evidence_source source = {.fetch = fetch,
                                .context = &last,
                                .host_count = frame->host_count,
                                .metric_count = frame->metric_count};
  fst_finding series[FST_MOST_CAUSES];
  fst_finding hosts[FST_MOST_CAUSES];
  fst_ranking ranking = {.capacity = FST_MOST_CAUSES,
                         .only_notable = true,
                         .causes = series,
                         .hosts = hosts};
  int status = fst_rank(&source, first, host ? 1 : frame->host_count, &ranking);
  report(&ranking, frame, diagnosis);
  return status;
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

void fst_causes_codec(fst_causes *causes, fst_codec *codec) {
  roster_codec(&causes->metrics, codec);
  roster_codec(&causes->hosts, codec);
  if (codec->loading && !codec->status) {
    causes->trails = FST_ARRAY(fst_trails, causes->hosts.count);
    fst_codec_allocated(codec, causes->trails);
  }
  for (size_t i = 0; i < causes->hosts.count && !codec->status; i++)
    fst_trails_codec(&causes->trails[i], causes->metrics.count, codec);
}
