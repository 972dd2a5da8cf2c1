/* Puts each series' own score in its context. An echo shows on many hosts at
 * once, or later than its cause, and is marked down for either. */
#include "core/causes/ranking.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLED_PEERS = 32, LEAST_PEERS = 3 };

/* What a series loses if all its peers moved as far. */
#define SHARED_DISCOUNT 0.8

/* The least that a series keeps for departing after another. */
#define LATECOMER_WEIGHT 0.33

/* What a host's second finding adds to its first. */
#define SECOND_WEIGHT 0.1

typedef enum { ROSE, FELL, WENT_SILENT, CHANGES } change;

typedef struct {
  fst_moments levels;              /* of the sampled hosts that have a past */
  fst_moments shifts[WENT_SILENT]; /* of those among them that departed */
  size_t notable[CHANGES];         /* counted over the ranked hosts */
} metric_context;

typedef struct {
  const fst_evidence_source *source;
  fst_ranking *ranking;
  metric_context *metrics;
  fst_evidence *evidence;  /* of one host */
  fst_judgement *verdicts; /* on that evidence */
  size_t silent_hosts;
} ranker;

static change change_of(const fst_judgement *verdict) {
  if (isnan(verdict->now))
    return WENT_SILENT;
  return verdict->now > verdict->usual ? ROSE : FELL;
}

static void sample_peers(ranker *r) {
  const fst_evidence_source *source = r->source;
  size_t peers = FST_MIN(source->host_count, SAMPLED_PEERS);
  for (size_t peer = 0; peer < peers; peer++) {
    size_t count = source->fetch(
        source->context, peer * source->host_count / peers, r->evidence);
    for (const fst_evidence *e = r->evidence; e < r->evidence + count; e++) {
      if (e->usual.count <= 0 || e->recent.count <= 0)
        continue;
      metric_context *metric = &r->metrics[e->metric];
      double shift = e->recent.mean - e->usual.mean;
      fst_moments_add(&metric->levels, e->recent.mean);
      if (e->lasted > 0)
        fst_moments_add(&metric->shifts[shift > 0 ? ROSE : FELL], fabs(shift));
    }
  }
}

/* How much of a series' shift its peers share, from 0 to 1. */
static double shared_part(const fst_evidence *evidence,
                          const metric_context *metric) {
  double shift = evidence->recent.mean - evidence->usual.mean;
  const fst_moments *moved = &metric->shifts[shift > 0 ? ROSE : FELL];
  if (moved->count < 2 || metric->levels.count < LEAST_PEERS || shift == 0)
    return 0;
  return (moved->count - 1) / (metric->levels.count - 1) *
         fmin(moved->mean / fabs(shift), 1);
}

static void mark_down(fst_judgement *verdict, double weight) {
  verdict->score *= weight;
  verdict->discount = 1 - (1 - verdict->discount) * weight;
}

static fst_judgement judge_among_peers(const fst_evidence *evidence,
                                       const metric_context *metric) {
  if (evidence->usual.count <= 0 && metric->levels.count >= LEAST_PEERS) {
    /* Hosts may differ for good reasons, so this is the weaker evidence. */
    fst_evidence newcomer = {.usual = metric->levels,
                             .recent = evidence->recent,
                             .now = evidence->now,
                             .low = NAN,
                             .high = NAN};
    fst_judgement verdict = fst_evidence_judge(&newcomer);
    verdict.score /= sqrt(1 + verdict.score / FST_NOTABLE_SCORE);
    return verdict;
  }
  fst_judgement verdict = fst_evidence_judge(evidence);
  if (verdict.score > 0 && !isnan(verdict.now))
    mark_down(&verdict, 1 - SHARED_DISCOUNT * shared_part(evidence, metric));
  return verdict;
}

/* Marks down the series of a host that departed after a strong one did: one
 * that could then come first. */
static void discount_latecomers(ranker *r, size_t count) {
  double best = 0;
  for (size_t i = 0; i < count; i++)
    best = FST_MAX(best, r->verdicts[i].score);
  double longest = 0;
  for (size_t i = 0; i < count; i++)
    if (r->verdicts[i].score >=
        FST_MAX(best * LATECOMER_WEIGHT, FST_NOTABLE_SCORE))
      longest = FST_MAX(longest, r->evidence[i].lasted);
  for (size_t i = 0; i < count && longest > 0; i++) {
    double lasted = r->evidence[i].lasted;
    double share = lasted / longest;
    /* A step's difference is within the error of either onset. */
    if (lasted > 0 && lasted + 1 < longest && !isnan(r->verdicts[i].now))
      mark_down(&r->verdicts[i], FST_MAX(share * share, LATECOMER_WEIGHT));
  }
}

