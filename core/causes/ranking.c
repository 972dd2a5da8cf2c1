/* Puts each series' own score in its context: the symptom, the calls, the
 * host's peers and its other series. */
#include "core/causes/ranking.h"

#include "core/base/array.h"
#include "core/causes/calls.h"
#include "core/causes/echoes.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLED_PEERS = 32, LEAST_PEERS = 3, MANY_PEERS = 8, RHYTHM_STEPS = 30 };

/* What a series loses if all other hosts moved as far. */
#define SHARED_DISCOUNT 0.8

/* What a series keeps that only follows the rhythm of the day. */
#define RHYTHM_WEIGHT 0.2

/* What a host keeps if the symptom passed it by, or only passed through it. */
#define ASIDE_WEIGHT 0.25

/* What it keeps if, by the calls, the symptom does not depend on it. */
#define UNRELATED_WEIGHT 0.03

/* A host whose own share of the symptom is less did not suffer. */
#define SUFFERED 0.1

typedef enum { ROSE, FELL, WENT_SILENT, CHANGES } change;

/* One metric on a sample of some hosts. */
typedef struct {
  fst_moments levels;              /* of those that have a past */
  fst_moments shifts[WENT_SILENT]; /* of those among them that departed */
  size_t spiking;                  /* those that spiked to twice their level */
} peers;

typedef struct {
  const fst_causes *causes;
  const fst_frame *frame;
  fst_symptom symptom;
  fst_ranking *ranking;
  fst_call *calls;            /* by host; NULL without Calls */
  peers *fleet, *role;        /* by metric */
  bool has_peers;             /* `role` is filled in */
  size_t (*notable)[CHANGES]; /* by metric, over the ranked hosts */
  fst_metric_traits *traits;  /* by metric */
  size_t silent_hosts;
  double role_noise; /* how much further noise goes among the role's hosts */
  double noise;      /* the score that noise reaches among so many series */
  fst_evidence *evidence; /* of one host */
  fst_ranked *series;     /* the same, judged */
} ranker;

static change change_of(const fst_judgement *verdict) {
  if (isnan(verdict->now))
    return WENT_SILENT;
  return verdict->now > verdict->usual ? ROSE : FELL;
}

static size_t host_of(const fst_role *role, size_t index) {
  return role->hosts ? role->hosts[index] : index;
}

static size_t fetch(ranker *r, size_t host) {
  if (!r->frame->hosts[host].member)
    return 0;
  return fst_baseline_evidence(r->causes->baseline, r->frame, host,
                               r->evidence);
}

static void sample_peers(ranker *r, const fst_role *role, peers *metrics) {
  memset(metrics, 0, r->frame->metric_count * sizeof *metrics);
  size_t sampled = FST_MIN(role->host_count, SAMPLED_PEERS);
  for (size_t peer = 0; peer < sampled; peer++) {
    size_t count = fetch(r, host_of(role, peer * role->host_count / sampled));
    for (const fst_evidence *e = r->evidence; e < r->evidence + count; e++) {
      if (e->usual.count <= 0 || e->gap > e->usual_gap)
        continue;
      double shift = e->now - e->usual.mean;
      fst_moments_add(&metrics[e->metric].levels, e->now);
      metrics[e->metric].spiking +=
          e->usual.mean > 0 && e->tail > e->usual.mean;
      if (e->lasted > 0)
        fst_moments_add(&metrics[e->metric].shifts[shift > 0 ? ROSE : FELL],
                        fabs(shift));
    }
  }
}

/* How much of a series' shift its peers share, from 0 to 1. */
static double shared_part(const fst_evidence *evidence, const peers *metric) {
  double shift = evidence->now - evidence->usual.mean;
  const fst_moments *moved = &metric->shifts[shift > 0 ? ROSE : FELL];
  if (moved->count < 2 || metric->levels.count < LEAST_PEERS || shift == 0)
    return 0;
  return (moved->count - 1) / (metric->levels.count - 1) *
         fmin(moved->mean / fabs(shift), 1);
}

