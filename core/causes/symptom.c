#include "core/causes/symptom.h"

#include "core/base/array.h"

#include <stdlib.h>

/* A fall from 100% to 99% can be the whole of an incident. */
#define FINEST_FLOOR 0.001

/* A cause may come this many steps before its symptom, or as many as the
 * symptom has lasted. */
#define USUAL_LEAD 12.0

/* What a series keeps that had long been where it is, and did no harm. */
#define STALE_WEIGHT 0.2

const char *fst_causes_role(const fst_causes *causes, size_t host) {
  const fst_role_list *roles =
      causes->roles ? fst_roles_list(causes->roles) : NULL;
  return roles && roles->count ? roles->items[roles->of_host[host]].name : "";
}

bool fst_symptom_is_on(const fst_symptom *symptom, size_t host) {
  const fst_slo_config *slo = symptom->causes->slo;
  const fst_host *own = &symptom->frame->hosts[host];
  if (symptom->host >= 0)
    return host == (size_t)symptom->host;
  if (!slo)
    return true;
  return (slo->hosts.count ? fst_patterns_match(&slo->hosts, own->name)
                           : own->member) &&
         (!slo->roles.count ||
          fst_patterns_match(&slo->roles,
                             fst_causes_role(symptom->causes, host)));
}

/* 1 if a rise of the metric is bad, -1 if a fall is, and 0 if either may be. */
static int bad_direction(const fst_slo_config *slo, const char *metric) {
  if (fst_slo_config_is_ratio(slo))
    return fst_slo_config_selects(slo, &slo->bad, metric);
  return isinf(slo->max) ? 0 : fst_slo_config_is_minimum(slo) ? -1 : 1;
}

static void seek_in(fst_symptom *symptom, size_t metric, double *best) {
  const fst_frame *frame = symptom->frame;
  int direction =
      bad_direction(symptom->causes->slo, frame->metrics[metric].name);
  for (size_t host = 0; host < frame->host_count; host++) {
    fst_evidence e;
    if ((symptom->host >= 0 && host != (size_t)symptom->host) ||
        !fst_baseline_series(symptom->causes->baseline, frame, host, metric,
                             &e))
      continue;
    double shift = e.now - e.usual.mean;
    fst_judgement verdict = fst_score(&e, FINEST_FLOOR);
    if (verdict.score <= *best || isnan(verdict.now) || !shift ||
        shift * direction < 0 || !fst_symptom_is_on(symptom, host))
      continue;
    /* A forecast can warn before its metric moves. A person who names a
     * symptom, and no limit, is believed. */
    bool clear = verdict.score >= FST_NOTABLE_SCORE;
    if (!clear && !isinf(symptom->causes->slo->max))
      continue;
    *best = verdict.score;
    symptom->metric = (int)metric;
    symptom->shift = shift;
    symptom->steps = clear ? e.lasted : 0;
  }
}

int fst_symptom_find(fst_symptom *symptom, const fst_causes *causes,
                     const fst_frame *frame, int host) {
  *symptom =
      (fst_symptom){causes, frame, host,
                    FST_ARRAY(uint8_t, frame->metric_count), .metric = -1};
  if (!symptom->uses)
    return -ENOMEM;
  const fst_slo_config *slo = causes->slo;
  double best = 0;
  for (size_t i = 0; slo && i < frame->metric_count; i++) {
    const char *name = frame->metrics[i].name;
    if (fst_slo_config_judges(slo, name)) {
      symptom->uses[i] = FST_USE_SYMPTOM;
      seek_in(symptom, i, &best);
    } else if (fst_patterns_match(&slo->exclude, name)) {
      symptom->uses[i] = FST_USE_NONE;
    }
  }
  return 0;
}

void fst_symptom_release(fst_symptom *symptom) { free(symptom->uses); }

double fst_symptom_share(const fst_symptom *symptom, size_t host) {
  fst_evidence e;
  if (symptom->metric < 0 ||
      !fst_baseline_series(symptom->causes->baseline, symptom->frame, host,
                           symptom->metric, &e) ||
      e.usual.count <= 0 || e.recent.count <= 0 || e.gap > 1 + 2 * e.usual_gap)
    return NAN;
  return (e.now - e.usual.mean) / symptom->shift;
}

double fst_symptom_timeliness(const fst_symptom *symptom, const fst_evidence *e,
                              bool silent) {
  double steps = fmax(symptom->steps, e->trouble);
  /* The fleet did without a host that left well before. */
  if (silent)
    return fmax(0, fmin(2 - (e->gap - steps) / USUAL_LEAD, 1));
  double allowed = steps + fmax(steps, USUAL_LEAD);
  if (e->lasted <= allowed)
    return 1;
  double weight = (allowed / e->lasted) * (allowed / e->lasted);
  /* A build-up is no older than its latest part. */
  bool trending =
      e->now != e->recent.mean && (e->now > e->high || e->now < e->low);
  return trending || !(symptom->steps || symptom->causes->onset_known)
             ? 1
             : fmax(weight, STALE_WEIGHT);
}

fst_judgement fst_symptom_score(const fst_symptom *symptom,
                                fst_evidence evidence) {
  double floor = FST_LEVEL_FLOOR;
  bool same = (int)evidence.metric == symptom->metric;
  if (same) /* a shift as large as the symptom's is not too small to matter */
    floor = fmin(floor, fmax(0.1 * fabs(symptom->shift / evidence.usual.mean),
                             FINEST_FLOOR));
  /* The host's trouble may be older, and another SLO's. */
  if (symptom->steps)
    evidence.trouble = fmin(evidence.trouble, symptom->steps);
  evidence.trouble = fmin(evidence.trouble,
                          (double)fst_baseline_fleet(symptom->causes->baseline)
                              ->tuning.warning_samples);
  fst_judgement verdict = fst_score(&evidence, floor);
  bool helps = same && (verdict.now - verdict.usual) * symptom->shift < 0;
  double weight =
      helps ? 0
            : fst_symptom_timeliness(symptom, &evidence, isnan(verdict.now));
  verdict.score *= weight;
  verdict.strength *= weight;
  return verdict;
}
