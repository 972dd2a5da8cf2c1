/* Correa and Cerqueira (section III-C) keep the last 50 samples and 50
 * compliant ones. We keep the moments of both, and let each series choose its
 * own recent window: its excursion, from the step at which it left its usual
 * band or, if it has not, from the start of the trouble. Three abnormal steps
 * are thus not drowned by 47 normal ones. A fault's build-up does not enter the
 * reference, although the SLO is still met: an excursion is learned only once
 * it has ended without harm. */
#include "core/baseline/series.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

enum {
  LEAST_USUAL = 8,    /* values before a series is said to have a past */
  CALM_STEPS = 5,     /* in the band, to end an excursion */
  RETURNED_STEPS = 2, /* the same, if trouble begins then */
  LONGEST_SPIKE = 2,  /* steps */
  RANGE_EVERY = 16,   /* steps between updates of the harmless range */
  GAP_FADES_EVERY = 16 * RANGE_EVERY
};

/* In place of a metric: the series is to be dropped. */
#define GONE UINT32_MAX

/* A value further than this many deviations from the mean has left the band. */
#define BAND 2.5

/* So many times as far out as its excursion, a value starts a new one. */
#define LEAP 3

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
  float late;      /* the excursion's mean with more weight on late values */
  float low, high; /* the levels that did no harm, over about a week */
  float tail;      /* how far above the usual it spiked of late, without harm */
  uint16_t usual_count;
  uint16_t excursion_count; /* 0: there is none */
  uint16_t lasted;          /* steps since it left its band, or 0 */
  uint8_t calm;             /* the excursion's last steps that were in it */
  uint8_t missing;          /* steps since the last value */
  uint8_t usual_gap;        /* the most that went missing without harm */
  uint8_t trouble_gap;      /* the most in the present trouble */
  uint16_t values[FST_BASELINE_VALUES]; /* a ring; see pack */
};

/* What holds for all of a host's series in one step. */
typedef struct {
  bool healthy, calm_step; /* FST_STEP_HEALTHY, FST_STEP_CALM */
  double share;            /* of one value in a full reference */
  size_t quiet, trouble;
  size_t reference, window, least; /* numbers of values */
} rules;

static size_t least_usual(const fst_tuning *tuning) {
  return FST_MIN(tuning->reference_samples, LEAST_USUAL);
}

/* The upper half of a float, inverted so that zero bytes are NaN. */
static inline uint16_t pack(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return ~((bits + 0x8000) >> 16);
}