/* Hosts may differ for good reasons, so this is the weaker evidence. */
static fst_judgement judge_newcomer(fst_evidence evidence,
                                    const peers *metric) {
  evidence.usual = metric->levels;
  evidence.low = evidence.high = metric->levels.mean;
  evidence.gap = evidence.tail = 0;
  fst_judgement verdict = fst_score(&evidence, FST_LEVEL_FLOOR);
  verdict.strength = verdict.score /=
      sqrt(1 + verdict.score / FST_NOTABLE_SCORE);
  return verdict;
}

/* Whether it has long moved without harm, to where it has been before or where
 * its peers are. */
static bool is_rhythm(const fst_evidence *e, const peers *role) {
  double margin = fabs(e->now - e->usual.mean) / 3;
  return e->lasted - e->trouble >= RHYTHM_STEPS &&
         ((e->now < e->high + margin && e->now > e->low - margin) ||
          (role && role->levels.count >= LEAST_PEERS &&
           fabs(e->now - role->levels.mean) < margin));
}

/* A series' own past is too short to show how far its spikes go. Where many
 * hosts have them, some host has a record one in any incident. */
static double spike_weight(const fst_evidence *e, const peers *fleet,
                           double score) {
  if (fleet->levels.count < MANY_PEERS || e->trouble < 3 ||
      e->now < e->usual.mean)
    return 1;
  double common = fmin(3 * fleet->spiking / fleet->levels.count, 1);
  return pow(log1p(score) / score, common * fst_spikiness(e));
}

static fst_judgement judge_among_peers(const ranker *r, const fst_evidence *e) {
  const peers *fleet = &r->fleet[e->metric];
  const peers *role = r->has_peers ? &r->role[e->metric] : NULL;
  if (e->usual.count <= 0 && role && role->levels.count >= LEAST_PEERS)
    return judge_newcomer(*e, role);
  fst_judgement verdict = fst_symptom_score(&r->symptom, *e);
  if (verdict.score <= 0 || isnan(verdict.now))
    return verdict;
  double kept = spike_weight(e, fleet, verdict.score);
  verdict.score *= kept;
  verdict.strength *= kept;
  /* What a whole role shares, and no other, may be the fault of that role. */
  double shared = shared_part(e, fleet);
  double in_role =
      role && role->levels.count >= LEAST_PEERS ? shared_part(e, role) : shared;
  if (is_rhythm(e, role)) {
    verdict.score *= RHYTHM_WEIGHT;
    verdict.strength *= RHYTHM_WEIGHT;
  }
  shared = sqrt(shared * in_role);
  verdict.score *= 1 - SHARED_DISCOUNT * shared;
  return verdict;
}

static void weigh_host(const ranker *r, size_t host, const fst_call *call,
                       size_t count) {
  double weight = 1, relevance = 1;
  if (call->place == FST_CALL_DEEPEST)
    weight = call->weight;
  else if (call->place == FST_CALL_PASSED)
    weight = ASIDE_WEIGHT;
  else if (call->place == FST_CALL_ASIDE)
    relevance = ASIDE_WEIGHT;
  else if (call->place == FST_CALL_UNRELATED)
    relevance = UNRELATED_WEIGHT;
  if (call->place <= FST_CALL_ASIDE &&
      fst_symptom_share(&r->symptom, host) < SUFFERED)
    relevance *= ASIDE_WEIGHT;
  for (fst_ranked *s = r->series; s < r->series + count; s++) {
    s->verdict.score *= weight * relevance;
    s->verdict.strength *= relevance;
    s->notable = s->verdict.strength >= r->noise;
    if (call->place == FST_CALL_PASSED)
      s->echoes_host = (int)call->blamed;
    if (r->ranking->brief && !s->notable)
      s->verdict.score = 0;
  }
}

/* Fills in `evidence` and `series` with those that may be causes. */
static size_t judge_host(ranker *r, size_t host, const fst_call *call) {
  bool measured = !call->callee && fst_symptom_is_on(&r->symptom, host);
  size_t count = 0;
  for (size_t i = 0, all = fetch(r, host); i < all; i++) {
    const fst_evidence *e = &r->evidence[i];
    fst_metric_use use = r->symptom.uses[e->metric];
    if (use == FST_USE_NONE || (use == FST_USE_SYMPTOM && measured))
      continue;
    r->series[count] = (fst_ranked){host, e->metric, judge_among_peers(r, e),
                                    .echoes_host = -1, .echo_of = -1};
    r->evidence[count] = *e;
    /* An old change leads nothing that came with the trouble. */
    if (fst_symptom_timeliness(&r->symptom, e, false) < 1)
      r->evidence[count].lasted = 0;
    count++;
  }
  fst_mark_echoes(r->traits, r->evidence, r->series, count);
  weigh_host(r, host, call, count);
  return count;
}

