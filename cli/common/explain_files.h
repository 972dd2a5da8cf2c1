/* The files that `explain` reads beside its input. */
#pragma once

#include "core/causes/signature.h"
#include "core/config/lines.h"

/* Adds the rows of a CSV file of caller,callee, which may have a header. */
int cli_read_calls(const char *path, fst_lines *calls, fst_error *error);

typedef struct {
  char name[256]; /* the file's, without .json */
  double similarity;
} cli_match;

typedef struct {
  cli_match *items; /* best first; the caller frees them */
  size_t count, capacity;
} cli_matches;

/* Finds the saved answers in `folder` that look like the same fault. */
int cli_find_known(const char *folder, const fst_signature *signature,
                   cli_matches *matches, fst_error *error);
