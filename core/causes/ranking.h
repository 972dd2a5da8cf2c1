/* Ranks series and hosts as causes. Alerts, `explain` and the journal all get
 * their causes here. */
#pragma once

#include "core/baseline/baseline.h"
#include "core/causes/score.h"
#include "core/causes/signature.h"
#include "core/roles/roles.h"

/* What a host's second series adds to its first. */
#define FST_SECOND_WEIGHT 0.1

/* Where causes are sought. It owns nothing, so make one when it is needed. */
typedef struct {
  fst_baseline *baseline;
  const fst_slo_config *slo; /* names the symptom; may be NULL. With a Max that
                                is infinite, it may have moved either way */
  const fst_roles *roles;    /* may be NULL */
  bool onset_known; /* the trouble began when the baseline was told so */
} fst_causes;

/* The name of a host's role, or "". */
const char *fst_causes_role(const fst_causes *causes, size_t host);

typedef struct {
  size_t host, metric; /* indexes into the frame */
  fst_judgement verdict;
  bool notable;     /* it stands out from the noise */
  bool host_silent; /* it stands for all the series of its host */
  size_t alike;     /* other hosts on which the same is notable */
  int echoes_host;  /* it is a likely effect of that host's cause, or -1 */
  int echo_of;      /* the earlier item that it belongs under, or -1 */
} fst_ranked;

/* The caller provides both arrays, of `capacity` items. Best first. */
typedef struct {
  size_t capacity;
  bool brief; /* only what is notable, and one host for all that are alike */
  fst_ranked *causes;
  size_t cause_count;
  fst_ranked *hosts; /* each host's best series, with the host's score */
  size_t host_count;
  fst_signature signature;
  size_t hosts_in_calls; /* that a Calls line names, or whose role it does */
} fst_ranking;

/* Ranks as of `frame`, the last that the baseline was given. With a `host`
 * other than -1, only that host and those that it depends on. */
int fst_rank(const fst_causes *causes, const fst_frame *frame, int host,
             fst_ranking *ranking);

/* Puts `item` in its place in one of the ranking's lists, if there is one. */
void fst_ranking_offer(const fst_ranking *ranking, fst_ranked *list,
                       size_t *count, const fst_ranked *item);