/* Whether the host's series are silent together, or too sparse to tell. */
static bool fell_silent(const ranker *r, size_t count, size_t best) {
  const fst_ranked *first = &r->series[best];
  if (!isnan(first->verdict.now) ||
      (count < 2 && r->frame->hosts[first->host].cell_count))
    return false;
  for (size_t i = 0; i < count; i++)
    if (r->evidence[i].gap < r->evidence[best].gap / 2)
      return false;
  return true;
}

static bool are_alike(const fst_ranked *a, const fst_ranked *b) {
  if (a->host_silent || b->host_silent)
    return a->host_silent == b->host_silent;
  return a->metric == b->metric &&
         change_of(&a->verdict) == change_of(&b->verdict);
}

void fst_ranking_offer(const fst_ranking *ranking, fst_ranked *list,
                       size_t *count, const fst_ranked *item) {
  size_t place = *count;
  while (place && list[place - 1].verdict.score < item->verdict.score)
    place--;
  if (place == ranking->capacity)
    return;
  *count = FST_MIN(*count + 1, ranking->capacity);
  memmove(list + place + 1, list + place, (*count - 1 - place) * sizeof *list);
  list[place] = *item;
}

static void offer_cause(ranker *r, const fst_ranked *item) {
  fst_ranking *ranking = r->ranking;
  if (item->notable)
    ++*(item->host_silent
            ? &r->silent_hosts
            : &r->notable[item->metric][change_of(&item->verdict)]);
  double strength = item->verdict.strength / r->role_noise;
  fst_signature_add(&ranking->signature, fst_causes_role(r->causes, item->host),
                    item->host_silent ? ""
                                      : r->frame->metrics[item->metric].name,
                    change_of(&item->verdict) == ROSE ? strength : -strength);
  for (size_t i = 0; ranking->brief && i < ranking->cause_count; i++) {
    fst_ranked *old = &ranking->causes[i];
    if (!are_alike(old, item))
      continue;
    if (old->verdict.score >= item->verdict.score)
      return;
    memmove(old, old + 1, (--ranking->cause_count - i) * sizeof *old);
    break;
  }
  if (item->verdict.score > 0)
    fst_ranking_offer(ranking, ranking->causes, &ranking->cause_count, item);
}

static void rank_host(ranker *r, size_t host) {
  fst_call call = r->calls ? r->calls[host] : (fst_call){0};
  if (r->symptom.host >= 0 && host != (size_t)r->symptom.host && !call.callee)
    return;
  r->ranking->hosts_in_calls += call.place != FST_CALL_UNSTATED;
  size_t count = judge_host(r, host, &call);
  size_t best = 0;
  for (size_t i = 1; i < count; i++)
    if (r->series[i].verdict.score > r->series[best].verdict.score)
      best = i;
  if (!count)
    return;
  fst_ranked first = r->series[best];
  if (fell_silent(r, count, best)) {
    first.host_silent = true;
    first.verdict.score *= 2;
    offer_cause(r, &first);
  } else {
    double second = 0;
    for (size_t i = 0; i < count; i++) {
      if (r->series[i].verdict.strength > 0)
        offer_cause(r, &r->series[i]);
      second = i == best ? second : fmax(second, r->series[i].verdict.score);
    }
    first.verdict.score += FST_SECOND_WEIGHT * second;
  }
  if (first.verdict.score > 0)
    fst_ranking_offer(r->ranking, r->ranking->hosts, &r->ranking->host_count,
                      &first);
}

