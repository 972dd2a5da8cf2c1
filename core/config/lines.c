#include "core/config/lines.h"

#include "core/base/array.h"
#include "core/base/duration.h"

#include <stdlib.h>
#include <string.h>

static void release_line(fst_line *line) {
  for (size_t i = 0; i < line->count; i++)
    free(line->words[i]);
  free(line->words);
  fst_patterns_release(&line->patterns);
}

static int copy_words(fst_line *line, const char *const *words, size_t count,
                      fst_error *error) {
  line->words = FST_ARRAY(char *, count);
  for (; line->words && line->count < count; line->count++) {
    if (!*words[line->count])
      return fst_fail(error, -EINVAL, "a value is empty");
    if (!(line->words[line->count] = strdup(words[line->count])))
      break;
  }
  return line->words && line->count == count ? 0 : fst_fail_memory(error);
}

int fst_lines_add(fst_lines *lines, const char *const *words, size_t count,
                  fst_line_reader read, fst_error *error) {
  if (FST_RESERVE(lines->items, lines->capacity, lines->count + 1) < 0)
    return fst_fail_memory(error);
  fst_line line = {0};
  int status = copy_words(&line, words, count, error);
  if (status == 0)
    status = read(&line, error);
  if (status == 0)
    lines->items[lines->count++] = line;
  else
    release_line(&line);
  return status;
}

void fst_lines_release(fst_lines *lines) {
  for (size_t i = 0; i < lines->count; i++)
    release_line(&lines->items[i]);
  free(lines->items);
  *lines = (fst_lines){0};
}

int fst_line_read_role(fst_line *line, fst_error *error) {
  bool named = line->count > 1;
  int status = 0;
  for (size_t i = named; i < line->count && status == 0; i++)
    status = fst_patterns_add(&line->patterns, line->words[i], error);
  if (status < 0)
    return status;
  if (named ? *line->words[0] == '/'
            : !fst_pattern_has_group(line->patterns.items))
    return fst_fail(error, -EINVAL,
                    "write a name and a pattern, as in Role \"db\" \"/^pg/\", "
                    "or a regex whose group is the name, as in Role "
                    "\"/^([a-z]+)[0-9]+/\"");
  if (named)
    fst_text_clean(line->words[0]);
  return 0;
}

int fst_line_read_calls(fst_line *line, fst_error *error) {
  if (line->count >= 2)
    return 0;
  return fst_fail(error, -EINVAL,
                  "write a role or host and then those that it depends on, as "
                  "in Calls \"web\" \"db\"");
}

int fst_line_read_capacity(fst_line *line, fst_error *error) {
  if (line->count == 2 && fst_number_parse(line->words[1], &line->number) &&
      line->number > 0 && line->number <= 1e30)
    return fst_patterns_add(&line->patterns, line->words[0], error);
  return fst_fail(error, -EINVAL,
                  "write a pattern and a number above 0, as in Capacity "
                  "\"/queue_length/\" 100000");
}

int fst_line_read_query(fst_line *line, fst_error *error) {
  if (line->count == 2)
    return 0;
  return fst_fail(error, -EINVAL,
                  "write a name and a query, as in Query \"load\" "
                  "\"node_load1\"");
}

int fst_line_read_header(fst_line *line, fst_error *error) {
  const char *text = line->words[0];
  size_t name = strcspn(text, ": ");
  if (line->count == 1 && name && text[name] == ':' && !strpbrk(text, "\r\n"))
    return 0;
  return fst_fail(error, -EINVAL,
                  "write a name and a value in one string, as in Header "
                  "\"X-Scope-OrgID: shop\"");
}

int fst_url_check(const char *text, fst_error *error) {
  size_t scheme = strncasecmp(text, "http://", 7) == 0    ? 7
                  : strncasecmp(text, "https://", 8) == 0 ? 8
                                                          : 0;
  if (scheme && text[scheme] && !strpbrk(text, " \t\r\n"))
    return 0;
  return fst_fail(error, -EINVAL,
                  "write an address that begins with http:// or https://");
}

int fst_line_read_urls(fst_line *line, fst_error *error) {
  int status = 0;
  for (size_t i = 0; i < line->count && status == 0; i++)
    status = fst_url_check(line->words[i], error);
  return status;
}
