#include "core/base/pattern.h"

#include "core/base/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* regcomp's time and memory explode with repetitions of repetitions. */
enum { MOST_STACKED = 4 };

static bool stacks_repetitions(const char *text) {
  for (; *text; text++)
    if (strspn(text, "*+?") > MOST_STACKED)
      return true;
  return false;
}

static int compile(fst_pattern *pattern, fst_error *error) {
  if (stacks_repetitions(pattern->text))
    return fst_fail(error, -EINVAL,
                    "%.200s has a run of *, + or ?, where one is enough",
                    pattern->text);
  char *expression = strndup(pattern->text + 1, strlen(pattern->text) - 2);
  regex_t *regex = malloc(sizeof *regex);
  int status = expression && regex ? regcomp(regex, expression, REG_EXTENDED)
                                   : REG_ESPACE;
  free(expression);
  if (status == 0) {
    pattern->regex = regex;
    return 0;
  }
  char reason[128];
  regerror(status, NULL, reason, sizeof reason);
  free(regex);
  return fst_fail(error, status == REG_ESPACE ? -ENOMEM : -EINVAL,
                  "%s is not a regular expression: %s", pattern->text, reason);
}

int fst_patterns_add(fst_patterns *patterns, const char *text,
                     fst_error *error) {
  if (FST_RESERVE(patterns->items, patterns->capacity, patterns->count + 1) < 0)
    return fst_fail_memory(error);
  fst_pattern pattern = {.text = strdup(text)};
  if (!pattern.text)
    return fst_fail_memory(error);
  size_t length = strlen(text);
  if (length > 2 && text[0] == '/' && text[length - 1] == '/') {
    int status = compile(&pattern, error);
    if (status < 0) {
      free(pattern.text);
      return status;
    }
  }
  patterns->items[patterns->count++] = pattern;
  return 0;
}

void fst_patterns_release(fst_patterns *patterns) {
  for (size_t i = 0; i < patterns->count; i++) {
    if (patterns->items[i].regex)
      regfree(patterns->items[i].regex);
    free(patterns->items[i].regex);
    free(patterns->items[i].text);
  }
  free(patterns->items);
  *patterns = (fst_patterns){0};
}

bool fst_pattern_matches(const fst_pattern *pattern, const char *name) {
  return pattern->regex ? regexec(pattern->regex, name, 0, NULL, 0) == 0
                        : strcmp(pattern->text, name) == 0;
}

bool fst_pattern_has_group(const fst_pattern *pattern) {
  return pattern->regex && pattern->regex->re_nsub;
}

bool fst_pattern_capture(const fst_pattern *pattern, const char *name,
                         char *group, size_t size) {
  regmatch_t found[2] = {{0}};
  if (pattern->regex ? regexec(pattern->regex, name, 2, found, 0) != 0
                     : strcmp(pattern->text, name) != 0)
    return false;
  snprintf(group, size, "%.*s", (int)(found[1].rm_eo - found[1].rm_so),
           name + FST_MAX(found[1].rm_so, 0));
  return true;
}

bool fst_patterns_match(const fst_patterns *patterns, const char *name) {
  for (size_t i = 0; i < patterns->count; i++)
    if (fst_pattern_matches(&patterns->items[i], name))
      return true;
  return false;
}

bool fst_patterns_select(const fst_patterns *patterns, const char *name) {
  return patterns->count == 0 || fst_patterns_match(patterns, name);
}
