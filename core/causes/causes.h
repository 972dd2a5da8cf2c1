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
  fst_signature signature; /* not stored or described with the rest */
} fst_diagnosis;

/* Ranks the causes as of `frame`, the last that the baseline was given: those
 * of one host and what it calls, or of all if `host` is NULL. */
int fst_causes_diagnose(const fst_causes *causes, const fst_frame *frame,
                        const char *host, fst_diagnosis *diagnosis);

/* Appends "; ", the first cause and one that rivals it, as far as they fit
 * whole. */
void fst_diagnosis_append(const fst_diagnosis *diagnosis, char *buffer,
                          size_t size);

void fst_diagnosis_codec(fst_diagnosis *diagnosis, fst_codec *codec);

/* Adds `causes` and `hosts` to the open object. */
void fst_diagnosis_describe(const fst_diagnosis *diagnosis, fst_json *json);
