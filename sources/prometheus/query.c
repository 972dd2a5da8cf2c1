#include "sources/prometheus/query.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define WORD_LETTERS                                                           \
  "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:."

enum { LONGEST_BUILT_IN = 2048 };

/* Appends `pattern` with each {{NAME}} replaced by that label's value. */
static void expand(const char *pattern, fst_labels labels, char *text,
                   size_t size) {
  for (const char *open, *close;
       (open = strstr(pattern, "{{")) && (close = strstr(open, "}}"));
       pattern = close + 2) {
    char name[128] = "";
    fst_text_append(name, sizeof name, "%.*s", (int)(close - open - 2),
                    open + 2);
    const char *value = fst_labels_get(labels, name);
    fst_text_append(text, size, "%.*s%s", (int)(open - pattern), pattern,
                    value ? value : "");
  }
  fst_text_append(text, size, "%s", pattern);
}

char *fst_query_text(const fst_query *query, const char *host_label,
                     fst_time step, fst_time scrape) {
  if (!query->built_in)
    return strdup(query->promql);
  /* It must cover the step, and hold two samples of a target that is scraped
   * once a minute, which is Prometheus's default. */
  fst_time span = step + 65 * FST_SECOND + (4 * scrape > 5 * step ? scrape : 0);
  fst_word window;
  snprintf(window.text, sizeof window.text, "%" PRId64 "s", span / FST_SECOND);
  /* A shorter step would be blurred by that, and takes the last two samples. */
  const fst_label parts[] = {{"rate", step < FST_MINUTE ? "irate" : "rate"},
                             {"window", window.text},
                             {"host", host_label}};
  char text[LONGEST_BUILT_IN] = "";
  expand(query->promql, (fst_labels){parts, FST_COUNT(parts)}, text,
         sizeof text);
  return strdup(text);
}

static const char *skip_string(const char *at) {
  char quote = *at++;
  while (*at && *at != quote)
    at += 1 + (*at == '\\' && quote != '`' && at[1]);
  return at + !!*at;
}

static const char *skip_past(const char *at, char closing) {
  while (*at && *at != closing)
    at = strchr("\"'`", *at) ? skip_string(at) : at + 1;
  return at + !!*at;
}

