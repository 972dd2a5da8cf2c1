/* Keeps a fleet's recent and compliant steps, and says what sets them apart. */
#pragma once

#include "core/causes/cause.h"
#include "core/codec/codec.h"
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

typedef struct fst_causes fst_causes;

/* The SLO's own metric, and those it excludes, are never causes. */
fst_causes *fst_causes_new(const fst_fleet_config *fleet,
                           const fst_slo_config *slo);
void fst_causes_free(fst_causes *causes);

/* `compliant`: the SLO is met and no alert is open. After -ENOMEM the object
 * is still usable. */
int fst_causes_step(fst_causes *causes, const fst_frame *frame, bool compliant);

/* The same where each host has its own SLO: `compliant` is by the frame's
 * hosts, so that one host's trouble does not stop the others' learning. */
int fst_causes_step_hosts(fst_causes *causes, const fst_frame *frame,
                          const bool *compliant);

/* Ranks the causes as of `frame`, the last one given: those of one host, or of
 * all if `host` is NULL. */
int fst_causes_diagnose(const fst_causes *causes, const fst_frame *frame,
                        const char *host, fst_diagnosis *diagnosis);

/* Loading needs a new object, and may leave the rest of its section unread. */
void fst_causes_codec(fst_causes *causes, fst_codec *codec);
