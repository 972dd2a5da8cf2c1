/* Says what may have caused an SLO's trouble. */
#pragma once

#include "core/baseline/baseline.h"
#include "core/causes/cause.h"
#include "core/codec/json.h"
#include "core/config/config.h"
#include "core/frame/frame.h"

enum { FST_MOST_CAUSES = 5 };

typedef struct {
  char host[FST_CAUSE_NAME_SIZE];
  double score;
} fst_suspect;

/* Plain data that owns nothing; best first. Only what stands out is listed. */
typedef struct {
  fst_cause causes[FST_MOST_CAUSES];
  size_t cause_count;
  fst_suspect hosts[FST_MOST_CAUSES];
  size_t host_count;
} fst_diagnosis;

/* Where an SLO's causes are sought. It owns nothing, so make one when needed.
 * The SLO's own metric, and those it excludes, are never causes. */
typedef struct {
  fst_baseline *baseline;
  const fst_slo_config *slo;
  const struct fst_roles *roles; /* may be NULL */
} fst_causes;

/* Ranks the causes as of `frame`, the last that the baseline was given: those
 * of one host, or of all if `host` is NULL. */
int fst_causes_diagnose(const fst_causes *causes, const fst_frame *frame,
                        const char *host, fst_diagnosis *diagnosis);

void fst_diagnosis_codec(fst_diagnosis *diagnosis, fst_codec *codec);

/* Adds `causes` and `hosts` to the open object. */
void fst_diagnosis_describe(const fst_diagnosis *diagnosis, fst_json *json);

/* For callers that do not yet share the fleet's baseline. */
fst_causes *fst_causes_new(const fst_fleet_config *fleet,
                           const fst_slo_config *slo);
void fst_causes_free(fst_causes *causes);
int fst_causes_step(fst_causes *causes, const fst_frame *frame, bool compliant);
int fst_causes_step_hosts(fst_causes *causes, const fst_frame *frame,
                          const bool *compliant);
void fst_causes_codec(fst_causes *causes, fst_codec *codec);
