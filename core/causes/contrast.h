/* Compares two windows of recorded frames: what set an incident apart? */
#pragma once

#include "core/causes/cause.h"
#include "core/config/tuning.h"
#include "core/frame/frame.h"

typedef enum { FST_REFERENCE, FST_INCIDENT, FST_WINDOW_KINDS } fst_window_kind;

typedef enum {
  FST_METHOD_AUTO,
  FST_METHOD_Z,
  FST_METHOD_CHI2,
  FST_METHOD_RAG
} fst_cause_method;

typedef struct fst_contrast fst_contrast;

fst_contrast *fst_contrast_new(const fst_tuning *tuning);
void fst_contrast_free(fst_contrast *contrast);

/* Keeps the members' values, 8 bytes each, as a window's next step. After
 * -ENOMEM some of them are missing. */
int fst_contrast_add(fst_contrast *contrast, const fst_frame *frame,
                     fst_window_kind window);

size_t fst_contrast_steps(const fst_contrast *contrast, fst_window_kind window);

int fst_contrast_rank(const fst_contrast *contrast, fst_cause_method method,
                      fst_ranking *ranking);

/* The whole names in a finding. Valid until the next frame is added. */
typedef struct {
  const char *host, *metric, *instance;
} fst_ranked_names;

fst_ranked_names fst_contrast_names(const fst_contrast *contrast,
                                    const fst_ranked *finding);
