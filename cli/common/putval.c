#include "cli/common/putval.h"

#include "sources/io/pairs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* collectd's limits on a part of an identifier, and on a line. */
enum { FIELD_SIZE = 128, LINE_SIZE = 1024 };

/* A host or a series of the input. */
typedef struct {
  char *name;   /* the daemon's; NULL until it is first seen */
  char *quoted; /* its part of the identifier; NULL if it is left out */
} known_name;

typedef struct {
  known_name *items;
  size_t capacity;
} known_names;

/* A counter that is rebuilt from its rates. */
typedef struct {
  fst_time time;
  double total;
} counter;

struct cli_putval {
  fst_source *source;
  const fst_fleet_config *fleet;
  const fst_batch *batch;
  size_t next;
  known_names hosts, series;
  fst_names *pairs;
  counter *counters;
  size_t counter_capacity;
  char line[LINE_SIZE];
  size_t length;
};

/* Appends `name` to `text` in a form that can be one part of an identifier,
 * and so a file's name. */
static void append_field(cli_name *text, const char *name) {
  char field[FIELD_SIZE] = "";
  fst_text_append(field, sizeof field, "%s", name);
  fst_text_clean(field);
  for (char *slash = field; (slash = strchr(slash, '/'));)
    *slash = '_';
  if (strcmp(field, name) == 0 && name[strspn(name, ".")]) {
    fst_text_append(text->text, sizeof text->text, "%s", name);
    return;
  }
  char stem[FIELD_SIZE - 9] = "";
  fst_text_append(stem, sizeof stem, "%s", field);
  fst_text_append(text->text, sizeof text->text, "%s-%08" PRIx32, stem,
                  fst_hash(name, strlen(name)));
}

cli_name cli_putval_metric(const char *series, bool identifier) {
  cli_name metric = {""};
  if (identifier) {
    fst_text_append(metric.text, sizeof metric.text, "%s", series);
    fst_text_clean(metric.text);
  } else {
    strcpy(metric.text, "csv/gauge-");
    append_field(&metric, series);
  }
  return metric;
}

static int remember(known_name *known, const char *name, size_t sent_length) {
  known->name = strdup(name);
  if (!known->name || !sent_length)
    return known->name ? 0 : -ENOMEM;
  char *to = known->quoted = calloc(2, sent_length + 1);
  if (!to)
    return -ENOMEM;
  for (size_t i = 0; i < sent_length; i++) {
    if (name[i] == '"' || name[i] == '\\')
      *to++ = '\\';
    *to++ = name[i];
  }
  return 0;
}

static int learn_host(cli_putval *putval, size_t number) {
  const char *name = fst_names_get(putval->batch->hosts, number);
  const fst_fleet_config *fleet = putval->fleet;
  bool wanted = fst_patterns_select(&fleet->hosts, name);
  for (size_t i = 0; i < fleet->slo_count; i++)
    wanted |= fst_patterns_match(&fleet->slos[i].hosts, name);
  cli_name host = {""};
  append_field(&host, name);
  return remember(&putval->hosts.items[number], host.text,
                  wanted ? strlen(host.text) : 0);
}

static int learn_series(cli_putval *putval, size_t number) {
  const char *name = fst_names_get(putval->batch->series, number);
  bool identifier = putval->batch->types[number].identifier;
  cli_name metric = cli_putval_metric(name, identifier);
  size_t length = strlen(metric.text);
  if (fst_source_origin(putval->source, number).one_of_several)
    length = strrchr(metric.text, ':') - metric.text;
  else if (fst_patterns_match(&putval->fleet->exclude, name))
    length = 0;
  return remember(&putval->series.items[number], metric.text, length);
}

static int learn_names(cli_putval *putval, const fst_sample *sample) {
  known_names *hosts = &putval->hosts;
  known_names *series = &putval->series;
  if (FST_RESERVE(hosts->items, hosts->capacity, sample->host + 1) < 0 ||
      FST_RESERVE(series->items, series->capacity, sample->series + 1) < 0)
    return -ENOMEM;
  if (!hosts->items[sample->host].name && learn_host(putval, sample->host) < 0)
    return -ENOMEM;
  return series->items[sample->series].name
             ? 0
             : learn_series(putval, sample->series);
}

static void put(cli_putval *putval, const char *text) {
  size_t length = strnlen(text, LINE_SIZE - 1 - putval->length);
  memcpy(putval->line + putval->length, text, length);
  putval->length += length;
}

static void put_seconds(cli_putval *putval, fst_time time) {
  char text[32];
  snprintf(text, sizeof text, "%" PRId64, time / FST_SECOND);
  if (time % FST_SECOND)
    fst_text_append(text, sizeof text, ".%03d", (int)(time % FST_SECOND));
  put(putval, text);
}

/* Few digits where they read back as the same number, else all. */
static fst_word gauge_text(double value) {
  fst_word word = {"U"};
  if (!isfinite(value))
    return word;
  snprintf(word.text, sizeof word.text, "%.15g", value);
  if (strtod(word.text, NULL) != value)
    snprintf(word.text, sizeof word.text, "%.17g", value);
  return word;
}

static counter *counter_of(cli_putval *putval, const fst_sample *sample) {
  int pair = fst_pair_number(putval->pairs, sample->host, sample->series);
  if (pair < 0 ||
      FST_RESERVE(putval->counters, putval->counter_capacity, pair + 1) < 0)
    return NULL;
  return &putval->counters[pair];
}

