/* The <Tuning> block: the papers' constants. Unlike the other options, these
 * may change between releases. */
#pragma once

#include <stddef.h>

enum { FST_MOST_WARNING_LENGTH = 32 };

typedef struct {
  double warning_upper;     /* thUpper */
  double warning_lower;     /* thLower */
  double warning_trend;     /* thRag */
  size_t warning_length;    /* N */
  double warning_alpha;     /* the reverse arrangements test's significance */
  double warning_decay;     /* a probability's weight over the next one's */
  size_t warning_hold;      /* calm steps that end the warning */
  size_t bins;              /* a metric's levels in the Bayesian classifiers */
  size_t warning_samples;   /* diagnosis: the recent steps */
  size_t reference_samples; /* diagnosis: the compliant steps */
} fst_tuning;
