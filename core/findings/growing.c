/* A level that keeps rising. A host has one such finding, for the series that
 * shows it best. */
#include "core/findings/detectors.h"

#include "core/base/array.h"
#include "core/forecast/time_left.h"

#include <math.h>

/* Amounts that are held rise for a reason. Work comes and goes in long waves,
 * and an unknown metric may be either. */
static const fst_rise_rule rules[] = {[FST_NATURE_USE] = {0.1, 7, 3},
                                      [FST_NATURE_UNKNOWN] = {0.25, 8, 7},
                                      [FST_NATURE_WORK] = {1, 0, 7}};

/* Disks and tables are meant to grow. It is news only if this would fill them.
 */
#define FILLED_WITHIN_DAYS 14

/* As a share of a host's memory. */
#define LEAST_LEAK 0.025

/* Hosts that were started together warm up together. If most of a role rise,
 * they must do so for this long, and twice that if the pace is falling. */
#define SHARED_RISE (3 * FST_DAY)

enum { PEERS_ASKED = 50 };

/* A series, or the share of a resource that is used. */
typedef struct {
  const fst_levels *levels; /* NULL if there is none */
  const fst_resource *resource;
  uint32_t metric;
  double now, jitter;
  fst_rise rise;
} level;

static level level_at(const fst_host_tracks *host, size_t index) {
  if (index < host->resource_count) {
    const fst_resource *resource = &host->resources[index];
    return (level){&resource->levels, resource, resource->metric,
                   resource->share,   0,        {0}};
  }
  const fst_track *track = &host->items[index - host->resource_count];
  /* The smoothed level lags, and the recent one is noisy. */
  float lag = fmaxf(fst_levels_daily_rise(&track->levels), 0) *
              FST_LEVEL_SMOOTHING / FST_DAY;
  return (level){
      &track->levels,
      NULL,
      track->metric,
      fminf(track->levels.now + lag, fmaxf(track->recent, track->levels.now)),
      track->jitter,
      {0}};
}

static level find_level(const fst_host_tracks *host, uint32_t metric,
                        const char *instance) {
  for (size_t i = 0; i < host->resource_count; i++)
    if (host->resources[i].metric == metric &&
        !strcmp(host->resources[i].instance, instance))
      return level_at(host, i);
  const fst_track *track = fst_track_find(host, metric);
  return track ? level_at(host, host->resource_count + (track - host->items))
               : (level){0};
}

/* One second a second, in any of the usual units. */
static bool is_clock(const level *one) {
  static const double days[] = {1, 24, 1440, 86400, 864e4, 864e5};
  for (size_t i = 0; i < FST_COUNT(days); i++)
    if (fabs(fst_levels_daily_rise(one->levels) / days[i] - 1) < 0.04)
      return true;
  return false;
}

/* Whether a filling finding says it already. */
static bool is_covered(const fst_host_tracks *host, const level *one) {
  return one->resource ? one->resource->filling : fst_memory_is_filling(host);
}

static fst_rise rise_of(const fst_view *view, const level *one) {
  const fst_tracked_metric *metric = &view->tracks->metrics[one->metric];
  const fst_resource *resource = one->resource;
  if (resource ? view->now - resource->heard > view->tick : metric->resource)
    return (fst_rise){0};
  fst_rise rise = fst_levels_rise(
      one->levels, fst_time_floor(view->now, FST_LEVEL_BLOCK),
      &rules[resource ? FST_NATURE_USE : metric->familiar.nature]);
  if (!rise.length)
    return rise;
  double grown = one->levels->now - rise.from;
  double daily = grown * FST_DAY / (double)rise.length;
  bool matters = !resource ? grown > fmax(metric->floor, 2 * one->jitter) &&
                                 (metric->familiar.nature || !is_clock(one))
                 : resource->kind == FST_RESOURCE_MEMORY
                     ? grown > LEAST_LEAK
                     : one->now + FILLED_WITHIN_DAYS * daily >= 1;
  return matters && one->now > rise.from ? rise : (fst_rise){0};
}

static float rise_from_past(const fst_levels *levels) {
  return fst_levels_last_day(levels) - fst_levels_past(levels);
}

/* The share of its peers in which the same level has risen too; NaN if it has
 * fewer than two. */
static double share_alike(const fst_view *view, size_t host, const level *own,
                          float (*rise)(const fst_levels *)) {
  if (!view->roles->count)
    return NAN;
  const fst_role *role = &view->roles->items[view->roles->of_host[host]];
  double others = 0, alike = 0;
  for (size_t i = 0; i < role->host_count;
       i += 1 + role->host_count / PEERS_ASKED) {
    level peer = find_level(view->tracks->in_frame[role->hosts[i]], own->metric,
                            own->resource ? own->resource->instance : "");
    if (role->hosts[i] == host || !peer.levels)
      continue;
    others++;
    alike += rise(peer.levels) > rise(own->levels) / 3;
  }
  return others >= 2 ? alike / others : NAN;
}

