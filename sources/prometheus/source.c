/* Prometheus as an input: prometheus[+https]://HOST:PORT[/PREFIX], a saved
 * answer, or "prometheus:" for the fleet's own servers. */
#include "core/runtime/thread.h"
#include "sources/prometheus/client.h"
#include "sources/prometheus/query.h"
#include "sources/reader.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SAVED_POINTS = 30000000, RETRY_SLICES = 20, SLICE_MS = 100 };

typedef struct {
  char *url;
  fst_prometheus_config *blocks; /* shallow copies, with the flags applied */
  fst_lines flagged;             /* the queries of the command line */
  fst_client *client;            /* NULL for a saved answer */
  fst_time first, next, last;
  fst_time patience; /* with a server that fails */
  fst_batch page;    /* its names are those of the source's batch */
  size_t given;      /* samples of it */
} reader;

static void close_reader(void *context) {
  reader *from = context;
  fst_client_free(from->client);
  fst_lines_release(&from->flagged);
  free(from->blocks);
  free(from->url);
  free(from->page.samples);
  free(from);
}

static int fetch_patiently(const fst_source *source, reader *from,
                           fst_error *error) {
  const fst_cancel *cancel = source->options.cancel;
  fst_time end = fst_steady_time() + from->patience;
  int status;
  while ((status = fst_client_fetch(from->client, &from->next, from->last,
                                    &from->page, error)) == -EAGAIN &&
         fst_steady_time() < end && !fst_cancelled(cancel))
    for (int slice = 0; slice < RETRY_SLICES && !fst_cancelled(cancel); slice++)
      poll(NULL, 0, SLICE_MS);
  return status;
}

static int fetch_page(fst_source *source, reader *from, fst_error *error) {
  double share =
      (double)(from->next - from->first) / (from->last + 1 - from->first);
  int status = fst_source_tick(source, "querying", share, error);
  if (status < 0)
    return status;
  fst_batch *page = &from->page, *batch = source->batch;
  page->hosts = batch->hosts;
  page->series = batch->series;
  page->types = batch->types;
  page->type_capacity = batch->type_capacity;
  from->given = 0;
  status = fetch_patiently(source, from, error);
  batch->types = page->types;
  batch->type_capacity = page->type_capacity;
  if (status < 0 || from->next <= from->last)
    return status;
  status = fst_client_check_matches(from->client, error);
  if (status < 0)
    fst_error_prefix(error, "from %s to %s, every %s",
                     fst_time_text(from->first).text,
                     fst_time_text(from->last).text,
                     fst_duration_text(source->interval).text);
  return status;
}

static int read_page(fst_source *source, fst_error *error) {
  reader *from = source->reader;
  int status = 0;
  while (status == 0 && from->given == from->page.count && from->client &&
         from->next <= from->last)
    status = fetch_page(source, from, error);
  while (status == 0 && from->given < from->page.count &&
         !fst_source_is_full(source))
    if (fst_batch_add(source->batch, from->page.samples[from->given++]) < 0)
      status = fst_fail_memory(error);
  return status;
}

static int read_flags(const fst_prometheus_options *flags, reader *from,
                      fst_error *error) {
  int status = 0;
  for (size_t i = 0; i < flags->query_count && status == 0; i++) {
    const char *text = flags->queries[i];
    size_t length = strcspn(text, "=");
    char name[FST_NAME_SIZE] = "";
    fst_text_append(name, sizeof name, "%.*s", (int)length, text);
    /* In up{job="node"}, the '=' follows no name. */
    const char *brace = strrchr(name, '{');
    if (!text[length] || (brace && !strchr(brace, '}')))
      return fst_fail(error, -EINVAL,
                      "a query must be NAME=PROMQL, such as load=node_load1");
    status =
        fst_lines_add(&from->flagged, (const char *[]){name, text + length + 1},
                      2, fst_line_read_query, error);
  }
  return status;
}

/* Whether two URLs are the same but for a login in the first, and a final
 * slash. */
