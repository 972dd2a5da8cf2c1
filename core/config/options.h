/* The table of options. It feeds the parser, the flags and the manual. */
#pragma once

#include "core/config/lines.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  FST_BLOCK_PLUGIN,
  FST_BLOCK_FLEET,
  FST_BLOCK_FOLD,
  FST_BLOCK_SLO,
  FST_BLOCK_PROMETHEUS,
  FST_BLOCK_FINDINGS,
  FST_BLOCK_STATES,
  FST_BLOCK_TUNING,
  FST_BLOCK_COUNT
} fst_block;

/* With the type of the field that each one fills. */
typedef enum {
  FST_OPTION_BOOL,      /* bool */
  FST_OPTION_NUMBER,    /* double; NaN if unset */
  FST_OPTION_COUNT,     /* size_t */
  FST_OPTION_DURATION,  /* fst_time; -1 if unset */
  FST_OPTION_STRING,    /* char *; NULL if unset */
  FST_OPTION_CHOICE,    /* an enumeration, in the order of `choices` */
  FST_OPTION_CHOICES,   /* unsigned, with a bit for each choice; may repeat */
  FST_OPTION_LINES,     /* fst_lines; may repeat */
  FST_OPTION_URL,       /* char *; NULL if unset */
  FST_OPTION_PATTERNS,  /* fst_patterns; may repeat */
  FST_OPTION_WINDOWS,   /* fst_windows; may repeat */
  FST_OPTION_ADDRESSES, /* fst_addresses; may repeat */
  FST_OPTION_STATISTIC, /* fst_statistic */
  FST_OPTION_STATE_NAME /* fst_state_names; may repeat */
} fst_option_type;

typedef struct {
  const char *name;
  fst_option_type type;
  size_t offset;       /* of the field in the block's struct */
  const char *initial; /* the default as a user would write it, or NULL */
  double least, most;  /* for numbers, counts and durations (in seconds) */
  const char *choices; /* separated by spaces */
  const char *help;
  fst_line_reader read; /* for FST_OPTION_LINES */
} fst_option;

/* A block's options. The last row has no name. */
const fst_option *fst_block_options(fst_block block);

const char *fst_block_name(fst_block block);

/* In any letter case; NULL if the block has no such option. */
const fst_option *fst_option_find(fst_block block, const char *name);

extern const fst_option fst_tuning_options[];
