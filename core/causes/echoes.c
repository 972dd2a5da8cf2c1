#include "core/causes/echoes.h"

#include "core/base/array.h"

enum { MANY_CORES = 8 };

/* The least that a series keeps for departing after another, */
#define LATECOMER_WEIGHT 0.4
/* and what it keeps beside a stronger sibling. */
#define SIBLING_WEIGHT 0.2

/* What a latency keeps that is spent waiting for another service. */
#define WAITING_WEIGHT 0.5

/* Of its host's best score, what an early ramp needs to lead the later ones. */
#define LEADING_RAMP 0.2

/* Memory leaks if it doubles; or if it grows by a quarter, steadily or by more
 * bytes than a busy process takes. */
#define LEAK_GROWTH 1.0
#define LEAK_BYTES 64e6

/* To account for a latency, the use of a resource grows by this share, and has
 * this share of the latency's strength. */
#define LOAD_GROWTH 0.5
#define LOAD_STRENGTH 0.1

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

static bool has_grown(const fst_ranked *series, double growth) {
  return stands_out(series) &&
         series->verdict.now > (1 + growth) * series->verdict.usual;
}

static bool leaks(const fst_evidence *evidence, const fst_ranked *series) {
  bool sure = is_ramp(evidence) ||
              series->verdict.now - series->verdict.usual >= LEAK_BYTES;
  return has_grown(series, sure ? LEAK_GROWTH / 4 : LEAK_GROWTH);
}

/* A host's series, in parallel. */
typedef struct {
  const fst_metric_traits *traits; /* by metric */
  const fst_evidence *evidence;
  fst_ranked *series;
  size_t count;
} host_series;

static const fst_metric_traits *traits_of(const host_series *host, size_t i) {
  return &host->traits[host->series[i].metric];
}

static bool same_service(const host_series *host, size_t a, size_t b) {
  uint32_t first = traits_of(host, a)->service;
  uint32_t second = traits_of(host, b)->service;
  return !first || !second || first == second;
}

/* Memory that runs short costs CPU time, in collecting and paging, and that is
 * often the larger change. A busy CPU does not take memory. A leak leaves its
 * band late, so only a CPU that was busy for far longer is not its work. */
static size_t leak_behind(const host_series *host, size_t work) {
  size_t leak = host->count;
  for (size_t i = 0; i < host->count; i++)
    if (traits_of(host, i)->measure == FST_MEASURES_MEMORY &&
        same_service(host, i, work) &&
        leaks(&host->evidence[i], &host->series[i]) &&
        host->evidence[work].lasted <= 1.5 * host->evidence[i].lasted + 1 &&
        (leak == host->count ||
         host->series[i].verdict.score > host->series[leak].verdict.score))
      leak = i;
  return leak;
}

static void mark_work_of_leaks(const host_series *host) {
  for (size_t i = 0; i < host->count; i++) {
    fst_ranked *work = &host->series[i];
    if (traits_of(host, i)->measure != FST_MEASURES_CPU || !stands_out(work))
      continue;
    size_t found = leak_behind(host, i);
    if (found == host->count)
      continue;
    fst_judgement *leak = &host->series[found].verdict;
    /* The leak takes the echo's place. */
    leak->score = fmax(leak->score, work->verdict.score);
    mark_below(work, fmin(leak->score, leak->strength));
  }
}

/* The strongest rise of CPU or memory that came with a latency's. */
static size_t load_behind(const host_series *host, size_t latency) {
  const fst_evidence *slow = &host->evidence[latency];
  size_t load = host->count;
  for (size_t i = 0; i < host->count; i++) {
    const fst_ranked *own = &host->series[i];
    const fst_evidence *evidence = &host->evidence[i];
    fst_measure measure = traits_of(host, i)->measure;
    /* A burst of CPU that was over long before the latency is chance. */
    bool grown =
        measure == FST_MEASURES_CPU
            ? has_grown(own, LOAD_GROWTH) &&
                  evidence->centre <= slow->centre + slow->recent.count / 4 + 1
            : measure == FST_MEASURES_MEMORY && leaks(evidence, own);
    if (grown && same_service(host, i, latency) &&
        own->verdict.strength >=
            LOAD_STRENGTH * host->series[latency].verdict.strength &&
        slow->lasted <= 1.5 * evidence->lasted + 1 &&
        (load == host->count ||
         own->verdict.score > host->series[load].verdict.score))
      load = i;
  }
  return load;
}