static bool is_same_server(const char *a, const char *b) {
  if (strcspn(a, ":") != strcspn(b, ":"))
    return false;
  a = strchr(a, '@') ? strrchr(a, '@') + 1 : strchr(a, ':') + strlen("://");
  b = strchr(b, ':') + strlen("://");
  while (*a && *a == *b)
    a++, b++;
  return !a[strspn(a, "/")] && !b[strspn(b, "/")];
}

static const char *host_label(const fst_source *source, const char *otherwise) {
  const char *flag = source->options.prometheus.host_label;
  return flag ? flag : otherwise;
}

/* Blocks for the same server have their say; their secrets go to no other. */
static int add_named_server(fst_source *source, reader *from,
                            fst_error *error) {
  const fst_fleet_config *fleet = source->options.fleet;
  size_t known = fleet ? fleet->prometheus_count : 0, count = 0;
  const char *rest = strchr(source->path, ':');
  /* It would show in the list of processes, and wherever an input is named. */
  if (strchr(rest, '@'))
    return fst_fail(error, -EINVAL,
                    "a login does not belong in this address; give User and "
                    "PasswordFile in a <Prometheus> block, with --config");
  bool secure = memchr(source->path, '+', rest - source->path);
  if (asprintf(&from->url, "http%s%s", secure ? "s" : "", rest) < 0)
    from->url = NULL;
  from->blocks = FST_ARRAY(fst_prometheus_config, known + 1);
  if (!from->url || !from->blocks)
    return fst_fail_memory(error);
  from->blocks[0] = (fst_prometheus_config){.url = from->url,
                                            .host_label = (char *)"instance",
                                            .verify = true,
                                            .timeout = 2 * FST_MINUTE};
  for (size_t i = 0; i < known; i++)
    if (is_same_server(fleet->prometheus[i].url, from->url))
      from->blocks[count++] = fleet->prometheus[i];
  count = count && !from->flagged.count ? count : 1;
  int status = 0;
  for (size_t i = 0; i < count && status == 0; i++) {
    fst_prometheus_config *block = &from->blocks[i];
    block->host_label = (char *)host_label(source, block->host_label);
    if (from->flagged.count)
      block->queries = from->flagged;
    status = fst_client_add(from->client, block, error);
  }
  return status;
}

static int add_fleet_servers(fst_source *source, reader *from,
                             fst_error *error) {
  const fst_fleet_config *fleet = source->options.fleet;
  int status = fst_fail(error, -EINVAL,
                        "the address must be like prometheus://HOST:9090");
  for (size_t i = 0; fleet && i < fleet->prometheus_count; i++)
    if (fleet->prometheus[i].backfill &&
        (status = fst_client_add(from->client, &fleet->prometheus[i], error)))
      break;
  return status;
}

static void choose_span(fst_source *source, reader *from) {
  const fst_source_options *options = &source->options;
  fst_time end = FST_MIN(options->to, fst_wall_time());
  fst_source_ends_at(source, end);
  fst_time span = options->from ? end - options->from : FST_DAY;
  fst_time step =
      FST_MAX(options->step, options->fleet ? options->fleet->step : 0);
  if (step <= 0)
    step = span <= 10 * FST_MINUTE ? FST_SECOND
           : span <= 3 * FST_HOUR  ? 15 * FST_SECOND
           : span <= 3 * FST_DAY   ? FST_MINUTE
                                   : 5 * FST_MINUTE;
  source->interval = step;
  from->first = from->next =
      fst_time_floor(FST_MAX(end - span, 0) + step - 1, step);
  from->last = fst_time_floor(end, step);
}

static int open_servers(fst_source *source, reader *from, fst_error *error) {
  choose_span(source, from);
  bool named = strstr(source->path, "://");
  /* After a reboot, the server may start later than the daemon. */
  from->patience = named ? 0 : FST_MINUTE;
  from->client = fst_client_new(
      &(fst_client_options){source->interval, source->options.cancel,
                            source->options.logger, .tolerant = !named});
  if (!from->client)
    return fst_fail_memory(error);
  return named ? add_named_server(source, from, error)
               : add_fleet_servers(source, from, error);
}

