/* POSIX extended regular expressions over bytes, with glibc's additions such as
 * \w, \< and \1. PCRE2 runs them, as libc has no bound on time or memory. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct fst_regex fst_regex;

/* The error's message is the reason alone. */
int fst_regex_new(const char *text, size_t length, fst_regex **regex,
                  fst_error *error);
void fst_regex_free(fst_regex *regex);

bool fst_regex_has_group(const fst_regex *regex);

typedef struct {
  size_t begin, end;
} fst_regex_span;

/* Any thread. Gives the first group, which is empty if it took no part. A
 * search that backtracks too long gives no group, and with a back-reference no
 * match. */
bool fst_regex_search(const fst_regex *regex, const char *subject,
                      fst_regex_span *group);
