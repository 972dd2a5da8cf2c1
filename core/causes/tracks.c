/* Correa and Cerqueira (section III-C) keep the last 50 samples and 50
 * compliant ones. We keep the moments of both, in 36 bytes, and let each series
 * choose its own recent window: its excursion, from the step at which it left
 * its usual band. Three abnormal steps are thus not drowned by 47 normal ones,
 * and a fault's build-up does not enter the reference, although the SLO is
 * still met: an excursion is learned only once it has ended without harm. */
#include "core/causes/tracks.h"

#include "core/base/array.h"

#include <stdlib.h>

enum {
  LEAST_USUAL = 8,  /* values before a series is said to have a past */
  LEAST_RECENT = 4, /* a shorter excursion is padded with usual values */
  CALM_STEPS = 5,   /* in the band, to end an excursion */
  RANGE_EVERY = 16, /* steps between updates of the harmless range */
  GAP_FADES_EVERY = 16 * RANGE_EVERY
};

/* A ramp's end lies this many deviations above its mean. */
#define RAMP_END 1.732

/* Frames' values, and anything that we derive from them, stay within this. */
#define LARGEST 1e32F

/* A deviation, because a variance would overflow. */
typedef struct {
  float mean;
  float deviation;
} summary;

struct fst_track {
  uint32_t metric;
  summary usual, excursion;
  float low, high; /* the levels that did no harm, over about a week */
  uint16_t usual_count;
  uint16_t excursion_count; /* 0: the series is in its band */
  uint8_t calm;             /* the excursion's last steps that were, too */
  uint8_t missing;          /* steps since the last value */
  uint8_t usual_gap;        /* the most that went missing without harm */
};

void fst_tracks_release(fst_tracks *tracks) {
  free(tracks->items);
  *tracks = (fst_tracks){0};
}

/* Sums that fade towards zero would become subnormal, which is slow. */
static inline float flushed(double value) {
  return fabs(value) < 1e-30 ? 0 : value;
}

/* Mixes in `other`, to make up `share` of the whole. */
static inline void blend(summary *whole, summary other, double share) {
  double distance = (double)other.mean - whole->mean;
  double own = (double)whole->deviation * whole->deviation;
  double added = (double)other.deviation * other.deviation;
  whole->mean = flushed(whole->mean + share * distance);
  whole->deviation = flushed(
      sqrt((1 - share) * (own + share * distance * distance) + share * added));
}

/* Old steps fade once there are as many as the reference should hold. */
static inline void learn(fst_track *track, summary steps, size_t count,
                         const fst_tuning *tuning) {
  size_t most = FST_MAX(tuning->reference_samples, LEAST_USUAL);
  track->usual_count = FST_MIN(track->usual_count + count, most);
  blend(&track->usual, steps,
        (float)FST_MIN(count, most) / (float)track->usual_count);
}

/* The root mean square of the excursion's distances from the usual mean. */
static double excursion_size(const fst_track *track) {
  double shift = (double)track->excursion.mean - track->usual.mean;
  double deviation = track->excursion.deviation;
  return sqrt(shift * shift + deviation * deviation);
}

/* Ends an excursion. If the SLO held throughout, a small one was noise, and a
 * large one, such as a nightly job, shows a level that does no harm. */
static void settle(fst_track *track, size_t quiet, const fst_tuning *tuning) {
  size_t count = track->excursion_count;
  summary excursion = track->excursion;
  track->excursion_count = 0;
  if (count > quiet)
    return;
  if (!fst_departs(track->usual.mean + excursion_size(track), track->usual.mean,
                   track->usual.deviation)) {
    learn(track, excursion, count, tuning);
    return;
  }
  if (excursion.mean > track->usual.mean)
    track->high =
        fmax(track->high, excursion.mean + RAMP_END * excursion.deviation);
  else
    track->low =
        fmin(track->low, excursion.mean - RAMP_END * excursion.deviation);
  if (count >= tuning->warning_samples && track->calm < CALM_STEPS)
    track->usual = excursion; /* the new normal */
  else
    learn(track, excursion, 1, tuning);
}

/* Whether `value` lies further out than the excursion's mean. */
static bool growing(const fst_track *track, double value) {
  double shift = (double)track->excursion.mean - track->usual.mean;
  return (value - track->excursion.mean) * shift > 0.01 * shift * shift;
}