static int name_saved(void *context, fst_labels labels, fst_sample *sample) {
  fst_source *source = context;
  const reader *from = source->reader;
  fst_query query = {.promql = ""};
  if (from->flagged.count && !fst_labels_get(labels, "__name__"))
    query.name = from->flagged.items[0].words[0];
  return fst_query_name(&query, host_label(source, "instance"), labels,
                        source->batch, sample);
}

static int compare_gaps(const void *left, const void *right) {
  return FST_COMPARE(*(const fst_time *)left, *(const fst_time *)right);
}

/* The median of the first gaps, less the jitter of scrapes. */
static fst_time usual_gap(const fst_answer *answer) {
  fst_time gaps[1000];
  size_t count = 0;
  for (size_t i = 1; i < answer->count && count < FST_COUNT(gaps); i++) {
    const fst_sample *sample = &answer->samples[i];
    if (sample->host == sample[-1].host &&
        sample->series == sample[-1].series && sample->time > sample[-1].time)
      gaps[count++] = FST_MIN(sample->time - sample[-1].time, FST_WEEK);
  }
  qsort(gaps, count, sizeof *gaps, compare_gaps);
  fst_time gap = count ? gaps[count / 2] : FST_MINUTE;
  fst_time whole = fst_time_floor(gap + FST_SECOND / 2, FST_SECOND);
  return 50 * llabs(gap - whole) < gap ? whole : gap;
}

static int compare_samples(const void *left, const void *right) {
  const fst_sample *a = left, *b = right;
  return a->time != b->time   ? FST_COMPARE(a->time, b->time)
         : a->host != b->host ? FST_COMPARE(a->host, b->host)
                              : FST_COMPARE(a->series, b->series);
}

static void keep_wanted(fst_source *source, reader *from, fst_answer *answer) {
  source->interval = usual_gap(answer);
  qsort(answer->samples, answer->count, sizeof(fst_sample), compare_samples);
  fst_source_ends_at(source, answer->samples[answer->count - 1].time);
  fst_batch *page = &from->page;
  page->samples = answer->samples;
  answer->samples = NULL;
  for (size_t i = 0; i < answer->count; i++) {
    fst_sample sample = page->samples[i];
    sample.interval = source->interval;
    if (sample.time >= source->options.from &&
        sample.time <= source->options.to)
      page->samples[page->count++] = sample;
  }
}

static int open_saved(fst_source *source, reader *from, fst_error *error) {
  size_t room = MOST_SAVED_POINTS;
  fst_answer answer = {name_saved, source, .room = &room};
  char bytes[32768];
  ssize_t status = 0;
  while (status == 0 && (status = fst_stream_read(source->stream, bytes,
                                                  sizeof bytes, error)) > 0)
    if ((status = fst_answer_feed(&answer, bytes, status, error)) == 0)
      status = fst_source_tick(source, "reading",
                               fst_stream_progress(source->stream), error);
  if (status == 0)
    status = fst_answer_finish(&answer, error);
  if (status == 0 && *answer.warning)
    fst_log(&source->options.logger, FST_LOG_WARNING,
            "%s: the answer warns: %s", source->name, answer.warning);
  if (status == 0 && !answer.count)
    status = fst_fail(error, -ENODATA, "the query matched no series");
  if (status == 0)
    keep_wanted(source, from, &answer);
  fst_answer_clear(&answer);
  return status;
}

int fst_prometheus_open(fst_source *source, fst_error *error) {
  reader *from = source->reader = calloc(1, sizeof *from);
  source->read = read_page;
  source->close = close_reader;
  if (!from)
    return fst_fail_memory(error);
  int status = read_flags(&source->options.prometheus, from, error);
  if (status < 0)
    return status;
  return source->stream ? open_saved(source, from, error)
                        : open_servers(source, from, error);
}
