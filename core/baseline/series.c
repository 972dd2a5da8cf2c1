/* Correa and Cerqueira (section III-C) keep the last 50 samples and 50
 * compliant ones. We keep the moments of both, in 36 bytes, and let each series
 * choose its own recent window: its excursion, from the step at which it left
 * its usual band. Three abnormal steps are thus not drowned by 47 normal ones,
 * and a fault's build-up does not enter the reference, although the SLO is
 * still met: an excursion is learned only once it has ended without harm. */
#include "core/baseline/series.h"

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

struct fst_series_baseline {
  uint32_t metric;
  summary usual, excursion;
  float low, high; /* the levels that did no harm, over about a week */
  uint16_t usual_count;
  uint16_t excursion_count; /* 0: the series is in its band */
  uint8_t calm;             /* the excursion's last steps that were, too */
  uint8_t missing;          /* steps since the last value */
  uint8_t usual_gap;        /* the most that went missing without harm */
};

void fst_host_baseline_release(fst_host_baseline *own) {
  free(own->items);
  *own = (fst_host_baseline){0};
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
static inline void learn(fst_series_baseline *series, summary steps,
                         size_t count, const fst_tuning *tuning) {
  size_t most = FST_MAX(tuning->reference_samples, LEAST_USUAL);
  series->usual_count = FST_MIN(series->usual_count + count, most);
  blend(&series->usual, steps,
        (float)FST_MIN(count, most) / (float)series->usual_count);
}

/* The root mean square of the steps' distances from the usual mean. */
static double distance_of(const fst_series_baseline *series, summary steps) {
  double shift = (double)steps.mean - series->usual.mean;
  double deviation = steps.deviation;
  return sqrt(shift * shift + deviation * deviation);
}

/* Pulls steps in to about `reach` usual deviations. Learned in full, one fault
 * would widen the band enough to hide the next. A small share always remains,
 * so that a constant can learn too. */
static summary pulled_in(const fst_series_baseline *series, summary steps,
                         double reach) {
  double usual = series->usual.mean;
  double distance = distance_of(series, steps);
  double most =
      reach * hypot(series->usual.deviation, FST_LEVEL_FLOOR * usual) +
      LEAST_LEARNED * distance;
  if (distance <= most)
    return steps;
  return (summary){usual + (steps.mean - usual) * most / distance,
                   steps.deviation * most / distance};
}

/* Ends an excursion. If the SLO held throughout, a small one was noise, and a
 * large one, such as a nightly job, shows a level that does no harm. */
static void settle(fst_series_baseline *series, size_t quiet,
                   const fst_tuning *tuning) {
  size_t count = series->excursion_count;
  summary excursion = series->excursion;
  series->excursion_count = 0;
  if (count > quiet)
    return;
  if (!fst_departs(series->usual.mean + distance_of(series, excursion),
                   series->usual.mean, series->usual.deviation)) {
    learn(series, excursion, count, tuning);
    return;
  }
  if (excursion.mean > series->usual.mean)
    series->high =
        fmax(series->high, excursion.mean + RAMP_END * excursion.deviation);
  else
    series->low =
        fmin(series->low, excursion.mean - RAMP_END * excursion.deviation);
  if (count >= tuning->warning_samples && series->calm < CALM_STEPS)
    series->usual = excursion; /* the new normal */
  else
    learn(series, pulled_in(series, excursion, HARMLESS_REACH), 1, tuning);
}

/* Whether `value` lies further out than the excursion's mean. */
static bool growing(const fst_series_baseline *series, double value) {
  double shift = (double)series->excursion.mean - series->usual.mean;
  return (value - series->excursion.mean) * shift > 0.01 * shift * shift;
}

static void follow_excursion(fst_series_baseline *series, float value,
                             bool departs, size_t quiet,
                             const fst_tuning *tuning) {
  if (quiet == CALM_STEPS && series->excursion_count >= quiet) {
    /* The trouble is over, so what remains of the excursion is not its cause.
     * Learning that keeps the reference fresh under an SLO that often fails. */
    learn(series, pulled_in(series, (summary){value, 0}, AFTERMATH_REACH),
          CALM_STEPS, tuning);
    series->excursion_count = 0;
    return;
  }
  /* A leap from a mild excursion is a new event, with its own onset. */
  if (series->excursion_count && departs &&
      fabsf(value - series->usual.mean) >
          3 * distance_of(series, series->excursion))
    settle(series, quiet ? quiet - 1 : 0, tuning);

  if (!series->excursion_count)
    series->excursion = (summary){value, 0};
  series->excursion_count =
      FST_MIN(series->excursion_count + 1U, tuning->warning_samples);
  blend(&series->excursion, (summary){value, 0}, 1.0 / series->excursion_count);
  series->calm = departs ? 0 : series->calm + 1;
  bool long_harmless =
      FST_MIN(quiet, series->excursion_count) >= tuning->warning_samples;
  if (series->calm >= CALM_STEPS || (long_harmless && !growing(series, value)))
    settle(series, quiet, tuning);
}

static void warm_up(fst_series_baseline *series, float value, size_t quiet,
                    const fst_tuning *tuning) {
  if (quiet)
    learn(series, (summary){value, 0}, 1, tuning);
  series->low = series->high = series->usual.mean;
}

static inline void observe(fst_series_baseline *series, float value,
                           size_t quiet, const fst_tuning *tuning) {
  if (series->missing) {
    if (quiet > series->missing)
      series->usual_gap = FST_MAX(series->usual_gap, series->missing);
    series->missing = 0;
  }
  bool departs =
      fst_departs(value, series->usual.mean, series->usual.deviation);
  if (series->usual_count < LEAST_USUAL)
    warm_up(series, value, quiet, tuning);
  else if (departs || series->excursion_count)
    follow_excursion(series, value, departs, quiet, tuning);
  else if (quiet)
    learn(series, (summary){value, 0}, 1, tuning);
}

/* Notes a step without a value. A series that is not missed is given up. */
static void miss(fst_series_baseline *series, const fst_host *host,
                 size_t quiet, const fst_tuning *tuning) {
  series->missing += series->missing < UINT8_MAX;
  bool longest = series->missing == UINT8_MAX;
  if (quiet ? longest || series->missing >= tuning->warning_samples
            : longest && host->cell_count)
    series->metric = FST_GONE;
}

/* The range takes in the usual level over a day, which is too slowly to hide
 * a leak, and lets go of a level over a week. */
static void update_ranges(fst_host_baseline *own, fst_time step) {
  double day = FST_MAX(FST_DAY / step, 16 * RANGE_EVERY);
  double widening = RANGE_EVERY / fmin(day, own->age);
  double narrowing = RANGE_EVERY / (7 * day);
  for (size_t i = 0; i < own->count; i++) {
    fst_series_baseline *series = &own->items[i];
    double above = (double)series->usual.mean - series->high;
    double below = (double)series->low - series->usual.mean;
    series->high = flushed(series->high + narrowing * above +
                           (widening - narrowing) * (above + fabs(above)) / 2);
    series->low = flushed(series->low - narrowing * below -
                          (widening - narrowing) * (below + fabs(below)) / 2);
    if (own->age % GAP_FADES_EVERY == 0)
      series->usual_gap = series->usual_gap * 7 / 8;
  }
}

static void drop_given_up(fst_host_baseline *own) {
  size_t kept = 0;
  for (size_t i = 0; i < own->count; i++)
    if (own->items[i].metric != FST_GONE)
      own->items[kept++] = own->items[i];
  own->count = kept;
}

/* Starts a series for each of the host's `added` new series. */
static int adopt(fst_host_baseline *own, const fst_host *host, size_t added,
                 const fst_baseline_rules *rules) {
  fst_series_baseline *items =
      FST_ARRAY(fst_series_baseline, own->count + added);
  if (!items)
    return -ENOMEM;
  size_t old = 0;
  size_t count = 0;
  for (size_t i = 0; i < host->cell_count; i++) {
    const fst_cell *cell = &host->cells[i];
    while (old < own->count && own->items[old].metric <= cell->metric)
      items[count++] = own->items[old++];
    if (count && items[count - 1].metric == cell->metric)
      continue;
    items[count].metric = cell->metric;
    warm_up(&items[count++], cell->value, own->quiet, rules->tuning);
  }
  while (old < own->count)
    items[count++] = own->items[old++];
  free(own->items);
  own->items = items;
  own->count = count;
  return 0;
}

int fst_host_baseline_step(fst_host_baseline *own, const fst_host *host,
                           bool compliant, const fst_baseline_rules *rules) {
  own->quiet = compliant ? FST_MIN(own->quiet, UINT16_MAX) + 1 : 0;
  const size_t quiet = own->quiet;
  const fst_tuning tuning = *rules->tuning;
  size_t next = 0; /* cell */
  size_t added = 0;
  bool missed = false;
  for (size_t i = 0; i < own->count; i++) {
    fst_series_baseline *series = &own->items[i];
    while (next < host->cell_count && host->cells[next].metric < series->metric)
      added++, next++;
    if (next < host->cell_count && host->cells[next].metric == series->metric) {
      observe(series, host->cells[next++].value, quiet, &tuning);
    } else {
      miss(series, host, quiet, &tuning);
      missed = true;
    }
  }
  added += host->cell_count - next;

  if (missed)
    drop_given_up(own);
  if (compliant && ++own->age % RANGE_EVERY == 0 && own->age)
    update_ranges(own, rules->step);
  return added ? adopt(own, host, added, rules) : 0;
}

void fst_host_baseline_renumber(fst_host_baseline *own, const uint32_t *map) {
  for (size_t i = 0; i < own->count; i++)
    own->items[i].metric = map[own->items[i].metric];
  drop_given_up(own);
}

static fst_moments weighted(summary steps, double count) {
  return (fst_moments){count, steps.mean,
                       count * steps.deviation * steps.deviation};
}

/* `latest` is NaN if the last step had no value. */
static void describe_excursion(const fst_series_baseline *series, double latest,
                               fst_evidence *evidence) {
  fst_moments *recent = &evidence->recent;
  *recent = weighted(series->excursion, series->excursion_count);
  evidence->lasted = series->excursion_count;
  evidence->now = recent->mean;
  if (growing(series, latest)) {
    /* What counts is where it has got to. A ramp ends at twice its mean's
     * shift, and an outlier after a few calm steps is no ramp. */
    double most = fmin(RAMP_END * series->excursion.deviation,
                       fabs(recent->mean - series->usual.mean));
    recent->mean += fmax(-most, fmin(latest - recent->mean, most));
    evidence->now = latest;
  }
  fst_moments padding = weighted(series->usual, LEAST_RECENT - recent->count);
  fst_moments_merge(recent, &padding);
}

void fst_host_baseline_evidence(const fst_host_baseline *own,
                                const fst_host *host, fst_evidence *evidence) {
  size_t next = 0; /* cell */
  for (size_t i = 0; i < own->count; i++) {
    const fst_series_baseline *series = &own->items[i];
    while (next < host->cell_count && host->cells[next].metric < series->metric)
      next++;
    bool known =
        next < host->cell_count && host->cells[next].metric == series->metric;
    double latest = known ? host->cells[next].value : NAN;
    fst_evidence *e = &evidence[i];
    e->metric = series->metric;
    e->usual = e->recent = weighted(series->usual, series->usual_count);
    e->now = known ? latest : series->usual.mean;
    e->low = series->low;
    e->high = series->high;
    e->lasted = 0;
    e->steps = 0;
    e->gap = series->missing;
    e->usual_gap = series->usual_gap;
    if (series->usual_count < LEAST_USUAL) {
      e->usual = (fst_moments){0};
      e->recent = (fst_moments){.count = known, .mean = e->now};
    } else if (series->excursion_count) {
      describe_excursion(series, latest, e);
    }
  }
}

static void level_codec(float *level, float least, fst_codec *codec) {
  FST_CODEC_ARRAY(codec, level, 1);
  fst_codec_require(codec, *level >= least && *level <= LARGEST);
}

static void series_codec(fst_series_baseline *series, fst_codec *codec) {
  FST_CODEC(codec, series->metric);
  level_codec(&series->usual.mean, -LARGEST, codec);
  level_codec(&series->usual.deviation, 0, codec);
  level_codec(&series->excursion.mean, -LARGEST, codec);
  level_codec(&series->excursion.deviation, 0, codec);
  level_codec(&series->low, -LARGEST, codec);
  level_codec(&series->high, -LARGEST, codec);
  FST_CODEC(codec, series->usual_count);
  FST_CODEC(codec, series->excursion_count);
  FST_CODEC(codec, series->calm);
  FST_CODEC(codec, series->missing);
  FST_CODEC(codec, series->usual_gap);
}

void fst_host_baseline_codec(fst_host_baseline *own, size_t metric_count,
                             fst_codec *codec) {
  FST_CODEC(codec, own->age);
  FST_CODEC(codec, own->quiet);
  size_t count = own->count;
  fst_codec_count(codec, &count);
  if (!fst_codec_require(codec, count <= metric_count))
    return;
  if (codec->loading) {
    own->items = FST_ARRAY(fst_series_baseline, count);
    if (!fst_codec_allocated(codec, own->items))
      return;
    own->count = count;
  }
  for (size_t i = 0; i < count; i++) {
    fst_series_baseline *series = &own->items[i];
    series_codec(series, codec);
    fst_codec_require(codec, series->metric < metric_count &&
                                 (!i || series[-1].metric < series->metric));
  }
}