static bool is_among(const char *word, size_t length, const char *pattern) {
  char copy[16] = "";
  fst_text_append(copy, sizeof copy, "%.*s", (int)length, word);
  return fnmatch(pattern, copy, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* The end of the token at `at`; `*selects` if it is a selector of series. */
static const char *skip_token(const char *at, bool *selects) {
  size_t length = strspn(at, WORD_LETTERS);
  *selects = *at == '{';
  if (*at == '{' || *at == '[')
    return skip_past(at, *at == '{' ? '}' : ']');
  if (*at == '#')
    return strchrnul(at, '\n');
  if (!length)
    return strchr("\"'`", *at) ? skip_string(at) : at + 1;
  const char *next = at + length + strspn(at + length, SPACES);
  if (is_among(at, length, "@(by|without|on|ignoring|group_left|group_right)"))
    return *next == '(' ? skip_past(next, ')') : next;
  if (*next == '(' || strchr("0123456789.", *at) ||
      is_among(at, length, "@(and|or|unless|bool|offset|atan2|inf|nan)") ||
      is_among(next, strspn(next, WORD_LETTERS), "@(by|without)"))
    return next;
  *selects = true;
  return *next == '{' ? skip_past(next, '}') : at + length;
}

bool fst_query_has_selector(const char *promql) {
  bool selects = false;
  while (*promql && !selects)
    promql = skip_token(promql, &selects);
  return selects;
}

char *fst_query_probe(const char *promql, const char *host_label,
                      fst_time step) {
  char *text = NULL;
  size_t size, count = 0;
  FILE *out = open_memstream(&text, &size);
  if (!out)
    return NULL;
  for (const char *at = promql, *end; *at; at = end) {
    bool selects;
    end = skip_token(at, &selects);
    if (!selects)
      continue;
    fprintf(out, "%s%s by (%s) (%s(%.*s", count++ ? " or " : "",
            step ? "time() * group" : "max", host_label,
            step ? "last_over_time" : "timestamp", (int)(end - at), at);
    /* Before version 3, a range holds both of its ends. */
    if (step)
      fprintf(out, "[%" PRId64 "ms]", step - 1);
    fputs("))", out);
  }
  if (fclose(out) == 0)
    return text;
  free(text);
  return NULL;
}

/* As collectd's df plugin does: "/" is "root", and "/var/log" "var-log". */
static void name_as_collectd(const char *name, fst_labels labels,
                             char series[FST_NAME_SIZE]) {
  const char *path = fst_labels_get(labels, "mountpoint");
  char mount[FST_NAME_SIZE / 2] = "";
  if (path)
    fst_text_append(mount, sizeof mount, "%s",
                    strcmp(path, "/") ? path + (*path == '/') : "root");
  for (char *slash = mount; (slash = strchr(slash, '/'));)
    *slash = '-';
  fst_label only = {"mountpoint", mount};
  expand(name, path ? (fst_labels){&only, 1} : labels, series, FST_NAME_SIZE);
}

static bool names_instance(const fst_query *query, const char *host_label,
                           fst_label label) {
  char mention[128] = "";
  fst_text_append(mention, sizeof mention, "{{%s}}", label.name);
  return *label.value && strcmp(label.name, host_label) != 0 &&
         strcmp(label.name, "__name__") != 0 &&
         !(query->name && strstr(query->name, mention));
}

/* Labels that do not fit are told apart by a hash. */
static void append_instance(const fst_query *query, const char *host_label,
                            fst_labels labels, char series[FST_NAME_SIZE]) {
  size_t room = FST_NAME_SIZE - sizeof "-12345678}";
  size_t count = 0;
  uint32_t hash = 0;
  for (size_t i = 0; i < labels.count; i++) {
    fst_label label = labels.items[i];
    if (!names_instance(query, host_label, label))
      continue;
    fst_text_append(series, room, "%c%s=%s", count++ ? ',' : '{', label.name,
                    label.value);
    hash = 31 * hash + fst_hash(label.value, strlen(label.value));
  }
  if (count && strlen(series) + 4 >= room)
    fst_text_append(series, FST_NAME_SIZE, "-%08x", (unsigned)hash);
  if (count)
    fst_text_append(series, FST_NAME_SIZE, "}");
}

int fst_query_name(const fst_query *query, const char *host_label,
                   fst_labels labels, fst_batch *batch, fst_sample *sample) {
  char series[FST_NAME_SIZE] = "", host[FST_NAME_SIZE] = "";
  const char *own = fst_labels_get(labels, "__name__");
  if (query->built_in) {
    name_as_collectd(query->name, labels, series);
  } else {
    expand(query->name ? query->name
           : own       ? "{{__name__}}"
                       : "value",
           labels, series, sizeof series / 2);
    /* One query may select several metrics. */
    bool several = query->name && own && strstr(query->promql, "__name__") &&
                   !strstr(query->name, "{{__name__}}");
    if (several)
      fst_text_append(series, sizeof series / 2, "-%s", own);
    append_instance(query, host_label, labels, series);
  }
  const char *labelled = fst_labels_get(labels, host_label);
  fst_text_append(host, sizeof host, "%s",
                  labelled ? labelled : FST_UNLABELLED_HOST);
  fst_series_type type = {FST_GAUGE, NAN, NAN, .identifier = true};
  int host_number = fst_batch_host(batch, host);
  int series_number = fst_batch_series(batch, series, &type);
  sample->host = host_number;
  sample->series = series_number;
  return host_number < 0 || series_number < 0 ? -ENOMEM : 0;
}
