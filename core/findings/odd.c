/* A host that stays unlike the others of its role. Levels are compared as
 * ratios, with the median and the quartiles, which a few sick hosts cannot
 * move. */
#include "core/findings/detectors.h"

#include "core/base/array.h"
#include "core/base/stats.h"

#include <stdlib.h>

enum { FEWEST_HOSTS = 5, HOURS_APART = 8, MOST_HOURS = 255 };

/* An hour counts as one apart from this ratio on. */
#define APART 1.25

/* The least spread of a role's levels, as a ratio's logarithm. */
#define LEAST_SPREAD 0.03

/* What it takes to be odd: a ratio to the median, a number of deviations, and
 * a multiple of the distance at which the bulk of the hosts ends. */
typedef struct {
  double above, below, deviations, past_bulk;
} rule;

static const rule always_was = {1.5, 2, 1, 2.5};
static const rule has_become = {1.4, 2, 0.5, 1.5};
static const rule stays = {1.25, 1.5, 0.4, 1};

/* It has become odd if its ratio to the median has moved this much. */
#define CHANGE 1.35

/* The least ratio of the last day's means. */
#define ALL_DAY 1.35

/* If more of its series stay apart, a role's hosts were never alike. */
#define MOST_APART (1 / 3.0)

/* What shows a host's oddness best. */
typedef struct {
  const fst_track *track; /* NULL if nothing does */
  double median, weight;
} evidence;

typedef struct {
  size_t next;             /* among the host's series */
  fst_track *track;        /* of the metric at hand, or NULL */
  const fst_finding *open; /* or NULL */
  evidence best;
} peer;

/* One metric across one role. */
typedef struct {
  const fst_view *view;
  peer *peers;
  size_t peer_count;
  bool guessed; /* the role */
  double *scratch;
  size_t series, apart; /* of the role, so far, that are above their floors */
  const fst_tracked_metric *metric;
  size_t count; /* of the peers that have it */
  /* The medians of the levels: now, over the last day, and earlier. */
  double median, day, past;
  double spread, bulk[2]; /* logarithms; the bulk's lower and upper reach */
} comparison;

/* A ratio's logarithm, in which levels that are next to nothing are alike. */
static double distance(const comparison *all, double level, double from) {
  double least = all->metric->floor + 1e-30;
  return log((fmax(level, 0) + least) / (fmax(from, 0) + least));
}

static float recent_of(const fst_track *track) { return track->recent; }
static float level_of(const fst_track *track) { return track->levels.now; }
static float day_of(const fst_track *track) {
  return fst_levels_last_day(&track->levels);
}
static float past_of(const fst_track *track) {
  return fst_levels_past(&track->levels);
}

/* Leaves the values in the scratch. */
static double median_of(const comparison *all,
                        float (*value_of)(const fst_track *)) {
  size_t count = 0;
  for (size_t i = 0; i < all->peer_count; i++)
    if (all->peers[i].track && !isnan(value_of(all->peers[i].track)))
      all->scratch[count++] = value_of(all->peers[i].track);
  return fst_quantile(all->scratch, count, 0.5);
}

/* Returns whether any host has been apart for long enough. */
static bool count_hours(comparison *all) {
  double least = all->metric->floor;
  double median = median_of(all, recent_of) + least;
  bool any = false;
  for (size_t i = 0; i < all->peer_count; i++) {
    fst_track *track = all->peers[i].track;
    if (!track)
      continue;
    double level = track->recent + least;
    unsigned hours = track->odd_hours;
    /* A noisy series is often apart, but not always on one side. */
    if (hours <= 1)
      track->odd_above = level > median;
    hours = (track->odd_above ? level > APART * median : level * APART < median)
                ? FST_MIN(hours + 1, MOST_HOURS)
                : hours * 3 / 4;
    track->odd_hours = hours;
    any |= hours >= HOURS_APART;
    all->series += level > 2 * least;
    all->apart += level > 2 * least && hours >= HOURS_APART;
  }
  return any && median >= 0;
}