static bool has_slowed(const host_series *host, size_t i, fst_measure measure) {
  return traits_of(host, i)->measure == measure &&
         has_grown(&host->series[i], 0);
}

/* The strongest rise of that measure in the service of series `of`, or NULL. */
static const fst_ranked *worst_of(const host_series *host, size_t of,
                                  fst_measure measure) {
  const fst_ranked *worst = NULL;
  for (size_t i = 0; i < host->count; i++)
    if (has_slowed(host, i, measure) && same_service(host, i, of) &&
        (!worst || host->series[i].verdict.strength > worst->verdict.strength))
      worst = &host->series[i];
  return worst;
}

/* A service that is slow and busy is slow because it is busy. Its callers are
 * only slow, so the load gains its worst latency's score and comes before them.
 * One whose own calls are as slow is waiting for another. */
static void mark_latencies(const host_series *host) {
  for (size_t i = 0; i < host->count; i++) {
    fst_ranked *latency = &host->series[i];
    bool served = has_slowed(host, i, FST_MEASURES_LATENCY);
    if (!served && !has_slowed(host, i, FST_MEASURES_CALLS))
      continue;
    size_t load = served ? load_behind(host, i) : host->count;
    const fst_ranked *calls = worst_of(host, i, FST_MEASURES_CALLS);
    if (load < host->count) {
      fst_judgement *cause = &host->series[load].verdict;
      if (latency == worst_of(host, i, FST_MEASURES_LATENCY))
        cause->score += latency->verdict.strength;
      mark_below(latency, fmin(cause->score, cause->strength));
    } else if (calls && calls->verdict.strength >=
                            WAITING_WEIGHT * latency->verdict.strength) {
      latency->verdict.score *= WAITING_WEIGHT;
    }
  }
}

/* Work hops among cores, so one that happened to be quiet is no yardstick. A
 * measure of many cores scores as their sum would, under the name of the core
 * that moved most. */
static void pool_cores(const host_series *host, size_t first) {
  uint32_t family = traits_of(host, first)->family;
  size_t cores = 0, most = first;
  double shift = 0, variance = 0, furthest = 0, best = 0, strongest = 0;
  for (size_t i = 0; i < host->count; i++) {
    const fst_judgement *own = &host->series[i].verdict;
    const fst_moments *usual = &host->evidence[i].usual;
    if (traits_of(host, i)->family != family)
      continue;
    if (i < first || isnan(own->now) || usual->count <= 0)
      return;
    cores++;
    shift += own->now - own->usual;
    variance += usual->squares / usual->count;
    best = fmax(best, own->score);
    strongest = fmax(strongest, own->strength);
    if (fabs(own->now - own->usual) > furthest) {
      furthest = fabs(own->now - own->usual);
      most = i;
    }
  }
  if (cores < MANY_CORES || variance <= 0)
    return;
  double pooled =
      fmax(fabs(shift) / sqrt(variance), furthest / sqrt(variance / cores));
  for (size_t i = first; i < host->count; i++) {
    fst_judgement *own = &host->series[i].verdict;
    if (traits_of(host, i)->family != family)
      continue;
    own->score = fmin(i == most ? best : own->score, pooled);
    own->strength = fmin(i == most ? strongest : own->strength, pooled);
    if (i != most)
      mark(&host->series[i], SIBLING_WEIGHT);
  }
}

void fst_mark_echoes(const fst_metric_traits *traits,
                     const fst_evidence *evidence, fst_ranked *series,
                     size_t count) {
  if (count < 2)
    return;
  const host_series host = {traits, evidence, series, count};
  for (size_t i = 0; i < count; i++)
    if (traits_of(&host, i)->of_core)
      pool_cores(&host, i);
  mark_latecomers(evidence, series, count);
  mark_followers_of_ramp(evidence, series, count);
  mark_work_of_leaks(&host);
  mark_latencies(&host);
  mark_siblings(traits, series, count);
}
