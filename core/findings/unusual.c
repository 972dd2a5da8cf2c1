/* A series is surprising when it jumps, and lands well outside the range that
 * it had at this time on earlier days. A host is unusual when the surprises of
 * its series add up to more than its own unrest of the last hours explains. */
#include "core/findings/detectors.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

/* Every slot has been seen by then. */
#define WARM_UP (FST_DAY + FST_SLOT)

/* A job may start this much earlier or later than it did before. */
#define LEEWAY (30 * FST_MINUTE)

#define JITTER_MEMORY (6 * FST_HOUR)
#define RECENT_WEIGHT (1.0F / 3)

/* A jump is so many times the jitter, which is at least a share of the level.
 */
#define JUMP 4.0F
#define LEAST_JITTER 0.002F

/* Surprise is the logarithm of a jump's size, up to this. */
#define MOST_SURPRISE 4.0F

/* The score of an unusual host with so many series. */
#define BAR 2.7F
#define BAR_SERIES 20.0F

/* The share of its score that a host keeps into the next tick. */
#define CARRIED 0.3F

/* One series alone must be past its usual range by so many margins. */
#define ALONE 5.0F

/* A range that is wider than so many jumps may be that of a job, and a larger
 * run of it is no news. Some of the surprise must be beyond that doubt. */
#define JOB_WIDTH 1.5F
#define LEAST_CERTAIN 0.3F

/* The share of a job's surprise that is in stock metrics of work. Any other
 * metric may count errors. */
#define LEAST_WORK 0.25F

enum { NAMED = 2, PEERS_ASKED = 30, FEWEST_BUSY = 3 };

typedef struct {
  const fst_track *track;
  float weight; /* its surprise, and more for a metric that people know */
  float usual;
} suspect;

typedef struct {
  const fst_tracks *tracks;
  size_t slot, near_slot;
  float margin;             /* around a usual range, in its widths */
  float surprise, greatest; /* the sum, and its greatest part */
  float certain;            /* the part of it that no job explains */
  float rise;               /* the jumps upward, new or not */
  float work;               /* the part that is more cpu, disk or network */
  bool far_out;             /* some series could raise a finding alone */
  size_t series, surprised;
  suspect suspects[NAMED];
} judgement;

static size_t slot_of(fst_time time) {
  return (time + FST_DAY) / FST_SLOT % FST_DAY_SLOTS;
}

/* The slot beside that of `time` if it is within the leeway, or else its own.
 */
static size_t near_slot_of(fst_time time) {
  return slot_of(time + (time % FST_SLOT < FST_SLOT / 2 ? -LEEWAY : LEEWAY));
}

/* A range widens at once, and narrows by half each day. */
static void end_slot(fst_track *track, size_t slot) {
  fst_range *usual = &track->usual[slot];
  float low = fst_widen(track->today.low), high = fst_widen(track->today.high);
  if (isnan(low))
    return;
  usual->low = fst_shorten(fminf(low, (low + fst_widen(usual->low)) / 2));
  usual->high = fst_shorten(fmaxf(high, (high + fst_widen(usual->high)) / 2));
  track->today = (fst_range){FST_SHORT_NAN, FST_SHORT_NAN};
}

typedef struct {
  float low, high; /* with the slot beside it */
  float middle;    /* NaN if this time of day is new */
} range;

static range usual_range(const fst_track *track, const judgement *all) {
  fst_range own = track->usual[all->slot], near = track->usual[all->near_slot];
  return (range){fminf(fst_widen(own.low), fst_widen(near.low)),
                 fmaxf(fst_widen(own.high), fst_widen(near.high)),
                 (fst_widen(own.low) + fst_widen(own.high)) / 2};
}

/* How far a value is past the range and its margin, on one side. */
static float excess(float value, range usual, float margin, bool above) {
  return (above ? value - usual.high : usual.low - value) -
         margin * (usual.high - usual.low);
}

/* Two stock metrics of one plugin, such as a disk's bytes and operations. */
static bool are_twins(const fst_tracks *tracks, uint32_t a, uint32_t b) {
  const char *name = fst_names_get(tracks->names, a);
  return tracks->metrics[a].familiar.words &&
         tracks->metrics[b].familiar.words &&
         !strncmp(name, fst_names_get(tracks->names, b), strcspn(name, "/_"));
}

static void add_suspect(judgement *all, suspect added) {
  suspect *weakest = &all->suspects[NAMED - 1];
  for (size_t i = 0; i < NAMED && all->suspects[i].track; i++)
    if (are_twins(all->tracks, added.track->metric,
                  all->suspects[i].track->metric))
      weakest = &all->suspects[i];
  if (added.weight <= weakest->weight)
    return;
  for (; weakest > all->suspects && weakest[-1].weight < added.weight;
       weakest--)
    *weakest = weakest[-1];
  *weakest = added;
}

