#include "core/findings/findings.h"

#include "core/base/array.h"
#include "core/findings/detectors.h"

#include <math.h>
#include <stdlib.h>

/* Among thousands of hosts, one is always doing something new. Past so many
 * unusual findings a day, the bar for the next one rises. */
#define UNUSUAL_A_DAY 8.0

/* A change under this share of a metric's mean across the fleet is nothing. */
#define FLEET_FLOOR 0.02

/* All that a warm start hands over. */
typedef struct {
  fst_tracks tracks;
  fst_gauges gauges;
  fst_time ticked; /* the end of the last tick, or 0 */
  fst_time watched;
  double lately; /* unusual findings in about the last day */
} learned;

struct fst_findings {
  const fst_fleet_config *config;
  fst_ledger *ledger;
  learned past;
  fst_ledger *inherited; /* from a warm start, until the next step */
};

fst_findings *fst_findings_new(const fst_fleet_config *config) {
  fst_findings *findings = malloc(sizeof *findings);
  if (!findings)
    return NULL;
  *findings = (fst_findings){.config = config, .ledger = fst_ledger_new()};
  if (fst_tracks_init(&findings->past.tracks, config) == 0 && findings->ledger)
    return findings;
  fst_findings_free(findings);
  return NULL;
}

void fst_findings_free(fst_findings *findings) {
  if (!findings)
    return;
  fst_ledger_free(findings->ledger);
  fst_ledger_free(findings->inherited);
  fst_tracks_release(&findings->past.tracks);
  free(findings->past.gauges.items);
  free(findings);
}

static void set_floors(fst_tracks *tracks, const fst_frame *frame) {
  for (size_t i = 0; i < frame->metric_count; i++)
    if (tracks->numbers[i] != FST_UNTRACKED) {
      fst_tracked_metric *metric = &tracks->metrics[tracks->numbers[i]];
      metric->floor = fmax(metric->familiar.least,
                           FLEET_FLOOR * fabs(frame->metrics[i].mean));
    }
}

static bool has_values(const fst_host_tracks *host) {
  for (size_t i = 0; i < host->count; i++)
    if (host->items[i].count)
      return true;
  return false;
}

/* One host at a time, while its series are in the cache. */
static int take_values(learned *past, const fst_view *view, bool tick_ends) {
  double excess = fmax(past->lately / UNUSUAL_A_DAY - 1, 0);
  bool opened = false;
  int status = 0;
  for (size_t i = 0; i < view->frame->host_count && status >= 0; i++) {
    fst_host_tracks *host = past->tracks.in_frame[i];
    status = fst_tracks_add(&past->tracks, view->frame, i);
    if (status < 0 || !tick_ends ||
        (!view->frame->hosts[i].cell_count && !has_values(host)))
      continue;
    status = fst_detect_unusual(view, i, 1 + excess * excess);
    opened |= status > 0;
    fst_tracks_end_tick(host, view->now, view->tick);
  }
  if (tick_ends)
    past->lately = past->lately * exp(-(double)view->tick / FST_DAY) + opened;
  return FST_MIN(status, 0);
}

static int detect_slow(learned *past, const fst_view *view) {
  fst_time before = past->ticked ? past->ticked : view->frame->start;
  past->ticked = view->now;
  if (!fst_period_ended(before, view->now, FST_HOUR))
    return 0;
  bool block_ended = fst_period_ended(before, view->now, FST_LEVEL_BLOCK);
  if (block_ended) {
    fst_tracks_end_blocks(&past->tracks, before, view->now, view->tick);
    fst_tracks_sweep(&past->tracks, view->frame);
  }
  int status = fst_share_forecasters(&past->tracks, &past->gauges);
  if (status >= 0)
    status = fst_detect_growing(view, block_ended);
  return status < 0 ? status : fst_detect_odd(view);
}

static int detect(learned *past, const fst_view *view) {
  int status = fst_detect_silent(view);
  if (status >= 0)
    status = fst_tracks_follow(&past->tracks, view->frame);
  if (status < 0)
    return status;
  past->watched += view->frame->step;
  bool tick_ends = fst_period_ended(view->frame->start, view->now, view->tick);
  if (tick_ends)
    set_floors(&past->tracks, view->frame);
  status = take_values(past, view, tick_ends);
  if (status >= 0 && fst_period_ended(view->frame->start, view->now,
                                      fst_resource_period(view->frame->step)))
    status = fst_detect_filling(view, &past->gauges);
  return status >= 0 && tick_ends ? detect_slow(past, view) : status;
}

