/* Correa and Cerqueira (section III-C) keep the last 50 samples and 50
 * compliant ones. We keep the moments of both, in 36 bytes, and let each series
 * choose its own recent window: its excursion, from the step at which it left
 * its usual band. Three abnormal steps are thus not drowned by 47 normal ones,
 * and a fault's build-up does not enter the reference, although the SLO is
 * still met: an excursion is learned only once it has ended without harm. */
#include "core/causes/trails.h"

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

/* See pulled_in: for a harmless excursion, and for what trouble left behind. */
#define HARMLESS_REACH 8.0
#define AFTERMATH_REACH 3.0
#define LEAST_LEARNED 0.02

/* Frames' values, and anything that we derive from them, stay within this. */
#define LARGEST 1e32F

/* A deviation, because a variance would overflow. */
typedef struct {
  float mean;
  float deviation;
} summary;

struct fst_trail {
  uint32_t metric;
  summary usual, excursion;
  float low, high; /* the levels that did no harm, over about a week */
  uint16_t usual_count;
  uint16_t excursion_count; /* 0: the series is in its band */
  uint8_t calm;             /* the excursion's last steps that were, too */
  uint8_t missing;          /* steps since the last value */
  uint8_t usual_gap;        /* the most that went missing without harm */
};

void fst_trails_release(fst_trails *trails) {
  free(trails->items);
  *trails = (fst_trails){0};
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
static inline void learn(fst_trail *trail, summary steps, size_t count,
                         const fst_tuning *tuning) {
  size_t most = FST_MAX(tuning->reference_samples, LEAST_USUAL);
  trail->usual_count = FST_MIN(trail->usual_count + count, most);
  blend(&trail->usual, steps,
        (float)FST_MIN(count, most) / (float)trail->usual_count);
}

/* The root mean square of the steps' distances from the usual mean. */
static double distance_of(const fst_trail *trail, summary steps) {
  double shift = (double)steps.mean - trail->usual.mean;
  double deviation = steps.deviation;
  return sqrt(shift * shift + deviation * deviation);
}

/* Pulls steps in to about `reach` usual deviations. Learned in full, one fault
 * would widen the band enough to hide the next. A small share always remains,
 * so that a constant can learn too. */
static summary pulled_in(const fst_trail *trail, summary steps, double reach) {
  double usual = trail->usual.mean;
  double distance = distance_of(trail, steps);
  double most = reach * hypot(trail->usual.deviation, FST_LEVEL_FLOOR * usual) +
                LEAST_LEARNED * distance;
  if (distance <= most)
    return steps;
  return (summary){usual + (steps.mean - usual) * most / distance,
                   steps.deviation * most / distance};
}

/* Ends an excursion. If the SLO held throughout, a small one was noise, and a
 * large one, such as a nightly job, shows a level that does no harm. */
static void settle(fst_trail *trail, size_t quiet, const fst_tuning *tuning) {
  size_t count = trail->excursion_count;
  summary excursion = trail->excursion;
  trail->excursion_count = 0;
  if (count > quiet)
    return;
  if (!fst_departs(trail->usual.mean + distance_of(trail, excursion),
                   trail->usual.mean, trail->usual.deviation)) {
    learn(trail, excursion, count, tuning);
    return;
  }
  if (excursion.mean > trail->usual.mean)
    trail->high =
        fmax(trail->high, excursion.mean + RAMP_END * excursion.deviation);
  else
    trail->low =
        fmin(trail->low, excursion.mean - RAMP_END * excursion.deviation);
  if (count >= tuning->warning_samples && trail->calm < CALM_STEPS)
    trail->usual = excursion; /* the new normal */
  else
    learn(trail, pulled_in(trail, excursion, HARMLESS_REACH), 1, tuning);
}

/* Whether `value` lies further out than the excursion's mean. */
static bool growing(const fst_trail *trail, double value) {
  double shift = (double)trail->excursion.mean - trail->usual.mean;
  return (value - trail->excursion.mean) * shift > 0.01 * shift * shift;
}

static void follow_excursion(fst_trail *trail, float value, bool departs,
                             size_t quiet, const fst_tuning *tuning) {
  if (quiet == CALM_STEPS && trail->excursion_count >= quiet) {
    /* The trouble is over, so what remains of the excursion is not its cause.
     * Learning that keeps the reference fresh under an SLO that often fails. */
    learn(trail, pulled_in(trail, (summary){value, 0}, AFTERMATH_REACH),
          CALM_STEPS, tuning);
    trail->excursion_count = 0;
    return;
  }
  /* A leap from a mild excursion is a new event, with its own onset. */
  if (trail->excursion_count && departs &&
      fabsf(value - trail->usual.mean) >
          3 * distance_of(trail, trail->excursion))
    settle(trail, quiet ? quiet - 1 : 0, tuning);

  if (!trail->excursion_count)
    trail->excursion = (summary){value, 0};
  trail->excursion_count =
      FST_MIN(trail->excursion_count + 1U, tuning->warning_samples);
  blend(&trail->excursion, (summary){value, 0}, 1.0 / trail->excursion_count);
  trail->calm = departs ? 0 : trail->calm + 1;
  bool long_harmless =
      FST_MIN(quiet, trail->excursion_count) >= tuning->warning_samples;
  if (trail->calm >= CALM_STEPS || (long_harmless && !growing(trail, value)))
    settle(trail, quiet, tuning);
}

static void warm_up(fst_trail *trail, float value, size_t quiet,
                    const fst_tuning *tuning) {
  if (quiet)
    learn(trail, (summary){value, 0}, 1, tuning);
  trail->low = trail->high = trail->usual.mean;
}

static inline void observe(fst_trail *trail, float value, size_t quiet,
                           const fst_tuning *tuning) {
  if (trail->missing) {
    if (quiet > trail->missing)
      trail->usual_gap = FST_MAX(trail->usual_gap, trail->missing);
    trail->missing = 0;
  }
  bool departs = fst_departs(value, trail->usual.mean, trail->usual.deviation);
  if (trail->usual_count < LEAST_USUAL)
    warm_up(trail, value, quiet, tuning);
  else if (departs || trail->excursion_count)
    follow_excursion(trail, value, departs, quiet, tuning);
  else if (quiet)
    learn(trail, (summary){value, 0}, 1, tuning);
}

/* Notes a step without a value. A series that is not missed is given up. */
static void miss(fst_trail *trail, const fst_host *host, size_t quiet,
                 const fst_tuning *tuning) {
  trail->missing += trail->missing < UINT8_MAX;
  bool longest = trail->missing == UINT8_MAX;
  if (quiet ? longest || trail->missing >= tuning->warning_samples
            : longest && host->cell_count)
    trail->metric = FST_GONE;
}

/* The range takes in the usual level over a day, which is too slowly to hide
 * a leak, and lets go of a level over a week. */
static void update_ranges(fst_trails *trails, fst_time step) {
  double day = FST_MAX(FST_DAY / step, 16 * RANGE_EVERY);
  double widening = RANGE_EVERY / fmin(day, trails->age);
  double narrowing = RANGE_EVERY / (7 * day);
  for (size_t i = 0; i < trails->count; i++) {
    fst_trail *trail = &trails->items[i];
    double above = (double)trail->usual.mean - trail->high;
    double below = (double)trail->low - trail->usual.mean;
    trail->high = flushed(trail->high + narrowing * above +
                          (widening - narrowing) * (above + fabs(above)) / 2);
    trail->low = flushed(trail->low - narrowing * below -
                         (widening - narrowing) * (below + fabs(below)) / 2);
    if (trails->age % GAP_FADES_EVERY == 0)
      trail->usual_gap = trail->usual_gap * 7 / 8;
  }
}

static void drop_given_up(fst_trails *trails) {
  size_t kept = 0;
  for (size_t i = 0; i < trails->count; i++)
    if (trails->items[i].metric != FST_GONE)
      trails->items[kept++] = trails->items[i];
  trails->count = kept;
}

/* Starts a trail for each of the host's `added` new series. */
static int adopt(fst_trails *trails, const fst_host *host, size_t added,
                 const fst_trail_rules *rules) {
  fst_trail *items = FST_ARRAY(fst_trail, trails->count + added);
  if (!items)
    return -ENOMEM;
  size_t old = 0;
  size_t count = 0;
  for (size_t i = 0; i < host->cell_count; i++) {
    const fst_cell *cell = &host->cells[i];
    while (old < trails->count && trails->items[old].metric <= cell->metric)
      items[count++] = trails->items[old++];
    if (rules->excluded[cell->metric] ||
        (count && items[count - 1].metric == cell->metric))
      continue;
    items[count].metric = cell->metric;
    warm_up(&items[count++], cell->value, trails->quiet, rules->tuning);
  }
  while (old < trails->count)
    items[count++] = trails->items[old++];
  free(trails->items);
  trails->items = items;
  trails->count = count;
  return 0;
}

int fst_trails_step(fst_trails *trails, const fst_host *host, bool compliant,
                    const fst_trail_rules *rules) {
  trails->quiet = compliant ? FST_MIN(trails->quiet, UINT16_MAX) + 1 : 0;
  const size_t quiet = trails->quiet;
  const fst_tuning tuning = *rules->tuning;
  size_t next = 0; /* cell */
  size_t added = 0;
  bool missed = false;
  for (size_t i = 0; i < trails->count; i++) {
    fst_trail *trail = &trails->items[i];
    while (next < host->cell_count && host->cells[next].metric < trail->metric)
      added += !rules->excluded[host->cells[next++].metric];
    if (next < host->cell_count && host->cells[next].metric == trail->metric) {
      observe(trail, host->cells[next++].value, quiet, &tuning);
    } else {
      miss(trail, host, quiet, &tuning);
      missed = true;
    }
  }
  while (next < host->cell_count)
    added += !rules->excluded[host->cells[next++].metric];

  if (missed)
    drop_given_up(trails);
  if (compliant && ++trails->age % RANGE_EVERY == 0 && trails->age)
    update_ranges(trails, rules->step);
  return added ? adopt(trails, host, added, rules) : 0;
}

void fst_trails_renumber(fst_trails *trails, const uint32_t *map) {
  for (size_t i = 0; i < trails->count; i++)
    trails->items[i].metric = map[trails->items[i].metric];
  drop_given_up(trails);
}

static fst_moments weighted(summary steps, double count) {
  return (fst_moments){count, steps.mean,
                       count * steps.deviation * steps.deviation};
}

/* `latest` is NaN if the last step had no value. */
static void describe_excursion(const fst_trail *trail, double latest,
                               fst_evidence *evidence) {
  fst_moments *recent = &evidence->recent;
  *recent = weighted(trail->excursion, trail->excursion_count);
  evidence->lasted = trail->excursion_count;
  evidence->now = recent->mean;
  if (growing(trail, latest)) {
    /* What counts is where it has got to. A ramp ends at twice its mean's
     * shift, and an outlier after a few calm steps is no ramp. */
    double most = fmin(RAMP_END * trail->excursion.deviation,
                       fabs(recent->mean - trail->usual.mean));
    recent->mean += fmax(-most, fmin(latest - recent->mean, most));
    evidence->now = latest;
  }
  fst_moments padding = weighted(trail->usual, LEAST_RECENT - recent->count);
  fst_moments_merge(recent, &padding);
}

void fst_trails_evidence(const fst_trails *trails, const fst_host *host,
                         fst_evidence *evidence) {
  size_t next = 0; /* cell */
  for (size_t i = 0; i < trails->count; i++) {
    const fst_trail *trail = &trails->items[i];
    while (next < host->cell_count && host->cells[next].metric < trail->metric)
      next++;
    bool known =
        next < host->cell_count && host->cells[next].metric == trail->metric;
    double latest = known ? host->cells[next].value : NAN;
    fst_evidence *e = &evidence[i];
    e->metric = trail->metric;
    e->usual = e->recent = weighted(trail->usual, trail->usual_count);
    e->now = known ? latest : trail->usual.mean;
    e->low = trail->low;
    e->high = trail->high;
    e->lasted = 0;
    e->steps = 0;
    e->gap = trail->missing;
    e->usual_gap = trail->usual_gap;
    if (trail->usual_count < LEAST_USUAL) {
      e->usual = (fst_moments){0};
      e->recent = (fst_moments){.count = known, .mean = e->now};
    } else if (trail->excursion_count) {
      describe_excursion(trail, latest, e);
    }
  }
}

static void level_codec(float *level, float least, fst_codec *codec) {
  FST_CODEC_ARRAY(codec, level, 1);
  fst_codec_require(codec, *level >= least && *level <= LARGEST);
}

static void trail_codec(fst_trail *trail, fst_codec *codec) {
  FST_CODEC(codec, trail->metric);
  level_codec(&trail->usual.mean, -LARGEST, codec);
  level_codec(&trail->usual.deviation, 0, codec);
  level_codec(&trail->excursion.mean, -LARGEST, codec);
  level_codec(&trail->excursion.deviation, 0, codec);
  level_codec(&trail->low, -LARGEST, codec);
  level_codec(&trail->high, -LARGEST, codec);
  FST_CODEC(codec, trail->usual_count);
  FST_CODEC(codec, trail->excursion_count);
  FST_CODEC(codec, trail->calm);
  FST_CODEC(codec, trail->missing);
  FST_CODEC(codec, trail->usual_gap);
}

void fst_trails_codec(fst_trails *trails, size_t metric_count,
                      fst_codec *codec) {
  FST_CODEC(codec, trails->age);
  FST_CODEC(codec, trails->quiet);
  size_t count = trails->count;
  fst_codec_count(codec, &count);
  if (!fst_codec_require(codec, count <= metric_count))
    return;
  if (codec->loading) {
    trails->items = FST_ARRAY(fst_trail, count);
    if (!fst_codec_allocated(codec, trails->items))
      return;
    trails->count = count;
  }
  for (size_t i = 0; i < count; i++) {
    fst_trail *trail = &trails->items[i];
    trail_codec(trail, codec);
    fst_codec_require(codec, trail->metric < metric_count &&
                                 (!i || trail[-1].metric < trail->metric));
  }
}