static float unpack(uint16_t packed) {
  uint32_t bits = ~(uint32_t)packed << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline bool departs(const fst_series_baseline *series, double value) {
  double mean = series->usual.mean, deviation = series->usual.deviation;
  /* Rounding, and a constant's jitter, are no departure. */
  return (value - mean) * (value - mean) >
         BAND * BAND * (deviation * deviation + 1e-4 * mean * mean);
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
                         size_t count, const rules *now) {
  series->usual_count = FST_MIN(series->usual_count + count, now->reference);
  series->tail = flushed(series->tail * (1 - 1.0F / (float)now->reference));
  blend(&series->usual, steps,
        (float)FST_MIN(count, now->reference) / (float)series->usual_count);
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
  double deviation = series->usual.deviation;
  double least = LEAST_LEARNED * distance;
  if (deviation <
      fabs(usual)) /* it has a level, which one spike must not drown */
    least = fmin(least, 4 * fabs(usual));
  double most = reach * hypot(deviation, FST_LEVEL_FLOOR * usual) + least;
  if (distance <= most)
    return steps;
  return (summary){usual + (steps.mean - usual) * most / distance,
                   steps.deviation * most / distance};
}

static void drop_excursion(fst_series_baseline *series) {
  series->excursion_count = series->lasted = series->calm = 0;
}

/* Ends an excursion. If the SLOs held throughout, a small one was noise, and a
 * large one, such as a nightly job, shows a level that does no harm. */
static void settle(fst_series_baseline *series, size_t quiet,
                   const rules *now) {
  size_t count = series->excursion_count;
  summary excursion = series->excursion;
  bool stayed = count >= now->window && series->calm < CALM_STEPS;
  drop_excursion(series);
  if (count > quiet)
    return;
  if (!departs(series, series->usual.mean + distance_of(series, excursion))) {
    learn(series, excursion, count, now);
    return;
  }
  double top = excursion.mean + RAMP_END * excursion.deviation;
  if (excursion.mean <= series->usual.mean)
    series->low = fmin(series->low, 2 * excursion.mean - top);
  else if (count > CALM_STEPS + LONGEST_SPIKE || stayed)
    series->high = fmax(series->high, top);
  else
    series->tail = fmax(series->tail, top - series->usual.mean);
  if (stayed)
    series->usual = excursion; /* the new normal */
  else
    learn(series, pulled_in(series, excursion, HARMLESS_REACH), 1, now);
}

/* Whether `value` lies further out than the excursion's mean. */
static bool growing(const fst_series_baseline *series, double value) {
  double shift = (double)series->excursion.mean - series->usual.mean;
  return (value - series->excursion.mean) * shift > 0.01 * shift * shift;
}

static inline void extend_excursion(fst_series_baseline *series, float value,
                                    bool outside, const rules *now) {
  if (!series->excursion_count)
    series->excursion = (summary){series->late = value, 0};
  size_t count = FST_MIN(series->excursion_count + 1U, now->window);
  series->excursion_count = count;
  blend(&series->excursion, (summary){value, 0}, 1.0 / count);
  series->late = flushed(series->late +
                         ((double)value - series->late) * 2 / (count + 1.0));
  series->calm = outside ? 0 : FST_MIN(series->calm + 1, CALM_STEPS);
  if (series->calm == CALM_STEPS && !departs(series, series->excursion.mean))
    series->lasted = 0;
  else if (outside || series->lasted)
    series->lasted += series->lasted < UINT16_MAX;
}

/* A leap from an excursion is a new event, with its own onset. But a strong one
 * that has lasted through the trouble only has bursts. */
static bool leaps(const fst_series_baseline *series, float value,
                  const rules *now) {
  double usual = series->usual.mean;
  double distance = distance_of(series, series->excursion);
  bool established = FST_MIN(now->trouble, series->lasted) > CALM_STEPS &&
                     departs(series, usual + distance / HARMLESS_REACH);
  return series->excursion_count && !established &&
         fabs(value - usual) > LEAP * distance;
}

static void follow_excursion(fst_series_baseline *series, float value,
                             bool outside, const rules *now) {
  size_t quiet = now->quiet;
  if (quiet == CALM_STEPS && series->excursion_count >= quiet) {
    /* The trouble is over, so what remains of the excursion is not its cause.
     * Learning that keeps the reference fresh under an SLO that often fails. */
    learn(series, pulled_in(series, (summary){value, 0}, AFTERMATH_REACH),
          CALM_STEPS, now);
    drop_excursion(series);
    return;
  }
  /* One that was over before the trouble began is no part of it. */
  if (now->trouble == 1 && series->calm >= RETURNED_STEPS)
    drop_excursion(series);
  if (outside && leaps(series, value, now))
    settle(series, quiet ? quiet - 1 : 0, now);
  extend_excursion(series, value, outside, now);
  bool long_harmless = FST_MIN(quiet, series->excursion_count) >= now->window;
  if (!now->trouble && (series->calm == CALM_STEPS ||
                        (long_harmless && !growing(series, value))))
    settle(series, quiet, now);
}

/* A spike says how heavy the tail is, but not that its level does no harm. */
static void learn_healthy(fst_series_baseline *series, float value,
                          const rules *now) {
  summary step = {value, 0};
  if (series->usual_count >= now->least)
    step = pulled_in(series, step, HARMLESS_REACH);
  else if (series->high > 0) /* its deviation is not known yet */
    step.mean = fminf(value, 4 * series->high);
  series->low = series->usual_count ? fminf(series->low, step.mean) : value;
  series->high = series->usual_count ? fmaxf(series->high, step.mean) : value;
  learn(series, step, 1, now);
  series->tail = fmaxf(series->tail, value - series->usual.mean);
}

/* Nearly all values are usual ones in calm times, so this is learn() for one
 * such, and nothing else. False if the value is not one of them. */
static inline bool learn_plainly(fst_series_baseline *series, float value,
                                 const rules *now) {
  if (!now->calm_step || series->excursion_count || series->missing ||
      series->usual_count < now->least || departs(series, value))
    return false;
  double share = now->share;
  if (series->usual_count < now->reference)
    share = 1.0 / ++series->usual_count;
  double distance = (double)value - series->usual.mean;
  double deviation = series->usual.deviation;
  series->usual.mean = flushed(series->usual.mean + share * distance);
  series->usual.deviation = flushed(sqrt(
      (1 - share) * (deviation * deviation + share * distance * distance)));
  if (series->tail)
    series->tail = flushed(series->tail * (1 - now->share));
  return true;
}

static void observe(fst_series_baseline *series, float value,
                    const rules *now) {
  bool outside = departs(series, value);
  if (series->missing) {
    if (now->quiet > series->missing)
      series->usual_gap = FST_MAX(series->usual_gap, series->missing);
    series->missing = 0;
  }
  if (!now->trouble && !series->lasted)
    drop_excursion(series);
  if (now->healthy) {
    learn_healthy(series, value, now);
  } else if (series->usual_count < now->least) {
    if (now->quiet)
      learn(series, (summary){value, 0}, 1, now);
    series->low = series->high = series->usual.mean;
    if (!now->quiet) /* to compare with its peers */
      extend_excursion(series, value, false, now);
  } else if (outside || series->excursion_count || now->trouble) {
    follow_excursion(series, value, outside, now);
  } else if (now->quiet) {
    learn(series, (summary){value, 0}, 1, now);
  }
}

/* Notes a step without a value. A series that is not missed is given up. */
static void miss(fst_series_baseline *series, const fst_host *host,
                 const rules *now) {
  series->missing += series->missing < UINT8_MAX;
  bool longest = series->missing == UINT8_MAX;
  if (now->trouble)
    series->trouble_gap =
        FST_MAX(series->trouble_gap, FST_MIN(series->missing, now->trouble));
  if (now->trouble <= 1 && (!series->lasted || series->calm >= RETURNED_STEPS))
    drop_excursion(series);
  if (now->quiet ? longest || series->missing >= now->window
                 : longest && host->cell_count)
    series->metric = GONE;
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
    if (own->items[i].metric != GONE)
      own->items[kept++] = own->items[i];
  own->count = kept;
}

/* Makes room for the `added` series of `host` that are new. */
static int adopt(fst_host_baseline *own, const fst_host *host, size_t added,
                 const rules *now) {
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
    items[count].values[own->steps % FST_BASELINE_VALUES] = pack(cell->value);
    observe(&items[count++], cell->value, now);
  }
  while (old < own->count)
    items[count++] = own->items[old++];
  free(own->items);
  own->items = items;
  own->count = count;
  return 0;
}

