#include "sources/prometheus/client.h"

#include "core/codec/json.h"
#include "core/runtime/thread.h"
#include "sources/io/http.h"
#include "sources/prometheus/freshness.h"
#include "sources/prometheus/query.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Prometheus gives at most 11,000 points of a series, and the first probe asks
 * for some before its page. */
enum { FIRST_POINTS = 60, MOST_POINTS = 10000, MOST_LEAD_IN = 900 };
#define LEAD_IN (10 * FST_MINUTE)

/* Pages are sized to hold about this many samples. A span without any is
 * crossed in long pages, but for the one where a large fleet may begin. */
enum { PAGE_SAMPLES = 1 << 20, BEGINNING_POINTS = 700 };

typedef struct server server;

typedef struct {
  fst_client *client;
  const server *server;
  fst_query query;
  bool probe; /* asks only when the series of `query` were last sampled */
  fst_freshness *freshness; /* a probe's own, or that of the query's probe */
  fst_answer answer;
  bool rejected; /* in this page */
  bool matched, labelled;
  fst_time next_complaint; /* steady */
} job;

struct server {
  const fst_prometheus_config *config;
  fst_http *http;
  job *jobs;
  size_t count;
  server *next;
};

struct fst_client {
  fst_client_options options;
  server *servers;
  fst_batch *batch; /* of the fetch under way */
  size_t room;      /* for more samples in it */
  size_t points, most_points;
  bool begun;
  bool crossing; /* the last page was empty */
};

fst_client *fst_client_new(const fst_client_options *options) {
  fst_client *client = malloc(sizeof *client);
  if (client)
    *client = (fst_client){*options, .points = FIRST_POINTS,
                           .most_points = MOST_POINTS};
  return client;
}

void fst_client_free(fst_client *client) {
  for (server *from; client && (from = client->servers); free(from)) {
    client->servers = from->next;
    for (job *each = from->jobs; each < from->jobs + from->count; each++) {
      fst_answer_clear(&each->answer);
      if (each->probe)
        fst_freshness_free(each->freshness);
    }
    free(from->jobs);
    fst_http_free(from->http);
  }
  free(client);
}

static int name_series(void *context, fst_labels labels, fst_sample *sample) {
  job *asked = context;
  const char *host_label = asked->server->config->host_label;
  asked->matched = true;
  asked->labelled |= fst_labels_get(labels, host_label) || !labels.count;
  return fst_query_name(&asked->query, host_label, labels, asked->client->batch,
                        sample);
}

static job *add_job(fst_client *client, server *from, fst_query query,
                    fst_freshness *freshness) {
  job *added = &from->jobs[from->count++];
  *added = (job){client, from, query, .freshness = freshness,
                 .answer = {name_series, added, .room = &client->room}};
  return added;
}

/* Adds queries that share the probe for the selectors of `signs`. */
static int add_queries(fst_client *client, server *from, const char *signs,
                       const fst_query *queries, size_t count) {
  bool wanted = fst_query_has_selector(signs);
  fst_freshness *freshness = wanted ? fst_freshness_new() : NULL;
  if (freshness)
    add_job(client, from, (fst_query){"probe", signs, false}, freshness)
        ->probe = true;
  for (size_t i = 0; i < count; i++)
    add_job(client, from, queries[i], freshness);
  return wanted && !freshness ? -ENOMEM : 0;
}

static bool is_label_name(const char *text) {
  return strlen(text) < 100 &&
         !fnmatch("[a-zA-Z_]*([a-zA-Z0-9_])", text, FNM_EXTMATCH);
}

int fst_client_add(fst_client *client, const fst_prometheus_config *config,
                   fst_error *error) {
  if (!is_label_name(config->host_label))
    return fst_fail(error, -EINVAL, "\"%s\" cannot be the name of a label",
                    config->host_label);
  server *from = malloc(sizeof *from);
  if (!from)
    return fst_fail_memory(error);
  const fst_lines *lines = &config->queries;
  size_t most = lines->count ? 2 * lines->count : fst_node_query_count + 1;
  *from =
      (server){config, .jobs = FST_ARRAY(job, most), .next = client->servers};
  client->servers = from;
  int status = from->jobs ? 0 : -ENOMEM;
  if (status == 0 && !lines->count)
    status = add_queries(client, from, FST_NODE_SIGNS_OF_LIFE, fst_node_queries,
                         fst_node_query_count);
  for (size_t i = 0; i < lines->count && status == 0; i++) {
    char *const *words = lines->items[i].words;
    status = add_queries(client, from, words[1],
                         &(fst_query){words[0], words[1], false}, 1);
  }
  if (status < 0)
    return fst_fail_memory(error);
  fst_http_options options = {.url = config->url,
                              .timeout = config->timeout,
                              .headers = &config->headers,
                              .user = config->user,
                              .password_file = config->password_file,
                              .token_file = config->token_file,
                              .ca_file = config->ca_file,
                              .certificate_file = config->certificate_file,
                              .key_file = config->key_file,
                              .unverified = !config->verify};
  return fst_http_new(&options, &from->http, error);
}