/* Peers that are quicker to warm up have stopped rising already. */
static bool may_be_warming(const fst_view *view, size_t host,
                           const level *one) {
  double pace =
      (one->levels->now - one->rise.from) * FST_DAY / (double)one->rise.length;
  bool slows = fst_levels_daily_rise(one->levels) < 0.8 * pace;
  return one->rise.length < SHARED_RISE * (slows ? 2 : 1) &&
         (share_alike(view, host, one, fst_levels_daily_rise) >= 0.5 ||
          share_alike(view, host, one, rise_from_past) >= 0.5);
}

static level find_best(const fst_view *view, size_t index) {
  const fst_host_tracks *host = view->tracks->in_frame[index];
  level best = {0};
  unsigned best_rank = UINT32_MAX;
  for (size_t i = 0; i < host->resource_count + host->count; i++) {
    level one = level_at(host, i);
    unsigned rank =
        one.resource ? 0 : view->tracks->metrics[one.metric].familiar.rank;
    if (rank >= best_rank)
      continue;
    one.rise = rise_of(view, &one);
    if (one.rise.length && !is_covered(host, &one) &&
        !may_be_warming(view, index, &one)) {
      best = one;
      best_rank = rank;
    }
  }
  return best;
}

static int claim_growth(const fst_view *view, size_t host, const level *one) {
  const char *metric = fst_names_get(view->tracks->names, one->metric);
  fst_claim claim =
      fst_claim_new(FST_FINDING_GROWING, view->frame->hosts[host].name, metric,
                    view->now - one->rise.length);
  claim.origin = one->rise.from;
  fst_unit unit = view->tracks->metrics[one->metric].familiar.unit;
  double scale = 1;
  if (one->resource) {
    claim.instance = one->resource->instance;
    fst_resource_append_name(one->resource, metric, claim.text,
                             sizeof claim.text);
    unit = FST_UNIT_PERCENT;
    scale = 100;
  } else {
    fst_text_append(claim.text, sizeof claim.text, "%.80s",
                    fst_metric_label(view->tracks, one->metric));
  }
  fst_text_append(
      claim.text, sizeof claim.text, " %s grown for %s, from %s to %s",
      !one->resource && fst_label_is_plural(view->tracks, one->metric) ? "have"
                                                                       : "has",
      fst_rough_duration(fst_seconds(one->rise.length)).text,
      fst_unit_text(unit, scale * one->rise.from).text,
      fst_unit_text(unit, scale * one->now).text);
  if (share_alike(view, host, one, fst_levels_daily_rise) == 0) {
    const fst_role *role = &view->roles->items[view->roles->of_host[host]];
    fst_text_append(claim.text, sizeof claim.text, ", unlike the other %zu %s",
                    role->host_count - 1, fst_peers_text(role).text);
  }
  return fst_ledger_claim(view->ledger, &claim);
}

/* It holds while the last day kept a part of the pace. */
static int follow_finding(const fst_view *view, size_t host,
                          const fst_finding *open) {
  const fst_host_tracks *own = view->tracks->in_frame[host];
  level one = find_level(own, fst_names_find(view->tracks->names, open->metric),
                         open->instance);
  if (!one.levels)
    return 0;
  if (is_covered(own, &one) || one.levels->now < fst_widen(one.levels->crest)) {
    fst_ledger_close(view->ledger, open);
    return 0;
  }
  one.rise =
      (fst_rise){FST_MAX(view->now - open->since, FST_HOUR), open->origin};
  double pace =
      (one.levels->now - open->origin) * FST_DAY / (double)one.rise.length;
  return one.now - open->origin >
                     rules[FST_NATURE_USE].share / 2 * fabs(open->origin) &&
                 pace > 0 && fst_levels_daily_rise(one.levels) >= pace / 4
             ? claim_growth(view, host, &one)
             : 0;
}

int fst_detect_growing(const fst_view *view, bool block_ended) {
  int status = 0;
  for (size_t i = 0; i < view->frame->host_count && status >= 0; i++) {
    const fst_host_tracks *host = view->tracks->in_frame[i];
    if (host->heard != view->now)
      continue;
    const fst_finding *open = fst_ledger_find(view->ledger, FST_FINDING_GROWING,
                                              view->frame->hosts[i].name, "");
    level best = block_ended && !open ? find_best(view, i) : (level){0};
    if (open)
      status = follow_finding(view, i, open);
    else if (best.levels)
      status = claim_growth(view, i, &best);
  }
  return status;
}
