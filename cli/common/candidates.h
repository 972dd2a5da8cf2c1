/* Finds the metrics that look like response times and errors, and a limit or a
 * target for each in its history. */
#pragma once

#include "core/base/names.h"
#include "core/config/config.h"
#include "core/frame/frame.h"

typedef struct cli_candidates cli_candidates;

cli_candidates *cli_candidates_new(void);
void cli_candidates_free(cli_candidates *candidates);

/* A visitor for cli_input_frames, whose context is the candidates. */
int cli_candidates_take(void *context, const fst_frame *frame);

typedef struct {
  char name[FST_LONGEST_BLOCK_NAME + 1];
  const char *metric; /* of a ratio, its Bad; valid as long as the candidates */
  const char *total;  /* NULL unless it is a ratio */
  double max, target; /* one is a number */
  double usual;       /* the median, or a ratio's share of bad events */
  double high;        /* the 99th percentile; NaN for a ratio */
} cli_suggestion;

/* Fills in up to `most`, the most widely reported first, and returns how many
 * there would be. */
size_t cli_candidates_suggest(cli_candidates *candidates,
                              cli_suggestion *suggestions, size_t most);