const char *fst_client_name(const fst_client *client) {
  return fst_http_name(client->servers->http);
}

static void complain(job *asked, const char *what, const char *detail) {
  if (fst_steady_time() < asked->next_complaint)
    return;
  asked->next_complaint = fst_steady_time() + FST_HOUR;
  fst_log(&asked->client->options.logger, FST_LOG_WARNING,
          "%s: query \"%s\": %s%s", fst_http_name(asked->server->http),
          asked->query.name, what, detail);
}

static char *make_form(const job *asked, fst_page page) {
  fst_time lead_in = 0;
  if (asked->probe && !asked->client->begun)
    lead_in =
        page.step * FST_MIN(LEAD_IN / page.step + 2,
                            FST_MIN(page.start / page.step, MOST_LEAD_IN));
  const char *host_label = asked->server->config->host_label;
  fst_time scrape =
      asked->freshness ? fst_freshness_scrape(asked->freshness) : 0;
  char *text =
      asked->probe
          ? fst_query_probe(asked->query.promql, host_label,
                            lead_in || page.count > 1 ? page.step : 0)
          : fst_query_text(&asked->query, host_label, page.step, scrape);
  char *escaped = text ? fst_http_escape(text) : NULL;
  char *form = NULL;
  fst_time end = page.start + (fst_time)(page.count - 1) * page.step;
  if (escaped &&
      asprintf(&form, "query=%s&start=%s&end=%s&step=%s", escaped,
               fst_epoch_text(page.start - lead_in).text,
               fst_epoch_text(end).text, fst_epoch_text(page.step).text) < 0)
    form = NULL;
  free(text);
  free(escaped);
  return form;
}

/* Words a refusal by the server's own reason. Returns -E2BIG if a shorter page
 * may be answered. */
static int explain(const fst_http_request *request, int status,
                   fst_error *error) {
  yajl_val tree = NULL;
  fst_error unused;
  fst_json_parse(request->start, &tree, &unused);
  const char *reason = fst_json_get_string(tree, "error");
  if (*reason && request->code != 401 && request->code != 403)
    fst_error_set(error, "HTTP %ld: %s", request->code, reason);
  else if (request->code == 404)
    fst_error_set(error, "HTTP 404: there is no query API at this path");
  yajl_tree_free(tree);
  bool too_much =
      !fnmatch("HTTP @(400|422|503): *@(too many samples|exceed|timed out in "
               "expression|-search.max)*",
               error->message, FNM_EXTMATCH);
  return too_much ? -E2BIG : status;
}

/* Returns 1 if a query was set aside, so that the others must be asked anew. */
static int judge_refusal(const fst_http_request *request, int status,
                         fst_page page, fst_error *error) {
  job *asked = ((fst_answer *)request->context)->context;
  int verdict = explain(request, status, error);
  fst_text_clean(error->message);
  if (verdict == -E2BIG && page.count > 1)
    return verdict;
  if (status != -EPROTO)
    return status;
  /* A probe's fault is mostly its query's, and that will say so. */
  asked->rejected = asked->probe || asked->client->options.tolerant;
  if (asked->rejected && !asked->probe)
    complain(asked, "left out: ", error->message);
  fst_error_prefix(error, "query \"%s\"", asked->query.name);
  return asked->rejected ? 1 : status;
}

/* Asks the server's probes, or its queries. Returns as judge_refusal. */
static int ask(server *from, bool probes, fst_page page, fst_error *error) {
  fst_http_request *requests = FST_ARRAY(fst_http_request, from->count);
  size_t count = 0;
  int status = requests ? 0 : fst_fail_memory(error);
  for (size_t i = 0; i < from->count && status == 0; i++) {
    job *asked = &from->jobs[i];
    if (asked->probe != probes)
      continue;
    fst_answer_clear(&asked->answer);
    if (asked->rejected)
      continue;
    requests[count] =
        (fst_http_request){"/api/v1/query_range", make_form(asked, page),
                           fst_answer_feed, .context = &asked->answer};
    status = requests[count++].body ? 0 : fst_fail_memory(error);
  }
  if (status == 0)
    status = fst_http_post(from->http, requests, count,
                           from->jobs->client->options.cancel, error);
  for (size_t i = 0; i < count; i++) {
    if (status == 0)
      status = fst_answer_finish(requests[i].context, error);
    else if (requests[i].refused)
      status = judge_refusal(&requests[i], status, page, error);
    free((char *)requests[i].body);
  }
  free(requests);
  return status;
}