static void judge_jump(judgement *all, const fst_track *track, float least) {
  const fst_tracked_metric *metric = &all->tracks->metrics[track->metric];
  float jump = track->value - track->recent, size = fabsf(jump);
  /* Memory or space that is given back is no trouble. */
  if (size < metric->floor ||
      (jump < 0 &&
       (metric->resource || metric->familiar.nature == FST_NATURE_USE)))
    return;
  float height = fminf(logf(size / least), MOST_SURPRISE);
  if (jump > 0)
    all->rise += height;
  range usual = usual_range(track, all);
  /* The end of a burst is no news. */
  if (jump < 0 && track->recent > usual.high &&
      track->value >= usual.low - least)
    return;
  /* Falling short of the margin by a quarter of the jump counts for nothing. */
  float novelty =
      1 + 4 * excess(track->value, usual, all->margin, jump > 0) / size;
  if (isnan(usual.middle) || !(novelty > 0))
    return;

  float surprise = fminf(novelty, 1) * height;
  if (jump > 0 && metric->familiar.nature == FST_NATURE_WORK)
    all->work += surprise;
  all->surprise += surprise;
  all->greatest = fmaxf(all->greatest, surprise);
  all->far_out |=
      excess(track->value, usual, ALONE * all->margin, jump > 0) > 0;
  all->surprised++;
  if (usual.high - usual.low <= JOB_WIDTH * least ||
      excess(track->value, usual, all->margin + 1, jump > 0) > 0)
    all->certain += surprise;
  float known = 1 + fst_familiarity(&metric->familiar);
  add_suspect(all, (suspect){track, surprise * known, usual.middle});
}

static void learn_and_judge(const fst_view *view, fst_host_tracks *host,
                            judgement *all) {
  bool unbroken =
      view->now > host->heard && view->now - host->heard <= 3 * view->tick;
  float weight = (float)view->tick /
                 (float)FST_MAX(FST_MIN(host->age, JITTER_MEMORY), view->tick);
  for (fst_track *track = host->items; track < host->items + host->count;
       track++) {
    if (!track->count)
      continue;
    float value = track->value;
    if (!unbroken || !track->fresh)
      track->recent = value;
    float distance = fabsf(value - track->recent);
    float least = JUMP * (track->jitter + LEAST_JITTER * fabsf(track->recent));
    if (distance > least)
      judge_jump(all, track, least);
    all->series++;
    track->jitter =
        fst_flush_tiny(track->jitter + weight * (distance - track->jitter));
    track->recent =
        fst_flush_tiny(track->recent + RECENT_WEIGHT * (value - track->recent));
    if (!(value >= fst_widen(track->today.low)))
      track->today.low = fst_shorten(value);
    if (!(value <= fst_widen(track->today.high)))
      track->today.high = fst_shorten(value);
  }
}

static void end_periods(fst_host_tracks *host, fst_time before, fst_time now) {
  if (fst_period_ended(before, now, FST_HOUR)) {
    host->unrest += (host->hour_peak - host->unrest) / 4;
    host->hour_peak = 0;
  }
  if (!fst_period_ended(before, now, FST_SLOT))
    return;
  for (size_t i = 0; i < host->count; i++)
    end_slot(&host->items[i], slot_of(before));
}

static void note_event(fst_host_tracks *host, fst_time now) {
  uint32_t *minutes = host->event_minutes;
  uint8_t *scores = host->event_scores;
  if (llabs(now - *minutes * FST_MINUTE) > LEEWAY) {
    memmove(minutes + 1, minutes, (FST_EVENTS - 1) * sizeof *minutes);
    memmove(scores + 1, scores, FST_EVENTS - 1);
    *minutes = now / FST_MINUTE;
    *scores = 0;
  }
  *scores = fminf(fmaxf(ceilf(host->score), *scores), UINT8_MAX);
}

/* A weekly job is unusual only once. */
static float score_a_week_ago(const fst_host_tracks *host, fst_time now) {
  float score = 0;
  for (size_t i = 0; i < FST_EVENTS; i++)
    if (llabs(now - FST_WEEK - host->event_minutes[i] * FST_MINUTE) <= LEEWAY)
      score = fmaxf(score, host->event_scores[i]);
  return score;
}

static void append_suspect(const fst_tracks *tracks, const suspect *one,
                           bool as_ratio, fst_claim *claim) {
  fst_unit unit = tracks->metrics[one->track->metric].familiar.unit;
  float value = one->track->value;
  fst_text_append(claim->text, sizeof claim->text, "%s%.50s %s",
                  *claim->text ? " and " : "",
                  fst_metric_label(tracks, one->track->metric),
                  as_ratio ? fst_ratio_text(value / one->usual).text
                           : fst_unit_text(unit, value).text);
  if (!as_ratio)
    fst_text_append(claim->text, sizeof claim->text, " (usually %s)",
                    fst_unit_text(unit, one->usual).text);
}