int fst_host_baseline_step(fst_host_baseline *own, const fst_host *host,
                           fst_step_kind kind, fst_time step,
                           const fst_tuning *tuning) {
  own->quiet = kind <= FST_STEP_CALM ? FST_MIN(own->quiet, UINT16_MAX) + 1 : 0;
  own->trouble =
      kind == FST_STEP_TROUBLE ? FST_MIN(own->trouble, UINT16_MAX) + 1 : 0;
  const rules now = {kind == FST_STEP_HEALTHY,
                     kind == FST_STEP_CALM,
                     1.0 / tuning->reference_samples,
                     own->quiet,
                     own->trouble,
                     tuning->reference_samples,
                     tuning->warning_samples,
                     least_usual(tuning)};
  for (size_t i = 0; own->trouble == 1 && i < own->count; i++)
    own->items[i].trouble_gap = 0;
  size_t slot = ++own->steps % FST_BASELINE_VALUES;
  size_t next = 0; /* cell */
  size_t found = 0;
  for (size_t i = 0; i < own->count; i++) {
    fst_series_baseline *series = &own->items[i];
    while (next < host->cell_count && host->cells[next].metric < series->metric)
      next++;
    if (next < host->cell_count && host->cells[next].metric == series->metric) {
      series->values[slot] = pack(host->cells[next].value);
      if (!learn_plainly(series, host->cells[next].value, &now))
        observe(series, host->cells[next].value, &now);
      next++;
      found++;
    } else {
      series->values[slot] = 0;
      miss(series, host, &now);
    }
  }
  if (found < own->count)
    drop_given_up(own);
  if (kind == FST_STEP_CALM && ++own->age % RANGE_EVERY == 0 && own->age)
    update_ranges(own, step);
  return found < host->cell_count
             ? adopt(own, host, host->cell_count - found, &now)
             : 0;
}

