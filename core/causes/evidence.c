/* The score of method `auto`. It departs from the z-score of Correa and
 * Cerqueira (section III-C) in measuring the size of a shift, not its
 * significance: with enough samples, every drift is significant. */
#include "core/causes/evidence.h"

#include "core/base/array.h"

/* The usual deviation is taken to be at least this share of the recent one. */
#define SPREAD_FLOOR 0.04

#define SILENCE_SCORE 40.0

/* From nothing, a trickle looks like a flood. So a series that never varied
 * ranks below one that is known to have grown manyfold. */
#define MOST_FOR_CONSTANT 60.0

/* In an incident of fewer steps, a single one is more than a blip. */
#define BRIEF_INCIDENT 10.0

/* Up to 2.2 for a change to or from nothing. A noisy series that collapses
 * cannot fall by many deviations, so the ratio has to count as well. */
static double ratio_weight(double usual, double recent) {
  double larger = FST_MAX(fabs(usual), fabs(recent));
  double smaller = FST_MIN(fabs(usual), fabs(recent));
  return cbrt(1.1 * larger / (smaller + 0.1 * larger));
}

/* The usual variation, against which a shift is measured. */
static double yardstick(const fst_evidence *evidence) {
  const fst_moments *usual = &evidence->usual;
  const fst_moments *recent = &evidence->recent;
  double level = FST_MAX(fabs(usual->mean), fabs(recent->mean));
  return sqrt(usual->squares / usual->count +
              FST_LEVEL_FLOOR * FST_LEVEL_FLOOR * level * level +
              SPREAD_FLOOR * SPREAD_FLOOR * recent->squares / recent->count);
}

/* A constant has no scale to measure by, so its change has to last instead. */
static double most_for_constant(const fst_evidence *evidence, double shift) {
  const fst_moments *recent = &evidence->recent;
  double square = shift * shift + recent->squares / recent->count;
  if (evidence->usual.squares / evidence->usual.count > 1e-7 * square)
    return INFINITY;
  double steps_moved = recent->count * shift * shift / square;
  if (evidence->steps > 0 && evidence->steps < BRIEF_INCIDENT)
    steps_moved *= BRIEF_INCIDENT / evidence->steps;
  return fmin(steps_moved * steps_moved, MOST_FOR_CONSTANT);
}

static double shift_score(const fst_evidence *evidence) {
  double usual = evidence->usual.mean;
  double recent = evidence->recent.mean;
  double shift = fabs(recent - usual);
  if (shift <= 0)
    return 0;
  /* The way up to a level that did no harm before counts for little. */
  double reach =
      recent > usual ? evidence->high - usual : usual - evidence->low;
  double familiar = reach > 0 ? FST_MIN(shift, reach) : 0;
  double unit = yardstick(evidence);
  if (unit <= 0) /* too small to be squared */
    return 0;
  double score =
      (shift - familiar + familiar / sqrt(1 + familiar / unit)) / unit;
  return fmin(score * ratio_weight(usual, recent),
              most_for_constant(evidence, shift));
}

/* A leak moves the usual level with it, but leaves the harmless range. */
static double creep_score(const fst_evidence *evidence) {
  double usual = evidence->usual.mean;
  double beyond = FST_MAX(usual - evidence->high, evidence->low - usual);
  if (!(beyond > 0))
    return 0;
  double unit =
      (yardstick(evidence) + fabs(evidence->high - evidence->low)) / 2;
  return unit > 0 ? beyond / unit : 0;
}

/* One missing value is what a counter's reset leaves, and some series often
 * skip steps. */
static double silence_score(const fst_evidence *evidence) {
  double unexpected = evidence->gap - 1 - 2 * evidence->usual_gap;
  if (unexpected <= 0)
    return 0;
  return SILENCE_SCORE * unexpected / fmax(evidence->steps, evidence->gap);
}

fst_judgement fst_evidence_judge(const fst_evidence *evidence) {
  fst_judgement verdict = {.usual = evidence->usual.mean, .now = evidence->now};
  if (evidence->usual.count <= 0)
    return verdict;
  if (evidence->recent.count > 0) {
    verdict.score = shift_score(evidence);
    double creep = creep_score(evidence);
    if (creep > verdict.score) {
      verdict.score = creep;
      verdict.usual = (evidence->low + evidence->high) / 2;
    }
  }
  double silence = silence_score(evidence);
  if (silence > verdict.score)
    return (fst_judgement){
        .score = silence, .usual = evidence->usual.mean, .now = NAN};
  return verdict;
}
