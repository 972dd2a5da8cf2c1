#include "core/causes/traits.h"

#include "core/base/array.h"
#include "core/base/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* So many names must differ only in their first word for it to be a service. */
enum { LEAST_SERVICES = 3 };

static bool has_any(const char *name, const char *const *words) {
  for (; *words; words++)
    if (strcasestr(name, *words))
      return true;
  return false;
}

static fst_measure measure_of(const char *name) {
  static const char *const used[] = {"mem", "rss", "heap", NULL};
  static const char *const spare[] = {"free",   "avail", "cache",
                                      "buffer", "slab",  NULL};
  static const char *const waits[] = {"latency", "duration", "response_time",
                                      NULL};
  static const char *const calls[] = {"client", "upstream", "backend", NULL};
  static const char *const devices[] = {"disk", "read", "write", "sync", NULL};
  if (strcasestr(name, "cpu"))
    return strcasestr(name, "idle") ? FST_MEASURES_OTHER : FST_MEASURES_CPU;
  if (has_any(name, waits) && !has_any(name, devices))
    return has_any(name, calls) ? FST_MEASURES_CALLS : FST_MEASURES_LATENCY;
  return has_any(name, used) && !has_any(name, spare) ? FST_MEASURES_MEMORY
                                                      : FST_MEASURES_OTHER;
}

static uint32_t family_of(const char *name) {
  char stem[256];
  size_t length = 0;
  for (const char *at = name; *at && length < sizeof stem; at++)
    if (!isdigit((unsigned char)*at))
      stem[length++] = *at;
  return length >= 3 && length < strlen(name) ? fst_hash(stem, length) | 1 : 0;
}

static const char *after_first_word(const char *name) {
  return name + strcspn(name, "_.");
}

int fst_find_traits(const fst_frame *frame, fst_metric_traits *traits) {
  static const char *const cores[] = {"cpu", "core", NULL};
  fst_names *endings = fst_names_new();
  size_t *uses = FST_ARRAY(size_t, frame->metric_count);
  int number = endings && uses ? 0 : -ENOMEM;
  for (size_t i = 0; i < frame->metric_count && number >= 0; i++) {
    number = fst_names_add(endings, after_first_word(frame->metrics[i].name));
    if (number >= 0)
      uses[number]++;
  }
  for (size_t i = 0; i < frame->metric_count && number >= 0; i++) {
    const char *name = frame->metrics[i].name;
    const char *ending = after_first_word(name);
    fst_measure measure =
        uses[fst_names_find(endings, ending)] >= LEAST_SERVICES
            ? measure_of(ending)
            : FST_MEASURES_OTHER;
    traits[i] = (fst_metric_traits){
        .family = family_of(name),
        .service = measure ? fst_hash(name, ending - name) | 1 : 0,
        .measure = measure ? measure : measure_of(name)};
    traits[i].of_core = traits[i].family && !measure && has_any(name, cores);
  }
  fst_names_free(endings);
  free(uses);
  return FST_MIN(number, 0);
}
