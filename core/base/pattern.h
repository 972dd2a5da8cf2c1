/* Lists of patterns. A pattern is a whole name, or /an extended regex/. */
#pragma once

#include "core/base/regex.h"

typedef struct {
  char *text;       /* as it was written */
  fst_regex *regex; /* NULL for a plain name */
} fst_pattern;

/* Start it at zero. */
typedef struct {
  fst_pattern *items;
  size_t count;
  size_t capacity;
} fst_patterns;

int fst_patterns_add(fst_patterns *patterns, const char *text,
                     fst_error *error);
void fst_patterns_release(fst_patterns *patterns);

/* A regex takes microseconds: remember the answer for a name. */
bool fst_pattern_matches(const fst_pattern *pattern, const char *name);

/* Whether the pattern is a regex with a group in parentheses. */
bool fst_pattern_has_group(const fst_pattern *pattern);

/* Like fst_pattern_matches. A match also copies the text of the first group,
 * cut to fit `size`; "" if there is no group or it took no part. */
bool fst_pattern_capture(const fst_pattern *pattern, const char *name,
                         char *group, size_t size);

/* Whether any pattern matches. */
bool fst_patterns_match(const fst_patterns *patterns, const char *name);

/* The same, but an empty list selects everything. */
bool fst_patterns_select(const fst_patterns *patterns, const char *name);
