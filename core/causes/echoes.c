#include "core/causes/echoes.h"

#include "core/base/array.h"

#include <string.h>

/* The least that a series keeps for departing after another, */
#define LATECOMER_WEIGHT 0.4
/* and what it keeps beside a stronger sibling. */
#define SIBLING_WEIGHT 0.2

/* Of its host's best score, what an early ramp needs to lead the later ones. */
#define LEADING_RAMP 0.2

/* Memory that grows as much, or a quarter as much in a steady rise, leaks. */
#define LEAK_GROWTH 1.0

static void mark(fst_ranked *echo, double weight) {
  echo->verdict.score *= weight;
  echo->echoes_host = (int)echo->host;
}

static void mark_below(fst_ranked *echo, double score) {
  mark(echo, fmin(1, 0.9 * score / echo->verdict.score));
}

static double best_score(const fst_ranked *series, size_t count) {
  double best = 0;
  for (size_t i = 0; i < count; i++)
    best = FST_MAX(best, series[i].verdict.score);
  return best;
}

static bool stands_out(const fst_ranked *series) {
  return series->verdict.strength >= FST_NOTABLE_SCORE &&
         !isnan(series->verdict.now);
}

/* Those that departed after a strong one did: one that could then come first.
 */
static void mark_latecomers(const fst_evidence *evidence, fst_ranked *series,
                            size_t count) {
  double best = best_score(series, count);
  double longest = 0;
  for (size_t i = 0; i < count; i++)
    if (series[i].verdict.score >=
        FST_MAX(best * LATECOMER_WEIGHT, FST_NOTABLE_SCORE))
      longest = FST_MAX(longest, evidence[i].lasted);
  for (size_t i = 0; i < count && longest > 0; i++) {
    double lasted = evidence[i].lasted;
    double share = lasted / longest;
    /* A step's difference is within the error of either onset. */
    if (lasted > 0 && lasted + 1 < longest && share < 0.9 &&
        !isnan(series[i].verdict.now))
      mark(&series[i], FST_MAX(share * share, LATECOMER_WEIGHT));
  }
}

static bool is_ramp(const fst_evidence *evidence) {
  return evidence->lasted > 0 && evidence->now != evidence->recent.mean;
}

/* A ramp to a new level leads what comes after it, although a queue behind it
 * soon grows faster. */
static void mark_followers_of_ramp(const fst_evidence *evidence,
                                   fst_ranked *series, size_t count) {
  double least =
      fmax(best_score(series, count) * LEADING_RAMP, FST_NOTABLE_SCORE);
  size_t first = count;
  for (size_t i = 0; i < count; i++) {
    const fst_evidence *e = &evidence[i];
    if (is_ramp(e) && (e->now > e->high || e->now < e->low) &&
        series[i].verdict.score >= least &&
        (first == count || e->centre > evidence[first].centre))
      first = i;
  }
  for (size_t i = 0; i < count && first < count; i++)
    if (stands_out(&series[i]) && evidence[i].lasted > 0 &&
        evidence[i].centre < 0.8 * evidence[first].centre)
      mark_below(&series[i], series[first].verdict.score);
}

/* Whether two names differ in their numbers alone, as those of cores do. */
static bool are_siblings(const char *a, const char *b) {
  size_t letters = 0;
  for (;; a++, b++, letters++) {
    a += strspn(a, "0123456789");
    b += strspn(b, "0123456789");
    if (*a != *b || !*a)
      return *a == *b && letters >= 3;
  }
}

static bool moved_alike(const fst_judgement *a, const fst_judgement *b) {
  double ratio = (a->now - a->usual) / (b->now - b->usual);
  return ratio > 0.25 && ratio < 4;
}

/* Siblings that moved alike are one cause, under the strongest's name. */
static void mark_siblings(const fst_frame *frame, fst_ranked *series,
                          size_t count) {
  for (size_t i = 0; i < count; i++) {
    const char *name = frame->metrics[series[i].metric].name;
    if (!stands_out(&series[i]) || !strpbrk(name, "0123456789"))
      continue;
    for (size_t j = 0; j < count; j++) {
      const fst_judgement *own = &series[i].verdict,
                          *other = &series[j].verdict;
      if ((other->score > own->score ||
           (other->score == own->score && j < i)) &&
          moved_alike(own, other) &&
          are_siblings(name, frame->metrics[series[j].metric].name)) {
        mark(&series[i], SIBLING_WEIGHT);
        break;
      }
    }
  }
}

static bool is_named(const fst_frame *frame, const fst_ranked *series,
                     const char *word) {
  return strcasestr(frame->metrics[series->metric].name, word);
}

static bool leaks(const fst_frame *frame, const fst_evidence *evidence,
                  const fst_ranked *series) {
  const fst_judgement *verdict = &series->verdict;
  double growth = is_ramp(evidence) ? LEAK_GROWTH / 4 : LEAK_GROWTH;
  return stands_out(series) && verdict->now > (1 + growth) * verdict->usual &&
         (is_named(frame, series, "mem") || is_named(frame, series, "rss") ||
          is_named(frame, series, "heap")) &&
         !is_named(frame, series, "free") &&
         !is_named(frame, series, "avail") &&
         !is_named(frame, series, "cache") &&
         !is_named(frame, series, "buffer") && !is_named(frame, series, "slab");
}

/* Memory that runs short costs CPU time, in collecting and paging, and that is
 * often the larger change. A busy CPU does not take memory. */
static void mark_work_of_leak(const fst_frame *frame,
                              const fst_evidence *evidence, fst_ranked *series,
                              size_t count) {
  size_t leak = count;
  for (size_t i = 0; i < count; i++)
    if ((leak == count ||
         series[i].verdict.score > series[leak].verdict.score) &&
        leaks(frame, &evidence[i], &series[i]))
      leak = i;
  if (leak == count)
    return;
  double most = series[leak].verdict.score;
  for (size_t i = 0; i < count; i++) {
    if (!stands_out(&series[i]) || !is_named(frame, &series[i], "cpu") ||
        evidence[i].lasted > evidence[leak].lasted + 1)
      continue;
    /* The leak takes the echo's place. */
    series[leak].verdict.score =
        fmax(series[leak].verdict.score, series[i].verdict.score);
    mark_below(&series[i], most);
  }
}

void fst_mark_echoes(const fst_frame *frame, const fst_evidence *evidence,
                     fst_ranked *series, size_t count) {
  mark_latecomers(evidence, series, count);
  mark_followers_of_ramp(evidence, series, count);
  mark_work_of_leak(frame, evidence, series, count);
  mark_siblings(frame, series, count);
}