static void measure_role(comparison *all) {
  all->past = median_of(all, past_of);
  all->day = median_of(all, day_of);
  all->median = median_of(all, level_of);
  size_t count = all->count;
  double *levels = all->scratch;
  all->spread = fmax(distance(all, fst_quantile(levels, count, 0.75),
                              fst_quantile(levels, count, 0.25)) /
                         1.35,
                     LEAST_SPREAD);
  /* As many hosts as may be odd at once. More of them are a long tail. */
  size_t outside = FST_MAX(FST_MIN((count + 2) / 5, 4 + count / 50), 1);
  double share = (double)outside / (double)(count - 1);
  all->bulk[0] =
      -distance(all, fst_quantile(levels, count, share), all->median);
  all->bulk[1] =
      distance(all, fst_quantile(levels, count, 1 - share), all->median);
}

static bool passes(const comparison *all, double away, const rule *asked) {
  /* The quartiles of few hosts are often close by chance. */
  double deviations = 4 + 12 / (double)(all->count - 2);
  return fabs(away) >= log(away > 0 ? asked->above : asked->below) &&
         fabs(away) >= asked->deviations * deviations * all->spread &&
         fabs(away) >= asked->past_bulk * all->bulk[away > 0];
}

static bool is_odd(const comparison *all, const fst_track *track, double away) {
  double side = copysign(1, away);
  double day = side * distance(all, day_of(track), all->day);
  /* Not if it is only busy at other hours, or is catching up. */
  if (isnan(day_of(track)) || track->odd_above != (away > 0) ||
      day < log(ALL_DAY) || fabs(away) < 0.85 * day)
    return false;
  bool changed =
      !isnan(past_of(track)) &&
      day - side * distance(all, past_of(track), all->past) >= log(CHANGE) &&
      passes(all, away, &has_become);
  /* Hosts differ in what they hold, and those of a guessed role in what they
   * do: only a change for the worse is news. */
  if (all->metric->familiar.nature == FST_NATURE_USE || all->guessed)
    return changed && away > 0;
  return changed || passes(all, away, &always_was);
}

static void judge(const comparison *all, peer *host) {
  const fst_track *track = host->track;
  const char *name = fst_names_get(all->view->tracks->names, track->metric);
  double away = distance(all, track->levels.now, all->median), weight = 0;
  if (host->open && strcmp(host->open->metric, name) == 0 &&
      passes(all, away, &stays))
    weight = INFINITY;
  else if (is_odd(all, track, away))
    weight = fmin(fabs(away) / all->spread, 20) +
             150 * fst_familiarity(&all->metric->familiar);
  if (weight > host->best.weight)
    host->best = (evidence){track, all->median, weight};
}

/* Moves all the hosts on to the next metric. False after the last. */
static bool next_metric(comparison *all, const fst_role *role) {
  fst_host_tracks *const *hosts = all->view->tracks->in_frame;
  uint32_t metric = FST_UNTRACKED;
  for (size_t i = 0; i < role->host_count; i++) {
    const fst_host_tracks *host = hosts[role->hosts[i]];
    if (all->peers[i].next < host->count)
      metric =
          FST_MIN(metric, (uint32_t)host->items[all->peers[i].next].metric);
  }
  if (metric == FST_UNTRACKED)
    return false;
  all->metric = &all->view->tracks->metrics[metric];
  all->count = 0;
  for (size_t i = 0; i < role->host_count; i++) {
    const fst_host_tracks *host = hosts[role->hosts[i]];
    peer *one = &all->peers[i];
    one->track = NULL;
    if (one->next == host->count || host->items[one->next].metric != metric)
      continue;
    fst_track *track = &host->items[one->next++];
    if (track->fresh && host->heard == all->view->now) {
      one->track = track;
      all->count++;
    }
  }
  return true;
}