void fst_host_baseline_renumber(fst_host_baseline *own, const int *map) {
  for (size_t i = 0; i < own->count; i++)
    own->items[i].metric = map[own->items[i].metric];
  drop_given_up(own);
}

static int compare_metric(const void *metric, const void *series) {
  return FST_COMPARE(*(const size_t *)metric,
                     ((const fst_series_baseline *)series)->metric);
}

int fst_host_baseline_find(const fst_host_baseline *own, size_t metric) {
  const fst_series_baseline *found =
      own->count ? bsearch(&metric, own->items, own->count, sizeof *found,
                           compare_metric)
                 : NULL;
  return found ? (int)(found - own->items) : -1;
}

static fst_moments weighted(summary steps, double count) {
  return (fst_moments){count, steps.mean,
                       count * steps.deviation * steps.deviation};
}

/* Where a line through the excursion ends, if its slope is three standard
 * errors from none and leads away from the usual. Otherwise the mean. */
static double level_of(const fst_series_baseline *series) {
  double mean = series->excursion.mean;
  double deviation = series->excursion.deviation;
  double shift = mean - series->usual.mean;
  double rise = 3 * (series->late - mean);
  if (rise * shift <= 0 ||
      rise * rise * (series->excursion_count + 9) <= 27 * deviation * deviation)
    return mean;
  /* A ramp ends at twice its mean's shift; more than that is an outlier. */
  return mean +
         copysign(fmin(fabs(rise), fmin(RAMP_END * deviation, fabs(shift))),
                  rise);
}

fst_evidence fst_host_baseline_evidence(const fst_host_baseline *own,
                                        size_t index,
                                        const fst_tuning *tuning) {
  const fst_series_baseline *series = &own->items[index];
  fst_evidence evidence = {
      .metric = series->metric,
      .usual = weighted(series->usual, series->usual_count),
      .now = series->usual.mean,
      .low = series->low,
      .high = series->high,
      .tail = series->tail,
      .lasted = series->lasted,
      .trouble = own->trouble,
      .gap = FST_MAX(series->missing, own->trouble ? series->trouble_gap : 0),
      .usual_gap = series->usual_gap};
  if (series->usual_count < least_usual(tuning))
    evidence.usual = (fst_moments){0};
  if (series->excursion_count) {
    evidence.recent = weighted(series->excursion, series->excursion_count);
    evidence.now = level_of(series);
    double steps = series->excursion_count + 1;
    double shift = (double)series->excursion.mean - series->usual.mean;
    double late = (double)series->late - series->usual.mean;
    evidence.centre =
        shift ? steps * fmax(0, fmin(1 - late / shift / 2, 1)) : 0;
  }
  return evidence;
}

void fst_host_baseline_values(const fst_host_baseline *own, size_t index,
                              double values[FST_BASELINE_VALUES]) {
  for (size_t i = 0; i < FST_BASELINE_VALUES; i++)
    values[i] = unpack(
        own->items[index].values[(own->steps + 1 + i) % FST_BASELINE_VALUES]);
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
  if (codec->version >= 2) {
    level_codec(&series->late, -LARGEST, codec);
    level_codec(&series->tail, 0, codec);
    FST_CODEC(codec, series->lasted);
    FST_CODEC(codec, series->trouble_gap);
  } else {
    series->late = series->excursion.mean;
    series->lasted = series->excursion_count;
  }
}

void fst_host_baseline_codec(fst_host_baseline *own, size_t metric_count,
                             fst_codec *codec) {
  FST_CODEC(codec, own->age);
  FST_CODEC(codec, own->quiet);
  if (codec->version >= 2)
    FST_CODEC(codec, own->trouble);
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
