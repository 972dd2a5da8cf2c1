#include "sources/csv/naming.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HOSTS = 1000000, MOST_METRICS = 100000 };

void fst_csv_naming_release(fst_csv_naming *naming) {
  fst_names_free(naming->keys);
  free(naming->series);
}

/* Windows programs save in their code page. Numbers are the same in all of
 * them, so only names need mending. */
static int mend_encoding(const char *text, char *name) {
  memcpy(name, text, strlen(text) + 1);
  fst_text_clean(name);
  if (strcmp(name, text) == 0)
    return 0;
  iconv_t converter = iconv_open("UTF-8", "WINDOWS-1252");
  if ((intptr_t)converter == -1)
    return errno == ENOMEM ? -ENOMEM : 0;
  char converted[FST_NAME_SIZE];
  char *from = (char *)text;
  char *to = converted;
  size_t left = strlen(text) + 1;
  size_t room = sizeof converted;
  if (iconv(converter, &from, &left, &to, &room) == 0) {
    fst_text_clean(converted);
    memcpy(name, converted, to - converted);
  }
  iconv_close(converter);
  return 0;
}

static int intern(fst_batch *batch, bool is_host, const char *text, size_t line,
                  fst_error *error) {
  int number = fst_names_find(is_host ? batch->hosts : batch->series, text);
  if (number >= 0)
    return number;
  if (strlen(text) >= FST_NAME_SIZE)
    return fst_fail(error, -EFBIG,
                    "line %zu: the name \"%.40s...\" is longer than %d bytes",
                    line, text, FST_NAME_SIZE - 1);
  char name[FST_NAME_SIZE];
  number = mend_encoding(text, name);
  if (number == 0)
    number = is_host ? fst_batch_host(batch, name)
                     : fst_batch_series(batch, name, &FST_PLAIN_GAUGE);
  if (number >= (is_host ? MOST_HOSTS : MOST_METRICS))
    return fst_fail(error, -EFBIG,
                    "line %zu: more than %d %s; is \"%s\" really one?", line,
                    number, is_host ? "hosts" : "metrics", name);
  return number < 0 ? fst_fail_memory(error) : number;
}

int fst_csv_host(fst_csv_naming *naming, const char *name, size_t line,
                 fst_error *error) {
  return intern(naming->source->batch, true, name, line, error);
}

/* An SLO that names a metric without an instance means all of its rows. */
static bool is_judged_whole(fst_source *source, const char *metric) {
  const fst_fleet_config *fleet = source->options.fleet;
  for (size_t i = 0; fleet && i < fleet->slo_count; i++) {
    if (!fleet->slos[i].metric || strcmp(fleet->slos[i].metric, metric) != 0)
      continue;
    if (fst_names_find(source->batch->series, metric) < 0)
      fst_log(&source->options.logger, FST_LOG_WARNING,
              "%s: \"%s\" is the mean of the rows of all its instances",
              source->name, metric);
    return true;
  }
  return false;
}

static int name_series(fst_csv_naming *naming, uint32_t *series,
                       const char *metric, const char *instance, size_t line,
                       fst_error *error) {
  const fst_layout *layout = naming->layout;
  for (size_t i = 0; i < layout->column_count; i++) {
    if (layout->columns[i].role != FST_COLUMN_VALUE)
      continue;
    char name[3 * FST_NAME_SIZE];
    snprintf(name, sizeof name, "%s",
             *metric ? metric : layout->columns[i].name);
    size_t length = strlen(name);
    if (*instance && !is_judged_whole(naming->source, name))
      snprintf(name + length, sizeof name - length, "[%s]", instance);
    int number = intern(naming->source->batch, false, name, line, error);
    if (number < 0)
      return number;
    *series++ = number;
  }
  return 0;
}

int fst_csv_key(fst_csv_naming *naming, const char *const *cells, size_t line,
                fst_error *error) {
  const fst_layout *layout = naming->layout;
  int column = layout->column_of[FST_COLUMN_METRIC];
  const char *metric = column < 0 ? "" : cells[column];
  /* The metric, a line end, and the instance. Each part may be too long. */
  char joined[2 * FST_NAME_SIZE + 2];
  char *instance = mempcpy(joined, metric, strnlen(metric, FST_NAME_SIZE));
  *instance++ = '\n';
  char *end = instance;
  for (size_t i = layout->column_of[FST_COLUMN_INSTANCE];
       i < layout->column_count; i++) {
    if (layout->columns[i].role != FST_COLUMN_INSTANCE || !*cells[i])
      continue;
    if (end > instance && end < instance + FST_NAME_SIZE)
      *end++ = ' ';
    end = mempcpy(end, cells[i],
                  strnlen(cells[i], instance + FST_NAME_SIZE - end));
  }
  *end = '\0';
  if (!naming->keys && !(naming->keys = fst_names_new()))
    return fst_fail_memory(error);
  size_t known = fst_names_count(naming->keys);
  int key = fst_names_add(naming->keys, joined);
  if (key >= 0 && (size_t)key < known)
    return key;
  size_t width = layout->value_count;
  if (key < 0 ||
      FST_RESERVE(naming->series, naming->capacity, (key + 1) * width) < 0)
    return fst_fail_memory(error);
  int status = name_series(naming, naming->series + key * width, metric,
                           instance, line, error);
  if (status == 0 && key >= MOST_HOSTS)
    status =
        fst_fail(error, -EFBIG, "line %zu: more than %d instances", line, key);
  return status < 0 ? status : key;
}