static int claim_odd(const fst_view *view, const fst_role *role, size_t host,
                     const peer *one) {
  const fst_track *track = one->best.track;
  const char *name = view->frame->hosts[host].name;
  const char *metric = fst_names_get(view->tracks->names, track->metric);
  const fst_finding *growing =
      fst_ledger_find(view->ledger, FST_FINDING_GROWING, name, "");
  /* A leak is one finding, however many amounts show it. */
  if (view->tracks->metrics[track->metric].familiar.nature == FST_NATURE_USE
          ? growing || fst_memory_is_filling(view->tracks->in_frame[host])
          : growing && strcmp(growing->metric, metric) == 0)
    return 0;
  fst_claim claim = fst_claim_new(
      FST_FINDING_ODD, name, metric,
      one->open ? one->open->since : view->now - track->odd_hours * FST_HOUR);
  claim.likeness = fst_likeness_of(role->name);
  claim.instance = fst_view_instance(view, host, metric);
  fst_unit unit = view->tracks->metrics[track->metric].familiar.unit;
  double level = track->levels.now, ratio = level / one->best.median;
  fst_text_append(claim.text, sizeof claim.text, "%.60s",
                  fst_metric_label(view->tracks, track->metric));
  if (*claim.instance)
    fst_text_append(claim.text, sizeof claim.text, " (%.30s)", claim.instance);
  bool plural = fst_label_is_plural(view->tracks, track->metric);
  fst_text_append(claim.text, sizeof claim.text, plural ? " are" : " is");
  if (ratio > 0.1 && ratio < 100)
    fst_text_append(claim.text, sizeof claim.text, " %s %s of the other %s",
                    fst_ratio_text(ratio).text, plural ? "those" : "that",
                    fst_peers_text(role).text);
  else
    fst_text_append(
        claim.text, sizeof claim.text, " %s, against %s on the other %s",
        fst_unit_text(unit, level).text,
        fst_unit_text(unit, one->best.median).text, fst_peers_text(role).text);
  fst_text_append(claim.text, sizeof claim.text, ", since %s",
                  fst_moment_text(claim.since, view->now).text);
  return fst_ledger_claim(view->ledger, &claim);
}

static int compare_role(comparison *all, const fst_role *role) {
  const fst_view *view = all->view;
  all->peer_count = role->host_count;
  all->guessed = role->guessed;
  all->series = all->apart = 0;
  for (size_t i = 0; i < role->host_count; i++)
    all->peers[i] = (peer){
        .open = fst_ledger_find(view->ledger, FST_FINDING_ODD,
                                view->frame->hosts[role->hosts[i]].name, "")};
  while (next_metric(all, role)) {
    if (all->count < FEWEST_HOSTS || all->metric->resource || !count_hours(all))
      continue;
    measure_role(all);
    for (size_t i = 0; i < role->host_count; i++)
      if (all->peers[i].track && all->peers[i].track->odd_hours >= HOURS_APART)
        judge(all, &all->peers[i]);
  }
  bool alike = (double)all->apart <= MOST_APART * (double)all->series;
  int status = 0;
  for (size_t i = 0; i < role->host_count && status >= 0; i++)
    if (all->peers[i].best.track && (alike || all->peers[i].open))
      status = claim_odd(view, role, role->hosts[i], &all->peers[i]);
  return status;
}

int fst_detect_odd(const fst_view *view) {
  comparison all = {.view = view,
                    .peers = FST_ARRAY(peer, view->frame->host_count),
                    .scratch = FST_ARRAY(double, view->frame->host_count)};
  int status = all.peers && all.scratch ? 0 : -ENOMEM;
  for (size_t i = 0; i < view->roles->count && status >= 0; i++)
    if (view->roles->items[i].host_count >= FEWEST_HOSTS)
      status = compare_role(&all, &view->roles->items[i]);
  free(all.peers);
  free(all.scratch);
  return status;
}
