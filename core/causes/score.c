/* The score of method `auto`. It departs from the z-score of Correa and
 * Cerqueira (section III-C) in measuring the size of a shift, not its
 * significance: with enough samples, every drift is significant. */
#include "core/causes/score.h"

#include "core/base/array.h"

/* A spike counts for little in a series that has had such spikes: the usual
 * deviation is at least this share of what one of those would add to a mean. */
#define TAIL_FLOOR 0.5

#define SILENCE_SCORE 40.0

/* From nothing, a trickle looks like a flood. So a series that never varied
 * ranks below one that is known to have grown manyfold. */
#define MOST_FOR_CONSTANT 60.0

/* In an incident of fewer steps, a single one is more than a blip. */
#define BRIEF_INCIDENT 10.0

/* A shorter excursion is padded with usual values. */
#define LEAST_RECENT 3

static double squared(double x) { return x * x; }

static double variance_of(const fst_moments *moments) {
  return moments->squares / moments->count;
}

/* Up to 2.2 for a change to or from nothing. A noisy series that collapses
 * cannot fall by many deviations, so the ratio has to count as well. */
static double ratio_weight(double usual, double recent) {
  double larger = FST_MAX(fabs(usual), fabs(recent));
  double smaller = FST_MIN(fabs(usual), fabs(recent));
  return cbrt(1.1 * larger / (smaller + 0.1 * larger));
}

/* The usual variation, against which a shift is measured. */
static double yardstick(const fst_evidence *evidence, const fst_moments *recent,
                        double floor) {
  double level = FST_MAX(fabs(evidence->usual.mean), fabs(recent->mean));
  return sqrt(variance_of(&evidence->usual) + squared(floor * level));
}

/* The length of the even shift that it amounts to. */
static double steps_moved(const fst_evidence *evidence,
                          const fst_moments *recent) {
  double shift = squared(recent->mean - evidence->usual.mean);
  return shift > 0 ? recent->count * shift / (shift + variance_of(recent)) : 0;
}

double fst_spikiness(const fst_evidence *evidence) {
  return fmax(0,
              fmin((2.5 - steps_moved(evidence, &evidence->recent)) / 1.25, 1));
}

/* A constant has no scale to measure by, so its change has to last instead. */
static double most_for_constant(const fst_evidence *evidence,
                                const fst_moments *recent) {
  double square =
      squared(recent->mean - evidence->usual.mean) + variance_of(recent);
  if (variance_of(&evidence->usual) > 1e-7 * square)
    return INFINITY;
  double moved = steps_moved(evidence, recent);
  double steps = fmax(evidence->trouble, recent->count);
  if (evidence->trouble > 0 && steps < BRIEF_INCIDENT)
    moved *= BRIEF_INCIDENT / steps;
  return fmin(squared(moved), MOST_FOR_CONSTANT);
}

static double shift_score(const fst_evidence *evidence, double floor,
                          double *strength) {
  double usual = evidence->usual.mean;
  fst_moments recent = evidence->recent;
  /* The early part of a build-up must not dilute where it has got to. */
  recent.mean += fmax(0, 1 - evidence->trouble / recent.count) *
                 (evidence->now - recent.mean);
  double steps = fmax(LEAST_RECENT, evidence->trouble) - recent.count;
  fst_moments padding = {steps, usual, steps * variance_of(&evidence->usual)};
  fst_moments_merge(&recent, &padding);

  double shift = fabs(recent.mean - usual);
  double reach = fmax(
      recent.mean > usual ? evidence->high - usual : usual - evidence->low, 0);
  double tail = recent.mean > usual ? evidence->tail / recent.count : 0;
  double unit = hypot(yardstick(evidence, &recent, floor),
                      TAIL_FLOOR * tail * fst_spikiness(evidence));
  if (shift <= 0 || unit <= 0)
    return 0;
  /* The way up to a level that did no harm before counts for little. */
  double familiar = FST_MIN(shift, reach);
  double score =
      (shift - familiar + familiar / sqrt(1 + familiar / unit)) / unit;
  double ratio = ratio_weight(usual, recent.mean);
  double most = most_for_constant(evidence, &recent);
  /* But it is no noise, and may be named if nothing better is. */
  *strength = fmin(sqrt(score * shift / unit) * ratio, most);
  return fmin(score * ratio, most);
}

/* A leak moves the usual level with it, but leaves the harmless range. */
static double creep_score(const fst_evidence *evidence, double floor) {
  double usual = evidence->usual.mean;
  double beyond = FST_MAX(usual - evidence->high, evidence->low - usual);
  if (!(beyond > 0))
    return 0;
  double unit = (yardstick(evidence, &evidence->usual, floor) +
                 fabs(evidence->high - evidence->low)) /
                2;
  return unit > 0 ? beyond / unit : 0;
}

/* One missing value is what a counter's reset leaves, and some series often
 * skip steps. */
static double silence_score(const fst_evidence *evidence) {
  double unexpected = evidence->gap - 1 - 2 * evidence->usual_gap;
  if (unexpected <= 0)
    return 0;
  return SILENCE_SCORE * unexpected / fmax(evidence->trouble, evidence->gap);
}

fst_judgement fst_score(const fst_evidence *evidence, double floor) {
  double usual = evidence->usual.mean;
  if (evidence->usual.count <= 0)
    return (fst_judgement){0, 0, usual, evidence->now};
  double strength = 0;
  double shift =
      evidence->recent.count > 0 ? shift_score(evidence, floor, &strength) : 0;
  double creep = creep_score(evidence, floor);
  double silence = silence_score(evidence);
  if (silence > fmax(shift, creep))
    return (fst_judgement){silence, silence, usual, NAN};
  if (creep > shift)
    return (fst_judgement){creep, creep, (evidence->low + evidence->high) / 2,
                           evidence->now};
  return (fst_judgement){shift, strength, usual, evidence->now};
}