int fst_findings_step(fst_findings *findings, const fst_frame *frame,
                      const fst_role_list *roles, bool maintenance) {
  fst_view view = {.config = &findings->config->findings,
                   .frame = frame,
                   .roles = roles,
                   .tracks = &findings->past.tracks,
                   .ledger = findings->ledger,
                   .now = frame->start + frame->step,
                   .tick = FST_MAX(frame->step, FST_TICK)};
  fst_ledger_begin(findings->ledger, frame);
  if (maintenance)
    return 0;
  int status = findings->inherited
                   ? fst_ledger_inherit(findings->ledger, findings->inherited)
                   : 0;
  fst_ledger_free(findings->inherited);
  findings->inherited = NULL;
  if (status >= 0 && view.config->enable)
    status = detect(&findings->past, &view);
  fst_ledger_end(findings->ledger, frame);
  return status;
}

fst_finding_list fst_findings_all(const fst_findings *findings) {
  return fst_ledger_all(findings->ledger);
}

fst_finding_list fst_findings_changes(const fst_findings *findings) {
  return fst_ledger_changes(findings->ledger);
}

void fst_findings_mark_told(fst_findings *findings, size_t index,
                            fst_told told) {
  fst_ledger_mark_told(findings->ledger, index, told);
}

size_t fst_findings_open_count(const fst_findings *findings,
                               fst_finding_type kind) {
  return fst_ledger_open_count(findings->ledger, kind);
}

fst_time fst_findings_watched(const fst_findings *findings) {
  return findings->past.watched;
}

void fst_finding_describe(const fst_finding *finding, fst_json *json) {
  fst_json_object(json, NULL);
  fst_json_number(json, "id", finding->id);
  fst_json_number(json, "group", finding->group);
  fst_json_string(json, "kind", fst_finding_type_name(finding->kind));
  fst_json_string(json, "host", finding->host);
  fst_json_string(json, "metric", *finding->metric ? finding->metric : NULL);
  fst_json_string(json, "instance",
                  *finding->instance ? finding->instance : NULL);
  fst_json_number(json, "since", fst_seconds(finding->since));
  fst_json_number(json, "from", fst_seconds(finding->from));
  fst_json_number(json, "until", fst_seconds(finding->until));
  fst_json_number(json, "to", finding->to ? fst_seconds(finding->to) : NAN);
  fst_json_number(json, "eta",
                  finding->eta < 0 ? NAN : fst_seconds(finding->eta));
  fst_json_string(json, "text", finding->text);
  fst_json_end_object(json);
}

void fst_findings_describe(const fst_findings *findings, fst_json *json) {
  fst_finding_list all = fst_findings_all(findings);
  fst_json_array(json, "findings");
  for (size_t i = 0; i < all.count; i++)
    fst_finding_describe(all.items[i], json);
  fst_json_end_array(json);
  fst_json_number(json, "findings_watched",
                  findings->config->findings.enable
                      ? fst_seconds(findings->past.watched)
                      : NAN);
  fst_json_object(json, "open_findings");
  for (fst_finding_type kind = 0; kind < FST_FINDING_KINDS; kind++)
    fst_json_number(json, fst_finding_type_name(kind),
                    fst_findings_open_count(findings, kind));
  fst_json_end_object(json);
}

void fst_findings_adopt(fst_findings *findings, fst_findings *warmed) {
  learned own = findings->past;
  findings->past = warmed->past;
  warmed->past = own;
  fst_ledger_free(findings->inherited);
  findings->inherited = warmed->ledger;
  warmed->ledger = NULL;
  /* The two have had their frames from different framers. */
  findings->past.tracks.config = findings->config;
  findings->past.tracks.layout = findings->past.gauges.layout = 0;
}

void fst_findings_relearn(fst_findings *findings) {
  fst_tracks *tracks = &findings->past.tracks;
  fst_host_table_release(&tracks->hosts);
  tracks->series_count = tracks->layout = 0;
  findings->past.gauges.forecasters = 0;
  findings->past.watched = 0;
}

void fst_findings_codec(fst_findings *findings, fst_codec *codec) {
  fst_ledger_codec(findings->ledger, codec);
}

void fst_findings_models_codec(fst_findings *findings, fst_codec *codec) {
  learned *past = &findings->past;
  fst_tracks_codec(&past->tracks, codec);
  fst_codec_time(codec, &past->ticked);

  fst_codec_time(codec, &past->watched);
  FST_CODEC(codec, past->lately);
  FST_CODEC(codec, past->gauges.bar);
  fst_codec_size(codec, &past->gauges.forecasters, INT32_MAX);
}
