/* Explains an incident in recorded frames. It gives them to a baseline as a
 * daemon would have, and ranks as alerts do. */
#pragma once

#include "core/causes/ranking.h"

/* The lead-in is the steps just before the incident that are not reference. */
typedef enum {
  FST_REFERENCE,
  FST_LEAD_IN,
  FST_INCIDENT,
  FST_WINDOW_KINDS
} fst_window_kind;

typedef enum {
  FST_METHOD_AUTO,
  FST_METHOD_Z,
  FST_METHOD_CHI2,
  FST_METHOD_RAG
} fst_cause_method;

enum { FST_LEAD_IN_STEPS = 50 };

typedef struct fst_contrast fst_contrast;

/* `slo` names the symptom, and may be NULL. */
fst_contrast *fst_contrast_new(const fst_fleet_config *fleet,
                               const fst_slo_config *slo);
void fst_contrast_free(fst_contrast *contrast);

/* Keeps a copy of the frame, at 16 bytes a value, as a window's next step. */
int fst_contrast_add(fst_contrast *contrast, const fst_frame *frame,
                     fst_window_kind window);

size_t fst_contrast_steps(const fst_contrast *contrast, fst_window_kind window);

/* Needs a step of the incident. The ranking's indexes are of its last. */
int fst_contrast_rank(const fst_contrast *contrast, fst_cause_method method,
                      fst_ranking *ranking);

/* The names in a ranked item. The instance is that of its furthest value. */
typedef struct {
  const char *host, *metric, *instance;
} fst_ranked_names;

fst_ranked_names fst_contrast_names(const fst_contrast *contrast,
                                    const fst_ranked *ranked);
