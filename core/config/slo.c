/* What the settings of an SLO mean together. */
#include "core/config/config.h"

#include "core/base/array.h"
#include "core/base/names.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first few are those of the metrics that are judged. */
#define PATTERN_LISTS(slo)                                                     \
  {                                                                            \
    &(slo)->metrics, &(slo)->bad, &(slo)->good, &(slo)->total, &(slo)->hosts,  \
        &(slo)->roles, &(slo)->exclude                                         \
  }
enum { METRIC_LISTS = 4 };

/* Other patterns use the group's value, as $1. */
static bool defines_group(const fst_pattern *pattern) {
  return fst_pattern_has_group(pattern) && !strstr(pattern->text, "$1");
}

bool fst_slo_config_is_minimum(const fst_slo_config *slo) {
  return !isnan(slo->min) || slo->percentile < 50;
}

uint32_t fst_slo_config_digest(const fst_slo_config *slo, fst_time step) {
  const fst_statistic *by = &slo->statistic;
  char text[200];
  snprintf(text, sizeof text, "%lld %d %d %d%d%d %.6f", (long long)step,
           slo->scope, fst_slo_config_is_minimum(slo), by->is_mean, by->is_sum,
           by->is_count, by->quantile);
  uint32_t digest = fst_hash(text, strlen(text));
  const fst_patterns *lists[] = PATTERN_LISTS(slo);
  for (size_t i = 0; i < METRIC_LISTS; i++) {
    digest *= 31;
    for (size_t j = 0; j < lists[i]->count; j++)
      digest +=
          fst_hash(lists[i]->items[j].text, strlen(lists[i]->items[j].text));
  }
  return digest;
}

static bool has_group(const fst_slo_config *slo) {
  const fst_patterns *lists[] = PATTERN_LISTS(slo);
  for (size_t i = 0; i < METRIC_LISTS; i++)
    for (size_t j = 0; j < lists[i]->count; j++)
      if (defines_group(&lists[i]->items[j]))
        return true;
  return false;
}

/* 0.1.0 allowed "$1" in the name of an ordinary SLO. */
bool fst_slo_config_is_template(const fst_slo_config *slo) {
  return !slo->group && strstr(slo->name, "$1") && has_group(slo);
}

bool fst_slo_config_may_name(const fst_slo_config *slo, const char *name) {
  if (!fst_slo_config_is_template(slo))
    return strcmp(slo->name, name) == 0;
  return strncmp(slo->name, name, strstr(slo->name, "$1") - slo->name) == 0;
}

bool fst_slo_config_capture(const fst_slo_config *template, const char *metric,
                            char group[FST_LONGEST_BLOCK_NAME + 1]) {
  const fst_patterns *lists[] = PATTERN_LISTS(template);
  for (size_t i = 0; i < METRIC_LISTS; i++)
    for (size_t j = 0; j < lists[i]->count; j++)
      if (defines_group(&lists[i]->items[j]) &&
          fst_pattern_capture(&lists[i]->items[j], metric, group,
                              FST_LONGEST_BLOCK_NAME + 1) &&
          *group)
        return true;
  return false;
}

/* Puts `value` in place of each $1. */
static void substitute(const char *text, const char *value, bool regex,
                       char *buffer, size_t size) {
  buffer[0] = '\0';
  for (const char *mark; (mark = strstr(text, "$1")); text = mark + 2) {
    fst_text_append(buffer, size, "%.*s", (int)(mark - text), text);
    for (const char *at = value; *at; at++) {
      size_t length = strlen(buffer);
      if (length + 2 >= size)
        break;
      if (regex && strchr(".[\\(){*+?|^$", *at))
        buffer[length++] = '\\';
      buffer[length++] = *at;
      buffer[length] = '\0';
    }
  }
  fst_text_append(buffer, size, "%s", text);
}

/* A regex that is a plain name but for its group, such as /^a-(.*)$/, gives
 * that name with the value. People then read which metric is judged. */
static bool spell_out(const char *regex, const char *value, char *buffer,
                      size_t size) {
  if (strncmp(regex, "/^", 2) != 0)
    return false;
  buffer[0] = '\0';
  bool filled = false;
  for (const char *at = regex + 2; strcmp(at, "$/") != 0; at++) {
    bool escaped = *at == '\\' && ispunct((unsigned char)at[1]);
    if (*at == '(' && !filled) {
      at += 1 + strcspn(at + 1, "()\\");
      filled = *at == ')';
      if (!filled)
        return false;
      fst_text_append(buffer, size, "%s", value);
    } else if (!escaped && ((*at & 0x80) || strchr(".[\\(){*+?|^$", *at))) {
      return false;
    } else {
      at += escaped;
      fst_text_append(buffer, size, "%c", *at);
    }
  }
  return filled && *buffer != '/';
}

/* A name becomes part of identifiers. One that had to change for that ends in
 * a hash, so that two groups never share it. */
static char *instance_name(const fst_slo_config *template, const char *group) {
  char name[4 * FST_LONGEST_BLOCK_NAME],
      fitted[FST_LONGEST_BLOCK_NAME + 1] = "";
  substitute(template->name, group, false, name, sizeof name);
  if (strlen(name) <= FST_LONGEST_BLOCK_NAME && !strpbrk(name, "/\"\\"))
    return strdup(name);
  for (char *at = name; (at = strpbrk(at, "/\"\\"));)
    *at = '_';
  fst_text_append(fitted, sizeof fitted - 9, "%s", name);
  fst_text_append(fitted, sizeof fitted, "_%08x",
                  fst_hash(group, strlen(group)));
  return strdup(fitted);
}