static void follow_excursion(fst_track *track, float value, bool departs,
                             size_t quiet, const fst_tuning *tuning) {
  if (quiet == CALM_STEPS && track->excursion_count >= quiet) {
    /* The trouble is over, so what remains of the excursion is not its cause.
     * Learning that keeps the reference fresh under an SLO that often fails. */
    learn(track, (summary){value, 0}, CALM_STEPS, tuning);
    track->excursion_count = 0;
    return;
  }
  /* A leap from a mild excursion is a new event, with its own onset. */
  if (track->excursion_count && departs &&
      fabsf(value - track->usual.mean) > 3 * excursion_size(track))
    settle(track, quiet ? quiet - 1 : 0, tuning);

  if (!track->excursion_count)
    track->excursion = (summary){value, 0};
  track->excursion_count =
      FST_MIN(track->excursion_count + 1U, tuning->warning_samples);
  blend(&track->excursion, (summary){value, 0}, 1.0 / track->excursion_count);
  track->calm = departs ? 0 : track->calm + 1;
  bool long_harmless =
      FST_MIN(quiet, track->excursion_count) >= tuning->warning_samples;
  if (track->calm >= CALM_STEPS || (long_harmless && !growing(track, value)))
    settle(track, quiet, tuning);
}

static void warm_up(fst_track *track, float value, size_t quiet,
                    const fst_tuning *tuning) {
  if (quiet)
    learn(track, (summary){value, 0}, 1, tuning);
  track->low = track->high = track->usual.mean;
}

static inline void observe(fst_track *track, float value, size_t quiet,
                           const fst_tuning *tuning) {
  if (track->missing) {
    if (quiet > track->missing)
      track->usual_gap = FST_MAX(track->usual_gap, track->missing);
    track->missing = 0;
  }
  bool departs = fst_departs(value, track->usual.mean, track->usual.deviation);
  if (track->usual_count < LEAST_USUAL)
    warm_up(track, value, quiet, tuning);
  else if (departs || track->excursion_count)
    follow_excursion(track, value, departs, quiet, tuning);
  else if (quiet)
    learn(track, (summary){value, 0}, 1, tuning);
}

/* Notes a step without a value. A series that is not missed is given up. */
static void miss(fst_track *track, const fst_host *host, size_t quiet,
                 const fst_tuning *tuning) {
  track->missing += track->missing < UINT8_MAX;
  bool longest = track->missing == UINT8_MAX;
  if (quiet ? longest || track->missing >= tuning->warning_samples
            : longest && host->cell_count)
    track->metric = FST_GONE;
}

/* The range takes in the usual level over a day, which is too slowly to hide
 * a leak, and lets go of a level over a week. */
static void update_ranges(fst_tracks *tracks, fst_time step) {
  double day = FST_MAX(FST_DAY / step, 16 * RANGE_EVERY);
  double widening = RANGE_EVERY / fmin(day, tracks->age);
  double narrowing = RANGE_EVERY / (7 * day);
  for (size_t i = 0; i < tracks->count; i++) {
    fst_track *track = &tracks->items[i];
    double above = (double)track->usual.mean - track->high;
    double below = (double)track->low - track->usual.mean;
    track->high = flushed(track->high + narrowing * above +
                          (widening - narrowing) * (above + fabs(above)) / 2);
    track->low = flushed(track->low - narrowing * below -
                         (widening - narrowing) * (below + fabs(below)) / 2);
    if (tracks->age % GAP_FADES_EVERY == 0)
      track->usual_gap = track->usual_gap * 7 / 8;
  }
}

static void drop_given_up(fst_tracks *tracks) {
  size_t kept = 0;
  for (size_t i = 0; i < tracks->count; i++)
    if (tracks->items[i].metric != FST_GONE)
      tracks->items[kept++] = tracks->items[i];
  tracks->count = kept;
}

/* Starts a track for each of the host's `added` new series. */
static int adopt(fst_tracks *tracks, const fst_host *host, size_t added,
                 const fst_tracking *tracking) {
  fst_track *items = FST_ARRAY(fst_track, tracks->count + added);
  if (!items)
    return -ENOMEM;
  size_t old = 0;
  size_t count = 0;
  for (size_t i = 0; i < host->cell_count; i++) {
    const fst_cell *cell = &host->cells[i];
    while (old < tracks->count && tracks->items[old].metric <= cell->metric)
      items[count++] = tracks->items[old++];
    if (tracking->excluded[cell->metric] ||
        (count && items[count - 1].metric == cell->metric))
      continue;
    items[count].metric = cell->metric;
    warm_up(&items[count++], cell->value, tracks->quiet, tracking->tuning);
  }
  while (old < tracks->count)
    items[count++] = tracks->items[old++];
  free(tracks->items);
  tracks->items = items;
  tracks->count = count;
  return 0;
}

