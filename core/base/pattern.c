#include "core/base/pattern.h"

#include "core/base/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compile(fst_pattern *pattern, fst_error *error) {
  fst_error reason;
  size_t length = strlen(pattern->text);
  fst_regex *regex = NULL;
  int status = fst_regex_new(pattern->text + 1, length - 2, &regex, &reason);
  pattern->regex = regex;
  if (status == 0)
    return 0;
  return fst_fail(error, status,
                  "%.100s%s is not a regular expression that can be used: %s",
                  pattern->text, length > 100 ? "..." : "", reason.message);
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
    fst_regex_free(patterns->items[i].regex);
    free(patterns->items[i].text);
  }
  free(patterns->items);
  *patterns = (fst_patterns){0};
}

bool fst_pattern_matches(const fst_pattern *pattern, const char *name) {
  return pattern->regex
             ? fst_regex_search(pattern->regex, name, &(fst_regex_span){0})
             : strcmp(pattern->text, name) == 0;
}

bool fst_pattern_has_group(const fst_pattern *pattern) {
  return pattern->regex && fst_regex_has_group(pattern->regex);
}

bool fst_pattern_capture(const fst_pattern *pattern, const char *name,
                         char *group, size_t size) {
  fst_regex_span found = {0};
  if (pattern->regex ? !fst_regex_search(pattern->regex, name, &found)
                     : strcmp(pattern->text, name) != 0)
    return false;
  snprintf(group, size, "%.*s", (int)(found.end - found.begin),
           name + found.begin);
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
