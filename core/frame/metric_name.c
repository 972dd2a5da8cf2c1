#include "core/frame/metric_name.h"

#include "core/base/text.h"

#include <stdbool.h>
#include <string.h>

const char *fst_metric_short(const char *metric) {
  static const char gauge[] = "/gauge-";
  const char *rest = metric + strcspn(metric, "/-");
  if (*rest != '/' || rest == metric)
    return metric;
  if (!strncmp(rest, gauge, strlen(gauge)) && rest[strlen(gauge)])
    return rest + strlen(gauge);
  return strncmp(metric, rest + 1, rest - metric) != 0 ? metric : rest + 1;
}

static bool has_word(const char *text, const char *word, size_t length) {
  for (size_t n; *text; text += n + (text[n] != '\0'))
    if ((n = strcspn(text, " ")) == length && !strncmp(text, word, length))
      return true;
  return false;
}

void fst_metric_words(const char *metric, char *buffer, size_t size) {
  const char *name = fst_metric_short(metric);
  const char *slash = strchr(metric, '/');
  /* Only collectd's identifiers are split, and not a gauge's own name. */
  bool split =
      slash && strlen(slash) > 2 && !strchr(metric, ' ') && name <= slash + 1;
  *buffer = '\0';
  for (const char *at = name; split && *at;) {
    size_t length = strcspn(at, "/-_:");
    if (length && !has_word(buffer, at, length) &&
        !has_word("gauge derive percent value", at, length))
      fst_text_append(buffer, size, "%s%.*s", *buffer ? " " : "", (int)length,
                      at);
    at += length + (at[length] != '\0');
  }
  if (!*buffer)
    fst_text_append(buffer, size, "%s", name);
}
