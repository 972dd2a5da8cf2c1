/* Alertmanager's API v2. It knows an alert by its labels, and holds it as
 * firing until `endsAt`. So open alerts are sent again and again, and one is
 * resolved by sending the same labels with an end that has come. */
#include "sinks/kinds.h"

#include "core/base/array.h"
#include "core/engine/publish.h"
#include "core/runtime/thread.h"
#include "sources/io/http.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* An alert outlives a restart of the daemon, or a reboot of its host. */
#define LIFETIME (15 * FST_MINUTE)

enum { ALERTS_PER_POST = 64, KEY_SIZE = 2048 };

typedef struct {
  fst_http *http;
  const fst_config *config;
  fst_names *firing; /* see make_key */
  bool firing_known; /* not before the first list of open alerts */
} alertmanager;

static const char *const severities[] = {
    [FST_WARNING] = "warning", [FST_FAILURE] = "critical"};

static const char *const alert_names[FST_NOTICE_KIND_COUNT] = {
    [FST_NOTICE_SLO] = "FleetstateSLO",
    [FST_NOTICE_UNKNOWN_STATE] = "FleetstateUnknownState",
    [FST_NOTICE_FINDING] = "FleetstateFinding",
    [FST_NOTICE_NO_DATA] = "FleetstateNoData",
    [FST_NOTICE_NO_METRIC] = "FleetstateNoMetric",
    [FST_NOTICE_LOST_SITE] = "FleetstateLostSite"};

static const char *make_key(const fst_notice *notice, fst_condition condition,
                            char key[KEY_SIZE]) {
  fst_notice_label labels[FST_MOST_NOTICE_LABELS];
  size_t count = fst_notice_labels(notice, labels);
  snprintf(key, KEY_SIZE, "%s", severities[condition]);
  for (size_t i = 0; i < count; i++)
    fst_text_append(key, KEY_SIZE, "\n%s=%s", labels[i].name, labels[i].value);
  return key;
}

static void put_labels(fst_json *json, const fst_notice *notice,
                       fst_condition condition) {
  fst_notice_label labels[FST_MOST_NOTICE_LABELS];
  size_t count = fst_notice_labels(notice, labels);
  fst_json_object(json, "labels");
  fst_json_string(json, "alertname", alert_names[notice->kind]);
  fst_json_string(json, "severity", severities[condition]);
  /* To Prometheus's users, an "instance" is a host. */
  for (size_t i = 0; i < count; i++)
    if (*labels[i].value)
      fst_json_string(
          json, strcmp(labels[i].name, "instance") ? labels[i].name : "device",
          labels[i].value);
  fst_json_end_object(json);
}

static void put_detail(void *json, const fst_detail *detail) {
  fst_word number;
  snprintf(number.text, sizeof number.text, "%.10g", detail->number);
  fst_json_string(json, detail->name,
                  detail->text ? detail->text : number.text);
}

static void put_annotations(fst_json *json, const fst_notice *notice) {
  fst_json_object(json, "annotations");
  fst_json_string(json, "summary", notice->message);
  fst_word risk;
  snprintf(risk.text, sizeof risk.text, "%.0f%%",
           fmin(100 * notice->probability, 99));
  if (!isnan(notice->probability))
    fst_json_string(json, "risk", risk.text);
  if (notice->eta >= 0 && notice->eta < fst_seconds(FST_TIME_MAX))
    fst_json_string(json, "time_left",
                    fst_duration_text(llround(notice->eta) * FST_SECOND).text);
  char causes[FST_MOST_CAUSES * FST_MESSAGE_SIZE] = "";
  const fst_diagnosis *found = notice->diagnosis;
  for (size_t i = 0; found && i < found->cause_count; i++) {
    fst_text_append(causes, sizeof causes, "%s", i ? "; " : "");
    fst_cause_append(&found->causes[i], causes, sizeof causes);
  }
  if (*causes)
    fst_json_string(json, "causes", causes);
  fst_notice_details(notice, put_detail, json);
  fst_json_end_object(json);
}

static void put_time(fst_json *json, const char *key, fst_time moment) {
  time_t seconds = moment / FST_SECOND;
  struct tm parts;
  fst_word text;
  strftime(text.text, sizeof text.text, "%FT%T", gmtime_r(&seconds, &parts));
  fst_text_append(text.text, sizeof text.text, ".%03dZ",
                  (int)(moment % FST_SECOND));
  fst_json_string(json, key, text.text);
}

/* It fires if `condition` is the notice's, and is otherwise resolved. */
static void put_alert(fst_json *json, const alertmanager *to,
                      const fst_notice *notice, fst_condition condition) {
  fst_time now = fst_wall_time();
  fst_json_object(json, NULL);
  put_labels(json, notice, condition);
  put_annotations(json, notice);
  put_time(json, "startsAt", FST_MIN(notice->time, now));
  put_time(json, "endsAt", now + LIFETIME * (condition == notice->condition));
  char link[FST_LINK_SIZE];
  if (fst_notice_link(to->config, notice, link))
    fst_json_string(json, "generatorURL", link);
  fst_json_end_object(json);
}