void fst_slo_config_free_instance(fst_slo_config *made) {
  if (!made)
    return;
  fst_patterns *lists[] = PATTERN_LISTS(made);
  for (size_t i = 0; i < FST_COUNT(lists); i++)
    fst_patterns_release(lists[i]);
  free(made->name);
  free(made->group);
  free(made);
}

int fst_slo_config_instantiate(const fst_slo_config *template,
                               const char *group, fst_slo_config **made,
                               fst_error *error) {
  fst_slo_config *slo = malloc(sizeof *slo);
  if (!slo)
    return fst_fail_memory(error);
  *slo = *template;
  slo->template = template;
  slo->name = instance_name(template, group);
  slo->group = strdup(group);
  int status = slo->name && slo->group ? 0 : fst_fail_memory(error);
  const fst_patterns *from[] = PATTERN_LISTS(template);
  fst_patterns *to[] = PATTERN_LISTS(slo);
  for (size_t i = 0; i < FST_COUNT(to); i++) {
    *to[i] = (fst_patterns){0};
    for (size_t j = 0; j < from[i]->count && status == 0; j++) {
      const fst_pattern *pattern = &from[i]->items[j];
      char text[4096];
      if (i >= METRIC_LISTS || !defines_group(pattern) ||
          !spell_out(pattern->text, group, text, sizeof text))
        substitute(pattern->text, group, pattern->regex, text, sizeof text);
      status = fst_patterns_add(to[i], text, error);
    }
  }
  if (status == 0 && slo->metric)
    slo->metric = slo->metrics.items[0].text;
  if (status < 0)
    fst_slo_config_free_instance(slo);
  else
    *made = slo;
  return status;
}

bool fst_slo_config_selects(const fst_slo_config *slo,
                            const fst_patterns *patterns, const char *metric) {
  if (!slo->template)
    return fst_patterns_match(patterns, metric);
  /* The same list, as it was written. */
  const fst_patterns *written =
      (const void *)((const char *)slo->template +
                     ((const char *)patterns - (const char *)slo));
  for (size_t i = 0; i < patterns->count; i++) {
    char group[FST_LONGEST_BLOCK_NAME + 1];
    /* The search for the value spares most runs of the regex. */
    if (!patterns->items[i].regex || !defines_group(&written->items[i])
            ? fst_pattern_matches(&patterns->items[i], metric)
            : strstr(metric, slo->group) &&
                  fst_pattern_capture(&written->items[i], metric, group,
                                      sizeof group) &&
                  strcmp(group, slo->group) == 0)
      return true;
  }
  return false;
}

bool fst_slo_config_judges(const fst_slo_config *slo, const char *metric) {
  return fst_slo_config_selects(slo, &slo->metrics, metric) ||
         fst_slo_config_selects(slo, &slo->bad, metric) ||
         fst_slo_config_selects(slo, &slo->good, metric) ||
         fst_slo_config_selects(slo, &slo->total, metric);
}

static bool uses_group(const fst_slo_config *slo) {
  const fst_patterns *lists[] = {&slo->bad, &slo->good, &slo->total};
  for (size_t i = 0; i < FST_COUNT(lists); i++)
    for (size_t j = 0; j < lists[i]->count; j++)
      if (strstr(lists[i]->items[j].text, "$1"))
        return true;
  return false;
}

/* What is wrong, or NULL. */
static const char *fault_of(const fst_slo_config *slo) {
  int limits = !isnan(slo->max) + !isnan(slo->min) + !isnan(slo->percentile);
  int counts = !!slo->bad.count + !!slo->good.count;
  if (!slo->group && !strstr(slo->name, "$1") && uses_group(slo))
    return "has $1 in a pattern, so its name needs $1 too";
  if (!counts && !slo->total.count) {
    if (!slo->metric)
      return "needs a Metric, such as \"load/load:shortterm\", or Bad and "
             "Total";
    return limits == 1 ? NULL : "needs exactly one of Max, Min and Percentile";
  }
  if (strstr(slo->name, "$1") && !slo->group && !has_group(slo))
    return "has $1 in its name, but no regex with a group in parentheses";
  if (slo->metric)
    return "has both a Metric and a ratio; leave out one of them";
  if (counts != 1 || !slo->total.count)
    return "needs Total and exactly one of Bad and Good";
  if (limits > 1 || (!limits && isnan(slo->target)))
    return "needs a Target, or one of Max, Min and Percentile";
  if (slo->max >= 1 || slo->min > 1)
    return "is a ratio, so its limit is a fraction: 1% is 0.01";
  /* The slower of the paging burn rates is 6. */
  if (!limits && slo->target <= 100 - 100.0 / 6)
    return "has a Target so low that no burn rate could page; it is a "
           "percentage, such as 99.9";
  if (!slo->statistic.is_mean && !slo->statistic.is_sum)
    return "is a ratio of sums over the hosts, so it takes no Statistic";
  return NULL;
}

int fst_slo_config_check(const fst_slo_config *slo, fst_error *error) {
  const char *fault = fault_of(slo);
  return fault ? fst_fail(error, -EINVAL, "SLO \"%s\" %s", slo->name, fault)
               : 0;
}