static void judge_host(ranker *r, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const fst_evidence *e = &r->evidence[i];
    r->verdicts[i] =
        r->source->classic
            ? (fst_judgement){e->statistic, e->usual.mean, e->now, 0}
            : judge_among_peers(e, &r->metrics[e->metric]);
  }
  if (!r->source->classic)
    discount_latecomers(r, count);
  for (size_t i = 0; r->ranking->only_notable && i < count; i++)
    if (!fst_is_notable(&r->verdicts[i]))
      r->verdicts[i].score = 0;
}

/* Whether the host's series are silent together, or too sparse to tell. */
static bool fell_silent(const ranker *r, size_t count, size_t best) {
  if (count < 2 || !isnan(r->verdicts[best].now))
    return false;
  for (size_t i = 0; i < count; i++)
    if (r->evidence[i].gap < r->evidence[best].gap / 2)
      return false;
  return true;
}

static void offer(const fst_ranking *ranking, fst_ranked *list, size_t *count,
                  const fst_ranked *finding) {
  size_t place = *count;
  while (place && list[place - 1].verdict.score < finding->verdict.score)
    place--;
  if (place == ranking->capacity)
    return;
  *count = FST_MIN(*count + 1, ranking->capacity);
  memmove(list + place + 1, list + place, (*count - 1 - place) * sizeof *list);
  list[place] = *finding;
}

static fst_ranked finding_of(const ranker *r, size_t host, size_t index) {
  return (fst_ranked){.host = host,
                      .metric = r->evidence[index].metric,
                      .verdict = r->verdicts[index]};
}

/* Offers each series, and returns the best score but for that of `best`. */
static double offer_series(ranker *r, size_t host, size_t count, size_t best) {
  fst_ranking *ranking = r->ranking;
  double second = 0;
  for (size_t i = 0; i < count; i++) {
    const fst_judgement *verdict = &r->verdicts[i];
    if (verdict->score <= 0)
      continue;
    fst_ranked finding = finding_of(r, host, i);
    offer(ranking, ranking->causes, &ranking->cause_count, &finding);
    if (fst_is_notable(verdict))
      r->metrics[finding.metric].notable[change_of(verdict)]++;
    if (i != best)
      second = FST_MAX(second, verdict->score);
  }
  return second;
}

static void rank_host(ranker *r, size_t host) {
  fst_ranking *ranking = r->ranking;
  size_t count = r->source->fetch(r->source->context, host, r->evidence);
  judge_host(r, count);
  size_t best = 0;
  for (size_t i = 1; i < count; i++)
    if (r->verdicts[i].score > r->verdicts[best].score)
      best = i;
  if (!count || r->verdicts[best].score <= 0)
    return;

  fst_ranked finding = finding_of(r, host, best);
  if (fell_silent(r, count, best)) {
    finding.host_silent = true;
    finding.verdict.score *= 2;
    r->silent_hosts += fst_is_notable(&finding.verdict);
    offer(ranking, ranking->causes, &ranking->cause_count, &finding);
  } else {
    finding.verdict.score += SECOND_WEIGHT * offer_series(r, host, count, best);
  }
  offer(ranking, ranking->hosts, &ranking->host_count, &finding);
}

static void count_alike(const ranker *r, fst_ranked *finding) {
  const metric_context *metric = &r->metrics[finding->metric];
  if (!r->source->classic && fst_is_notable(&finding->verdict))
    finding->alike = finding->host_silent
                         ? r->silent_hosts - 1
                         : metric->notable[change_of(&finding->verdict)] - 1;
}

int fst_rank(const fst_evidence_source *source, size_t first, size_t count,
             fst_ranking *ranking) {
  ranker r = {.source = source,
              .ranking = ranking,
              .metrics = FST_ARRAY(metric_context, source->metric_count),
              .evidence = FST_ARRAY(fst_evidence, source->metric_count),
              .verdicts = FST_ARRAY(fst_judgement, source->metric_count)};
  bool allocated = r.metrics && r.evidence && r.verdicts;
  ranking->cause_count = ranking->host_count = 0;
  if (allocated) {
    if (!source->classic)
      sample_peers(&r);
    for (size_t host = first; host < first + count; host++)
      rank_host(&r, host);
    for (size_t i = 0; i < ranking->cause_count; i++)
      count_alike(&r, &ranking->causes[i]);
  }
  free(r.metrics);
  free(r.evidence);
  free(r.verdicts);
  return allocated ? 0 : -ENOMEM;
}
