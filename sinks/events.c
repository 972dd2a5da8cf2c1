/* EventsURL: posts notices to ganglia-web, which marks them on its graphs. */
#include "sinks/kinds.h"

#include "core/alert/wording.h"
#include "sources/io/http.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { FORM_SIZE = 8192 };

typedef struct {
  fst_http *http;
  const char *cluster;
} event_poster;

static void add_field(char *form, const char *name, const char *text) {
  fst_text_append(form, FORM_SIZE, "&%s=", name);
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    fst_text_append(form, FORM_SIZE, isalnum(*at) ? "%c" : "%%%02X", *at);
}

/* ganglia-web puts these texts in a regex, a shell's command and a legend. */
static void append_plain(char *buffer, size_t size, const char *text,
                         char stand_in) {
  for (; *text; text++)
    fst_text_append(buffer, size, "%c",
                    isalnum((unsigned char)*text) || strchr("-_", *text)
                        ? *text
                        : stand_in);
}

static void fill_form(const event_poster *poster, const fst_notice *notice,
                      char *form) {
  /* Each summary gets a colour and a line in the legend, so they are few. */
  char summary[160] = "";
  append_plain(summary, sizeof summary,
               notice->slo ? notice->slo : notice->fleet, ' ');
  bool of_states = notice->kind == FST_NOTICE_UNKNOWN_STATE ||
                   notice->kind == FST_NOTICE_MODEL_CHANGE;
  if (notice->kind != FST_NOTICE_SLO)
    fst_text_append(summary, sizeof summary, " %s",
                    of_states         ? "states"
                    : notice->finding ? notice->finding
                                      : fst_notice_kind_name(notice->kind));
  fst_text_append(summary, sizeof summary, " %s",
                  fst_condition_name(notice->condition));
  /* It is matched against the paths of a graph's files. */
  char graphs[640] = "fleetstate\\.|\\/";
  append_plain(graphs, sizeof graphs - 2,
               notice->host ? notice->host : poster->cluster, '.');
  fst_text_append(graphs, sizeof graphs, "\\/");
  add_field(form, "start_time",
            fst_epoch_text(fst_time_floor(notice->time, FST_SECOND)).text);
  add_field(form, "summary", summary);
  add_field(form, "description", notice->message);
  add_field(form, "host_regex", graphs);
}

static int post_event(void *state, const fst_notice *notice,
                      const fst_cancel *cancel, fst_error *error) {
  event_poster *poster = state;
  char form[FORM_SIZE] = "action=add";
  fill_form(poster, notice, form);
  fst_http_request request = {.path = "", .body = form};
  int status = fst_http_post(poster->http, &request, 1, cancel, error);
  if (status == 0 && !strstr(request.start, "\"status\":\"ok\""))
    status = fst_fail(error, -EPROTO, "the answer was: %.200s", request.start);
  if (status < 0)
    fst_error_prefix(error, "ganglia-web took no event");
  return status;
}

static void free_poster(void *state) {
  fst_http_free(((event_poster *)state)->http);
  free(state);
}

int fst_events_sink_add(const fst_sink_setup *setup, fst_error *error) {
  event_poster *poster = calloc(1, sizeof *poster);
  if (!poster)
    return fst_fail_memory(error);
  poster->cluster = setup->cluster;
  fst_http_options options = {.url = setup->config->events_url,
                              .timeout = 10 * FST_SECOND,
                              .http_1_0 = true};
  int status = fst_http_new(&options, &poster->http, error);
  if (status < 0) {
    free(poster);
    return fst_fail(error, status,
                    "EventsURL must look like "
                    "\"http://web1/ganglia/api/events.php\"");
  }
  fst_sink_spec sink = {"EventsURL", poster, post_event, .free = free_poster};
  return fst_sinks_add(setup->sinks, &sink, error);
}