/* collectd takes one value of a time, so further ones go a millisecond apart.
 */
static int put_time(cli_putval *putval, const fst_sample *sample) {
  fst_time time = sample->time;
  if (fst_source_repeats(putval->source)) {
    counter *last = counter_of(putval, sample);
    if (!last)
      return -ENOMEM;
    time = last->time = FST_MAX(time, last->time + 1);
  }
  put_seconds(putval, time);
  return 0;
}

static int rebuild_counter(cli_putval *putval, const fst_sample *sample,
                           fst_word *word) {
  counter *rebuilt = counter_of(putval, sample);
  if (!rebuilt)
    return -ENOMEM;
  if (rebuilt->time && isfinite(sample->value.gauge))
    rebuilt->total +=
        sample->value.gauge * fst_seconds(sample->time - rebuilt->time);
  rebuilt->time = sample->time;
  snprintf(word->text, sizeof word->text, "%.0f", rebuilt->total);
  return 0;
}

static int put_value(cli_putval *putval, const fst_sample *sample) {
  fst_word word;
  fst_kind kind = putval->batch->types[sample->series].kind;
  if (fst_source_origin(putval->source, sample->series).was_counter) {
    if (rebuild_counter(putval, sample, &word) < 0)
      return -ENOMEM;
  } else if (kind == FST_GAUGE) {
    word = gauge_text(sample->value.gauge);
  } else if (kind == FST_DERIVE) {
    snprintf(word.text, sizeof word.text, "%" PRId64, sample->value.derive);
  } else {
    snprintf(word.text, sizeof word.text, "%" PRIu64, sample->value.counter);
  }
  put(putval, ":");
  put(putval, word.text);
  return 0;
}

/* Returns whether the next sample is a further source of `first`'s value. */
static int continues(cli_putval *putval, const fst_sample *first) {
  if (putval->next == putval->batch->count ||
      !fst_source_origin(putval->source, first->series).one_of_several)
    return 0;
  const fst_sample *next = &putval->batch->samples[putval->next];
  if (next->time != first->time || next->host != first->host ||
      next->series == first->series)
    return 0;
  if (learn_names(putval, next) < 0)
    return -ENOMEM;
  const char *quoted = putval->series.items[next->series].quoted;
  return quoted &&
         strcmp(quoted, putval->series.items[first->series].quoted) == 0;
}

/* Returns 1 with the line of the next samples, or 0 if they are left out. */
static int write_line(cli_putval *putval, const fst_sample *first) {
  if (learn_names(putval, first) < 0)
    return -ENOMEM;
  const char *host = putval->hosts.items[first->host].quoted;
  const char *series = putval->series.items[first->series].quoted;
  if (!host || !series)
    return 0;
  putval->length = 0;
  const char *pieces[] = {"PUTVAL \"", host, "/", series, "\" interval="};
  for (size_t i = 0; i < FST_COUNT(pieces); i++)
    put(putval, pieces[i]);
  put_seconds(putval, first->interval);
  put(putval, " ");
  if (put_time(putval, first) < 0)
    return -ENOMEM;
  bool known = !isnan(first->value.gauge);
  int status = put_value(putval, first);
  while (status == 0 && (status = continues(putval, first)) > 0) {
    const fst_sample *sample = &putval->batch->samples[putval->next++];
    known |= !isnan(sample->value.gauge);
    status = put_value(putval, sample);
  }
  put(putval, "\n");
  putval->line[putval->length] = '\0';
  /* The protocol has no word for an unknown counter. */
  return status < 0 ? status
                    : known || !fst_source_origin(putval->source, first->series)
                                    .was_counter;
}

int cli_putval_next(cli_putval *putval, cli_putval_command *command,
                    fst_error *error) {
  const fst_sample *first = NULL;
  int status = 0;
  while (status == 0) {
    if (!putval->batch || putval->next == putval->batch->count) {
      putval->next = 0;
      status = fst_source_read(putval->source, &putval->batch, error);
      if (status <= 0)
        return status;
    }
    first = &putval->batch->samples[putval->next++];
    status = write_line(putval, first);
  }
  if (status < 0)
    return fst_fail_memory(error);
  *command = (cli_putval_command){
      .line = putval->line,
      .length = putval->length,
      .time = first->time,
      .host = fst_names_get(putval->batch->hosts, first->host),
      .series = fst_names_get(putval->batch->series, first->series),
      .metric = putval->series.items[first->series].name};
  if (putval->line[putval->length - 1] != '\n')
    return fst_fail(error, -EMSGSIZE,
                    "%s is too long for collectd's %d bytes a command",
                    command->metric, LINE_SIZE);
  return 1;
}

cli_putval *cli_putval_new(fst_source *source, const fst_fleet_config *fleet) {
  cli_putval *putval = calloc(1, sizeof *putval);
  if (!putval || !(putval->pairs = fst_names_new())) {
    free(putval);
    return NULL;
  }
  putval->source = source;
  putval->fleet = fleet;
  return putval;
}

static void forget(known_names *names) {
  for (size_t i = 0; i < names->capacity; i++) {
    free(names->items[i].name);
    free(names->items[i].quoted);
  }
  free(names->items);
}

void cli_putval_free(cli_putval *putval) {
  if (!putval)
    return;
  forget(&putval->hosts);
  forget(&putval->series);
  fst_names_free(putval->pairs);
  free(putval->counters);
  free(putval);
}
