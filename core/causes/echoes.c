#include "core/causes/echoes.h"

#include "core/base/array.h"

#include <ctype.h>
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

static bool has_any(const char *name, const char *const *words) {
  for (; *words; words++)
    if (strcasestr(name, *words))
      return true;
  return false;
}

fst_metric_traits fst_metric_traits_of(const char *name) {
  static const char *const used[] = {"mem", "rss", "heap", NULL};
  static const char *const spare[] = {"free",   "avail", "cache",
                                      "buffer", "slab",  NULL};
  char stem[256];
  size_t length = 0;
  for (const char *at = name; *at && length < sizeof stem; at++)
    if (!isdigit((unsigned char)*at))
      stem[length++] = *at;
  return (fst_metric_traits){
      .family =
          length >= 3 && length < strlen(name) ? fst_hash(stem, length) | 1 : 0,
      .memory = has_any(name, used) && !has_any(name, spare),
      .cpu = strcasestr(name, "cpu")};
}

static bool moved_alike(const fst_judgement *a, const fst_judgement *b) {
  double ratio = (a->now - a->usual) / (b->now - b->usual);
  return ratio > 0.25 && ratio < 4;
}

/* Siblings that moved alike are one cause, under the strongest's name. */
static void mark_siblings(const fst_metric_traits *traits, fst_ranked *series,
                          size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint32_t family = traits[series[i].metric].family;
    const fst_judgement *own = &series[i].verdict;
    for (size_t j = 0; family && j < count && stands_out(&series[i]); j++) {
      const fst_judgement *other = &series[j].verdict;
      if (traits[series[j].metric].family == family &&
          (other->score > own->score ||
           (other->score == own->score && j < i)) &&
          moved_alike(own, other)) {
        mark(&series[i], SIBLING_WEIGHT);
        break;
      }
    }
  }
}

static bool has_grown(const fst_evidence *evidence, const fst_ranked *series) {
  double growth = is_ramp(evidence) ? LEAK_GROWTH / 4 : LEAK_GROWTH;
  return stands_out(series) &&
         series->verdict.now > (1 + growth) * series->verdict.usual;
}

/* Memory that runs short costs CPU time, in collecting and paging, and that is
 * often the larger change. A busy CPU does not take memory. */
static void mark_work_of_leak(const fst_metric_traits *traits,
                              const fst_evidence *evidence, fst_ranked *series,
                              size_t count) {
  size_t leak = count;
  for (size_t i = 0; i < count; i++)
    if ((leak == count ||
         series[i].verdict.score > series[leak].verdict.score) &&
        traits[series[i].metric].memory && has_grown(&evidence[i], &series[i]))
      leak = i;
  if (leak == count)
    return;
  double most = series[leak].verdict.score;
  for (size_t i = 0; i < count; i++) {
    if (!stands_out(&series[i]) || !traits[series[i].metric].cpu ||
        evidence[i].lasted > evidence[leak].lasted + 1)
      continue;
    /* The leak takes the echo's place. */
    series[leak].verdict.score =
        fmax(series[leak].verdict.score, series[i].verdict.score);
    mark_below(&series[i], most);
  }
}

void fst_mark_echoes(const fst_metric_traits *traits,
                     const fst_evidence *evidence, fst_ranked *series,
                     size_t count) {
  if (count < 2)
    return;
  mark_latecomers(evidence, series, count);
  mark_followers_of_ramp(evidence, series, count);
  mark_work_of_leak(traits, evidence, series, count);
  mark_siblings(traits, series, count);
}