static int fetch_from(server *from, fst_page page, const fst_names *hosts,
                      fst_error *error) {
  job *end = from->jobs + from->count;
  for (job *each = from->jobs; each < end; each++)
    each->rejected = false;
  int status;
  while ((status = ask(from, true, page, error)) == 1)
    continue;
  for (job *each = from->jobs; each < end && status == 0; each++)
    if (each->probe && each->answer.count && each->client->crossing &&
        page.count > BEGINNING_POINTS)
      status = -EFBIG;
  for (job *each = from->jobs; each < end && status == 0; each++)
    if (each->probe &&
        fst_freshness_learn(each->freshness, &each->answer, hosts, page) < 0)
      status = fst_fail_memory(error);
  while (status == 0 && (status = ask(from, false, page, error)) == 1)
    status = 0;
  bool probed = false;
  for (job *each = from->jobs; each < end && status == 0; each++) {
    if (each->probe) {
      probed = !each->rejected;
      fst_answer_clear(&each->answer);
      continue;
    }
    if (*each->answer.warning)
      complain(each, "the server warns: ", each->answer.warning);
    else if (each->freshness && !probed && !each->rejected)
      complain(each, "the times of its samples cannot be asked for, ",
               "so a dead host may seem alive for five minutes");
    fst_freshness_apply(probed ? each->freshness : NULL, &each->answer, hosts,
                        page);
  }
  return status;
}

/* Moves the answers' samples into the batch, by a counting sort. */
static int gather(fst_client *client, fst_page page, fst_batch *batch) {
  size_t *starts = FST_ARRAY(size_t, page.count + 1);
  if (!starts)
    return -ENOMEM;
  for (server *from = client->servers; from; from = from->next)
    for (job *each = from->jobs; each < from->jobs + from->count; each++)
      for (size_t i = 0; i < each->answer.count; i++)
        starts[fst_page_index(page, each->answer.samples[i].time) + 1]++;
  for (size_t i = 0; i < page.count; i++)
    starts[i + 1] += starts[i];
  int status = FST_RESERVE(batch->samples, batch->capacity, starts[page.count]);
  batch->count = status < 0 ? 0 : starts[page.count];
  for (server *from = client->servers; from && !status; from = from->next)
    for (job *each = from->jobs; each < from->jobs + from->count; each++) {
      const fst_sample *samples = each->answer.samples;
      for (size_t i = 0; i < each->answer.count; i++)
        batch->samples[starts[fst_page_index(page, samples[i].time)]++] =
            samples[i];
      fst_answer_clear(&each->answer);
      if (each->probe)
        fst_freshness_advance(each->freshness, page.start);
    }
  free(starts);
  return status;
}

int fst_client_fetch(fst_client *client, fst_time *next, fst_time last,
                     fst_batch *batch, fst_error *error) {
  fst_page page = {.start = *next, .step = client->options.step};
  client->batch = batch;
  batch->count = 0;
  int status;
  do {
    page.count = FST_MIN(FST_MIN(client->points, client->most_points),
                         (size_t)((last - page.start) / page.step + 1));
    status = 0;
    client->room = 8 * (size_t)PAGE_SAMPLES;
    for (server *from = client->servers; from && !status; from = from->next)
      status = fetch_from(from, page, batch->hosts, error);
    if (status == -EFBIG)
      client->points = FST_MAX(page.count / 4, 1);
    if (status == -E2BIG)
      client->most_points = FST_MAX(page.count / 2, 1);
  } while ((status == -EFBIG || status == -E2BIG) && page.count > 1);
  if (status < 0)
    return status;
  if (gather(client, page, batch) < 0)
    return fst_fail_memory(error);
  size_t fitting = batch->count
                       ? PAGE_SAMPLES * (uint64_t)page.count / batch->count
                       : MOST_POINTS;
  client->points = FST_MAX(fitting, 1);
  client->begun = true;
  client->crossing = !batch->count;
  *next += (fst_time)page.count * page.step;
  return 0;
}

int fst_client_check_matches(fst_client *client, fst_error *error) {
  bool any = false, built_in = true;
  for (server *from = client->servers; from; from = from->next)
    for (job *each = from->jobs; each < from->jobs + from->count; each++) {
      any |= each->matched && !each->probe;
      built_in &= each->probe || each->query.built_in;
    }
  if (!any)
    return fst_fail(error, -ENODATA, "%s",
                    !built_in
                        ? "no series matches"
                        : "there are no series of node_exporter, which are "
                          "read unless a query is given");
  for (server *from = client->servers; from; from = from->next) {
    bool told = false;
    for (job *each = from->jobs; each < from->jobs + from->count; each++) {
      if (!each->probe && !each->matched && !each->query.built_in)
        complain(each, "no series matches", "");
      if (told || each->probe || !each->matched || each->labelled)
        continue;
      told = each->query.built_in;
      complain(each,
               "all series count as the host \"" FST_UNLABELLED_HOST
               "\", as none has the label ",
               from->config->host_label);
    }
  }
  return 0;
}