int fst_tracks_step(fst_tracks *tracks, const fst_host *host, bool compliant,
                    const fst_tracking *tracking) {
  tracks->quiet = compliant ? FST_MIN(tracks->quiet, UINT16_MAX) + 1 : 0;
  const size_t quiet = tracks->quiet;
  const fst_tuning tuning = *tracking->tuning;
  size_t next = 0; /* cell */
  size_t added = 0;
  bool missed = false;
  for (size_t i = 0; i < tracks->count; i++) {
    fst_track *track = &tracks->items[i];
    while (next < host->cell_count && host->cells[next].metric < track->metric)
      added += !tracking->excluded[host->cells[next++].metric];
    if (next < host->cell_count && host->cells[next].metric == track->metric) {
      observe(track, host->cells[next++].value, quiet, &tuning);
    } else {
      miss(track, host, quiet, &tuning);
      missed = true;
    }
  }
  while (next < host->cell_count)
    added += !tracking->excluded[host->cells[next++].metric];

  if (missed)
    drop_given_up(tracks);
  if (compliant && ++tracks->age % RANGE_EVERY == 0 && tracks->age)
    update_ranges(tracks, tracking->step);
  return added ? adopt(tracks, host, added, tracking) : 0;
}

void fst_tracks_renumber(fst_tracks *tracks, const uint32_t *map) {
  for (size_t i = 0; i < tracks->count; i++)
    tracks->items[i].metric = map[tracks->items[i].metric];
  drop_given_up(tracks);
}

static fst_moments weighted(summary steps, double count) {
  return (fst_moments){count, steps.mean,
                       count * steps.deviation * steps.deviation};
}

/* `latest` is NaN if the last step had no value. */
static void describe_excursion(const fst_track *track, double latest,
                               fst_evidence *evidence) {
  fst_moments *recent = &evidence->recent;
  *recent = weighted(track->excursion, track->excursion_count);
  evidence->lasted = track->excursion_count;
  evidence->now = recent->mean;
  if (growing(track, latest)) {
    /* What counts is where it has got to. */
    double most = RAMP_END * track->excursion.deviation;
    recent->mean += fmax(-most, fmin(latest - recent->mean, most));
    evidence->now = latest;
  }
  fst_moments padding = weighted(track->usual, LEAST_RECENT - recent->count);
  fst_moments_merge(recent, &padding);
}

void fst_tracks_evidence(const fst_tracks *tracks, const fst_host *host,
                         fst_evidence *evidence) {
  size_t next = 0; /* cell */
  for (size_t i = 0; i < tracks->count; i++) {
    const fst_track *track = &tracks->items[i];
    while (next < host->cell_count && host->cells[next].metric < track->metric)
      next++;
    bool known =
        next < host->cell_count && host->cells[next].metric == track->metric;
    double latest = known ? host->cells[next].value : NAN;
    fst_evidence *e = &evidence[i];
    e->metric = track->metric;
    e->usual = e->recent = weighted(track->usual, track->usual_count);
    e->now = known ? latest : track->usual.mean;
    e->low = track->low;
    e->high = track->high;
    e->lasted = 0;
    e->steps = 0;
    e->gap = track->missing;
    e->usual_gap = track->usual_gap;
    if (track->usual_count < LEAST_USUAL) {
      e->usual = (fst_moments){0};
      e->recent = (fst_moments){.count = known, .mean = e->now};
    } else if (track->excursion_count) {
      describe_excursion(track, latest, e);
    }
  }
}

static void level_codec(float *level, float least, fst_codec *codec) {
  FST_CODEC_ARRAY(codec, level, 1);
  fst_codec_require(codec, *level >= least && *level <= LARGEST);
}

static void track_codec(fst_track *track, fst_codec *codec) {
  FST_CODEC(codec, track->metric);
  level_codec(&track->usual.mean, -LARGEST, codec);
  level_codec(&track->usual.deviation, 0, codec);
  level_codec(&track->excursion.mean, -LARGEST, codec);
  level_codec(&track->excursion.deviation, 0, codec);
  level_codec(&track->low, -LARGEST, codec);
  level_codec(&track->high, -LARGEST, codec);
  FST_CODEC(codec, track->usual_count);
  FST_CODEC(codec, track->excursion_count);
  FST_CODEC(codec, track->calm);
  FST_CODEC(codec, track->missing);
  FST_CODEC(codec, track->usual_gap);
}

void fst_tracks_codec(fst_tracks *tracks, size_t metric_count,
                      fst_codec *codec) {
  FST_CODEC(codec, tracks->age);
  FST_CODEC(codec, tracks->quiet);
  size_t count = tracks->count;
  fst_codec_count(codec, &count);
  if (!fst_codec_require(codec, count <= metric_count))
    return;
  if (codec->loading) {
    tracks->items = FST_ARRAY(fst_track, count);
    if (!fst_codec_allocated(codec, tracks->items))
      return;
    tracks->count = count;
  }
  for (size_t i = 0; i < count; i++) {
    fst_track *track = &tracks->items[i];
    track_codec(track, codec);
    fst_codec_require(codec, track->metric < metric_count &&
                                 (!i || track[-1].metric < track->metric));
  }
}