static int raise_finding(const fst_view *view, size_t host,
                         const judgement *all) {
  const char *metric =
      fst_names_get(view->tracks->names, all->suspects->track->metric);
  fst_claim claim =
      fst_claim_new(FST_FINDING_UNUSUAL, view->frame->hosts[host].name, metric,
                    view->now - view->tick);
  claim.instance = fst_view_instance(view, host, metric);
  size_t named = 0;
  bool as_ratio = true;
  for (; named < NAMED && all->suspects[named].track; named++) {
    const suspect *one = &all->suspects[named];
    float ratio = one->track->value / one->usual;
    as_ratio &= one->usual > 0 && ratio >= 1.5F && ratio < 1000;
    claim.likeness |=
        fst_likeness_of(fst_metric_label(view->tracks, one->track->metric));
  }
  for (size_t i = 0; i < named; i++)
    append_suspect(view->tracks, &all->suspects[i], as_ratio, &claim);
  if (as_ratio)
    fst_text_append(claim.text, sizeof claim.text,
                    " what is usual at that hour");
  if (all->surprised > named)
    fst_text_append(claim.text, sizeof claim.text, "; %zu metrics in all",
                    all->surprised);
  return fst_ledger_claim(view->ledger, &claim);
}

/* The jump is soon over, but the finding lasts while the level is new. */
static bool stays_out_of_range(const fst_host_tracks *host,
                               const judgement *all) {
  const fst_track *track = fst_track_find(host, host->finding_metric);
  if (!track || !track->count)
    return false;
  range usual = usual_range(track, all);
  return excess(track->value, usual, all->margin, track->value > usual.middle) >
         0;
}

/* It is wider for ranges that rest on few days, or on smoother values than
 * those that come now. */
static float margin_of(const fst_host_tracks *host) {
  float margin = 1 + 2 * (float)FST_DAY / (float)FST_MAX(host->age, FST_DAY);
  float noisier = host->spacing > 0
                      ? sqrtf(fmaxf(host->usual_spacing / host->spacing, 1))
                      : 1;
  return margin * noisier + (noisier - 1) / 2;
}

static bool has_job(const fst_view *view, size_t index, fst_time leeway) {
  const fst_host_tracks *host = view->tracks->in_frame[index];
  return fst_routine_has_job(&host->routine, view->now - 1, host->age, leeway);
}

/* Whether it is more work, at a time when the host or its peers run a job. One
 * that is often too small to see on this host still shows on them. */
static bool is_job(const fst_view *view, size_t index, const judgement *all) {
  if (all->work < LEAST_WORK * all->surprise)
    return false;
  const fst_role *role = view->roles->count
                             ? &view->roles->items[view->roles->of_host[index]]
                             : NULL;
  if (role && role->host_count <= FEWEST_BUSY)
    role = NULL; /* the fleet must do */
  size_t count = role ? role->host_count : view->frame->host_count;
  size_t asked = 0, busy = 0;
  for (size_t i = 0; i < count; i += 1 + count / PEERS_ASKED, asked++)
    busy += has_job(view, role ? role->hosts[i] : i, LEEWAY);
  return has_job(view, index, LEEWAY / 2) ||
         (busy >= FEWEST_BUSY && 3 * busy >= asked);
}

int fst_detect_unusual(const fst_view *view, size_t index, double strictness) {
  fst_host_tracks *host = view->tracks->in_frame[index];
  fst_time time = view->now - 1;
  if (host->heard)
    end_periods(host, host->heard - 1, time);

  judgement all = {.tracks = view->tracks,
                   .slot = slot_of(time),
                   .near_slot = near_slot_of(time),
                   .margin = margin_of(host)};
  learn_and_judge(view, host, &all);
  float size = sqrtf(fmaxf((float)all.series / BAR_SERIES, 0.5F));
  fst_routine_add(&host->routine, host->heard - 1, time, all.rise / size);
  if (host->age < WARM_UP)
    return 0;
  host->score = CARRIED * host->score + (1 - CARRIED / 2) * all.surprise / size;
  host->hour_peak = fmaxf(host->hour_peak, host->score);
  float bar = BAR + host->unrest;
  if (host->score > BAR) {
    bar += score_a_week_ago(host, time);
    note_event(host, time);
  }

  const char *name = view->frame->hosts[index].name;
  bool open = host->finding_peak > 0 &&
              fst_ledger_find(view->ledger, FST_FINDING_UNUSUAL, name, "");
  if (!open)
    host->finding_peak = 0;
  bool convincing = all.suspects->track && all.certain >= LEAST_CERTAIN &&
                    (all.far_out || all.surprise - all.greatest >= 1);
  if (convincing &&
      host->score > (open ? host->finding_peak : bar * strictness) &&
      (open || !is_job(view, index, &all))) {
    host->finding_peak = host->score;
    host->finding_metric = all.suspects->track->metric;
    int status = raise_finding(view, index, &all);
    return status < 0 ? status : !open;
  }
  if (open && (host->score > bar / 2 || stays_out_of_range(host, &all)))
    fst_ledger_renew(view->ledger, FST_FINDING_UNUSUAL, name, "");
  return 0;
}