/* Ends the array of alerts, posts it, and frees it. */
static int post(alertmanager *to, fst_json *alerts, const fst_cancel *cancel,
                fst_error *error) {
  fst_json_end_array(alerts);
  fst_http_request request = {.path = "/api/v2/alerts",
                              .body = fst_json_finish(alerts)};
  int status = request.body
                   ? fst_http_post(to->http, &request, 1, cancel, error)
                   : fst_fail_memory(error);
  fst_json_free(alerts);
  return status;
}

static int send_change(void *state, const fst_notice *notice,
                       const fst_cancel *cancel, fst_error *error) {
  alertmanager *to = state;
  if (!alert_names[notice->kind])
    return 0;
  fst_json *alerts = fst_json_new(false);
  if (!alerts)
    return fst_fail_memory(error);
  fst_json_array(alerts, NULL);
  char key[KEY_SIZE];
  int known[FST_FAILURE + 1];
  for (fst_condition each = FST_WARNING; each <= FST_FAILURE; each++) {
    known[each] = fst_names_find(to->firing, make_key(notice, each, key));
    if (each == notice->condition || known[each] >= 0 || !to->firing_known)
      put_alert(alerts, to, notice, each);
  }
  int status = post(to, alerts, cancel, error);
  for (fst_condition each = FST_WARNING; each <= FST_FAILURE; each++)
    if (status == 0 && known[each] >= 0)
      fst_names_remove(to->firing, known[each]);
  if (status == 0 && notice->condition != FST_OKAY)
    to->firing_known &=
        fst_names_add(to->firing, make_key(notice, notice->condition, key)) >=
        0;
  return status;
}

/* An empty list is posted too: a fault should show before it costs an alert. */
static int send_open(void *state, const fst_records *open,
                     const fst_cancel *cancel, fst_error *error) {
  alertmanager *to = state;
  fst_names_clear(to->firing);
  to->firing_known = true;
  int status = 0;
  size_t next = 0;
  do {
    fst_json *alerts = fst_json_new(false);
    if (!alerts)
      return fst_fail_memory(error);
    fst_json_array(alerts, NULL);
    for (size_t end = FST_MIN(next + ALERTS_PER_POST, open->count); next < end;
         next++) {
      fst_notice notice = fst_record_notice(&open->items[next]);
      char key[KEY_SIZE];
      if (!alert_names[notice.kind] || notice.condition == FST_OKAY)
        continue;
      to->firing_known &=
          fst_names_add(to->firing, make_key(&notice, notice.condition, key)) >=
          0;
      put_alert(alerts, to, &notice, notice.condition);
    }
    /* One rejected alert must not cost the rest. */
    int result = post(to, alerts, cancel, error);
    status = result < 0 ? result : status;
  } while (next < open->count && (status == 0 || status == -EPROTO));
  to->firing_known &= next == open->count;
  return status;
}

static void free_alertmanager(void *state) {
  alertmanager *to = state;
  fst_http_free(to->http);
  fst_names_free(to->firing);
  free(to);
}

/* Annotations change no more often than the steps come. */
static fst_time repeat_period(const fst_config *config) {
  fst_time period = FST_MINUTE;
  for (size_t i = 0; i < config->fleet_count; i++)
    period = FST_MIN(period, config->fleets[i].step);
  return FST_MAX(period, FST_SECOND);
}

static int add_sink(const fst_sink_setup *setup, const char *url,
                    fst_error *error) {
  alertmanager *to = malloc(sizeof *to);
  if (!to)
    return fst_fail_memory(error);
  *to = (alertmanager){.config = setup->config, .firing = fst_names_new()};
  fst_http_options options = {.url = url,
                              .timeout = 10 * FST_SECOND,
                              .content_type = "application/json"};
  int status = to->firing ? fst_http_new(&options, &to->http, error)
                          : fst_fail_memory(error);
  if (status < 0) {
    free_alertmanager(to);
    fst_error_prefix(error, "Alertmanager");
    return status;
  }
  fst_sink_spec sink = {.state = to,
                        .send = send_change,
                        .repeat = send_open,
                        .period = repeat_period(setup->config),
                        .free = free_alertmanager};
  fst_text_append(sink.name, sizeof sink.name, "Alertmanager %s",
                  fst_http_name(to->http));
  return fst_sinks_add(setup->sinks, &sink, error);
}

int fst_alertmanager_sinks_add(const fst_sink_setup *setup, fst_error *error) {
  const fst_lines *lines = &setup->config->alertmanagers;
  int status = 0;
  for (size_t i = 0; i < lines->count; i++)
    for (size_t j = 0; j < lines->items[i].count && status == 0; j++)
      status = add_sink(setup, lines->items[i].words[j], error);
  return status;
}