static void rank_roles(ranker *r) {
  const fst_role everyone = {.host_count = r->frame->host_count};
  fst_role_list roles = {&everyone, 1, NULL, 0};
  if (r->causes->roles && fst_roles_list(r->causes->roles)->count)
    roles = *fst_roles_list(r->causes->roles);
  sample_peers(r, &everyone, r->fleet);
  for (size_t i = 0; i < roles.count; i++) {
    const fst_role *role = &roles.items[i];
    if (r->symptom.host >= 0 && !r->calls && roles.of_host &&
        roles.of_host[r->symptom.host] != i)
      continue;
    r->role_noise = sqrt(1 + 2 * log(FST_MAX(role->host_count, 1)));
    if ((r->has_peers = role->host_count >= LEAST_PEERS))
      sample_peers(r, role, r->role);
    for (size_t j = 0; j < role->host_count; j++)
      rank_host(r, host_of(role, j));
  }
}

/* What many hosts share is named if little else is, but is noise beside a
 * clear cause. */
static void drop_faint(fst_ranking *ranking) {
  const fst_ranked *causes = ranking->causes;
  while (ranking->cause_count > 1) {
    const fst_ranked *last = &causes[ranking->cause_count - 1];
    if (last->echoes_host >= 0 ||
        last->verdict.score >=
            fmin(FST_NOTABLE_SCORE, causes[0].verdict.score / 4))
      break;
    ranking->cause_count--;
  }
}

/* Counts each cause's like, and finds what it belongs under. */
static void group_causes(const ranker *r) {
  fst_ranked *causes = r->ranking->causes;
  for (size_t i = 0; i < r->ranking->cause_count; i++) {
    fst_ranked *own = &causes[i];
    if (!own->notable)
      continue;
    own->alike =
        (own->host_silent ? r->silent_hosts
                          : r->notable[own->metric][change_of(&own->verdict)]) -
        1;
    for (size_t j = 0; j < i && own->echo_of < 0; j++)
      if (causes[j].notable && ((int)causes[j].host == own->echoes_host ||
                                are_alike(own, &causes[j])))
        own->echo_of = causes[j].echo_of < 0 ? (int)j : causes[j].echo_of;
  }
}

/* The largest of n normal values is about sqrt(2 ln n) deviations. Real
 * noise has longer tails. */
static double noise_among(const fst_frame *frame, int host) {
  double series = 1;
  for (size_t i = 0; i < frame->host_count; i++)
    series +=
        host < 0 || (size_t)host == i ? (double)frame->hosts[i].cell_count : 0;
  return fmax(FST_NOTABLE_SCORE, 1.2 * sqrt(2 * log(series)));
}

int fst_rank(const fst_causes *causes, const fst_frame *frame, int host,
             fst_ranking *ranking) {
  size_t metrics = frame->metric_count;
  bool has_calls = fst_baseline_fleet(causes->baseline)->calls.count;
  ranker r = {.causes = causes,
              .frame = frame,
              .ranking = ranking,
              .calls =
                  has_calls ? FST_ARRAY(fst_call, frame->host_count) : NULL,
              .fleet = FST_ARRAY(peers, metrics),
              .role = FST_ARRAY(peers, metrics),
              .notable = fst_array_new(metrics, sizeof *r.notable),
              .traits = FST_ARRAY(fst_metric_traits, metrics),
              .noise = noise_among(frame, host),
              .evidence = FST_ARRAY(fst_evidence, metrics),
              .series = FST_ARRAY(fst_ranked, metrics)};
  ranking->cause_count = ranking->host_count = ranking->signature.count =
      ranking->hosts_in_calls = 0;
  int status = r.fleet && r.role && r.traits && r.notable && r.evidence &&
                       r.series && (r.calls || !has_calls)
                   ? fst_symptom_find(&r.symptom, causes, frame, host)
                   : -ENOMEM;
  if (status == 0 && has_calls)
    status = fst_follow_calls(&r.symptom, r.evidence, r.calls);
  if (status == 0)
    status = fst_find_traits(frame, r.traits);
  if (status == 0) {
    rank_roles(&r);
    if (ranking->brief)
      drop_faint(ranking);
    group_causes(&r);
  }
  fst_symptom_release(&r.symptom);
  free(r.calls);
  free(r.fleet);
  free(r.role);
  free(r.notable);
  free(r.traits);
  free(r.evidence);
  free(r.series);
  return status;
}
