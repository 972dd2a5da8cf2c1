#include "core/ingest/slo_patterns.h"

#include "core/base/array.h"
#include "core/base/names.h"

#include <stdlib.h>
#include <string.h>

static int add_widened(fst_patterns *list, const fst_pattern *pattern,
                       fst_error *error) {
  char text[4096] = "";
  if (!pattern->regex)
    fst_text_append(text, sizeof text, "/^");
  size_t length = strlen(text);
  for (const char *at = pattern->text; *at && length < sizeof text - 8; at++) {
    if (strncmp(at, "$1", 2) == 0) {
      length = stpcpy(text + length, "(.+)") - text;
      at++;
      continue;
    }
    if (!pattern->regex && strchr(".[\\(){*+?|^$", *at))
      text[length++] = '\\';
    text[length++] = *at;
  }
  if (!pattern->regex)
    fst_text_append(text, sizeof text, "$/");
  return fst_patterns_add(list, text, error);
}

static int add_all(fst_patterns *list, const fst_slo_config *slo,
                   const fst_patterns *written) {
  for (size_t i = 0; i < written->count; i++) {
    const fst_pattern *pattern = &written->items[i];
    fst_error error;
    int status = fst_slo_config_is_template(slo) && strstr(pattern->text, "$1")
                     ? add_widened(list, pattern, &error)
                     : fst_patterns_add(list, pattern->text, &error);
    /* The engine reports a pattern that $1 makes invalid. */
    if (status == -ENOMEM)
      return status;
  }
  return 0;
}

int fst_slo_patterns_init(fst_slo_patterns *patterns,
                          const fst_fleet_config *config) {
  *patterns = (fst_slo_patterns){
      .config = config, .metrics = FST_ARRAY(fst_patterns, config->slo_count)};
  if (!patterns->metrics)
    return -ENOMEM;
  for (size_t i = 0; i < config->slo_count; i++) {
    const fst_slo_config *slo = &config->slos[i];
    fst_patterns *list = &patterns->metrics[i];
    if (add_all(list, slo, &slo->metrics) || add_all(list, slo, &slo->bad) ||
        add_all(list, slo, &slo->good) || add_all(list, slo, &slo->total) ||
        add_all(&patterns->hosts, slo, &slo->hosts))
      return -ENOMEM;
  }
  return 0;
}

void fst_slo_patterns_release(fst_slo_patterns *patterns) {
  for (size_t i = 0; patterns->metrics && i < patterns->config->slo_count; i++)
    fst_patterns_release(&patterns->metrics[i]);
  free(patterns->metrics);
  fst_patterns_release(&patterns->hosts);
}

bool fst_slo_patterns_take(const fst_slo_patterns *patterns, const char *name,
                           const char *unless) {
  for (size_t i = 0; i < patterns->config->slo_count; i++)
    if (fst_patterns_match(&patterns->metrics[i], name) &&
        !(unless && fst_patterns_match(&patterns->metrics[i], unless)))
      return true;
  return false;
}

uint64_t fst_slo_patterns_ratios(const fst_slo_patterns *patterns,
                                 const char *metric) {
  uint64_t ratios = 0;
  for (size_t i = 0; i < patterns->config->slo_count; i++) {
    const fst_slo_config *slo = &patterns->config->slos[i];
    const fst_patterns *list = &patterns->metrics[i];
    for (size_t j = 0; fst_slo_config_is_ratio(slo) && j < list->count; j++) {
      char group[FST_LONGEST_BLOCK_NAME + 1];
      if (!fst_pattern_capture(&list->items[j], metric, group, sizeof group))
        continue;
      size_t length = fst_slo_config_is_template(slo) ? strlen(group) : 0;
      ratios |= UINT64_C(1) << (i + fst_hash(group, length)) % 64;
    }
  }
  return ratios;
}
