#include "core/incidents/incident.h"

#include "core/alert/record.h"
#include "core/base/array.h"

#include <math.h>
#include <string.h>

enum { LAST_EVENTS = 16 };

void fst_incident_add_event(fst_incident *incident,
                            const fst_incident_event *event) {
  if (incident->event_count == FST_INCIDENT_EVENTS) {
    fst_incident_event *last =
        &incident->events[FST_INCIDENT_EVENTS - LAST_EVENTS];
    memmove(last, last + 1, (LAST_EVENTS - 1) * sizeof *last);
    incident->event_count--;
    incident->events_left_out++;
  }
  size_t place = incident->event_count++;
  for (; place && incident->events[place - 1].time > event->time; place--)
    incident->events[place] = incident->events[place - 1];
  incident->events[place] = *event;
}

fst_incident_slo *fst_incident_add_slo(fst_incident *incident, const char *name,
                                       const char *host) {
  fst_incident_slo added = {.budget_spent = NAN};
  fst_text_append(added.name, sizeof added.name, "%s", name);
  fst_text_append(added.host, sizeof added.host, "%s", host ? host : "");
  for (size_t i = 0; i < incident->slo_count; i++)
    if (!strcmp(incident->slos[i].name, added.name))
      return &incident->slos[i];
  if (incident->slo_count == FST_INCIDENT_SLOS)
    return NULL;
  incident->slos[incident->slo_count] = added;
  return &incident->slos[incident->slo_count++];
}

static void describe_series(const fst_incident_series *series, fst_json *json) {
  fst_json_object(json, "series");
  fst_json_time(json, "from", series->from);
  fst_json_time(json, "step", series->step);
  fst_json_array(json, "values");
  for (size_t i = 0; i < series->count; i++)
    fst_json_rounded(json, NULL, series->values[i], 5);
  fst_json_end_array(json);
  fst_json_end_object(json);
}

static void describe_causes(const fst_incident *incident, bool with_series,
                            fst_json *json) {
  fst_json_array(json, "causes");
  for (size_t i = 0; i < incident->diagnosis.cause_count; i++) {
    fst_json_object(json, NULL);
    fst_cause_describe(&incident->diagnosis.causes[i], json);
    if (with_series)
      describe_series(&incident->series[i], json);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

static void describe_head(const fst_incident *incident, fst_json *json) {
  fst_json_string(json, "slo", *incident->slo ? incident->slo : NULL);
  fst_json_string(json, "host", *incident->host ? incident->host : NULL);
  fst_json_string(json, "condition", fst_condition_name(incident->worst));
  fst_json_string(json, "title", incident->title);
  fst_json_bool(json, "from_history", incident->from_history);
  fst_json_time(json, "trouble_from", incident->trouble_from);
  fst_json_time(json, "trouble_to", incident->trouble_to);
  fst_json_array(json, "slos");
  for (size_t i = 0; i < incident->slo_count; i++) {
    fst_json_object(json, NULL);
    fst_json_string(json, "name", incident->slos[i].name);
    fst_json_string(json, "host",
                    *incident->slos[i].host ? incident->slos[i].host : NULL);
    fst_json_number(json, "missed", fst_seconds(incident->slos[i].missed));
    fst_json_rounded(json, "budget_spent", incident->slos[i].budget_spent, 4);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

void fst_incident_describe_briefly(const fst_incident *incident,
                                   fst_json *json) {
  describe_head(incident, json);
  describe_causes(incident, false, json);
}

static void describe_events(const fst_incident *incident, fst_json *json) {
  static const char *const kinds[] = {"alert", "finding", "state"};
  const fst_incident_event *end = incident->events + incident->event_count;
  fst_json_array(json, "timeline");
  for (const fst_incident_event *event = incident->events; event < end;
       event++) {
    fst_json_object(json, NULL);
    fst_json_time(json, "time", event->time);
    fst_json_string(json, "kind", kinds[event->kind]);
    fst_json_string(json, "condition",
                    event->kind == FST_EVENT_STATE
                        ? NULL
                        : fst_condition_name(event->condition));
    fst_json_string(json, "text", event->text);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_number(json, "events_left_out", incident->events_left_out);
  fst_json_array(json, "states");
  for (const fst_incident_event *event = incident->events; event < end;
       event++) {
    if (event->kind != FST_EVENT_STATE)
      continue;
    fst_json_object(json, NULL);
    fst_json_time(json, "time", event->time);
    fst_json_number(json, "state", event->state);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

void fst_incident_describe_fully(const fst_incident *incident, fst_json *json) {
  describe_head(incident, json);
  describe_causes(incident, true, json);
  fst_json_rounded(json, "limit", incident->limit, 6);
  describe_series(&incident->symptom, json);
  describe_events(incident, json);
}

static void code_series(fst_incident_series *series, fst_codec *codec) {
  fst_codec_time(codec, &series->from);
  fst_codec_time(codec, &series->step);
  fst_codec_size(codec, &series->count, FST_INCIDENT_POINTS);
  FST_CODEC_ARRAY(codec, series->values, series->count);
  FST_CODEC(codec, series->in_last);
}

static void code_event(fst_incident_event *event, fst_codec *codec) {
  size_t kind = event->kind;
  fst_codec_time(codec, &event->time);
  fst_codec_size(codec, &kind, FST_EVENT_STATE);
  event->kind = kind;
  fst_condition_codec(&event->condition, codec);
  FST_CODEC(codec, event->state);
  fst_codec_words(codec, event->text, sizeof event->text);
}

void fst_incident_codec(fst_incident *incident, fst_codec *codec) {
  FST_CODEC(codec, incident->id);
  fst_codec_require(codec,
                    incident->id > 0 && incident->id <= FST_LAST_INCIDENT);
  fst_time *times[] = {&incident->from,        &incident->to,
                       &incident->updated,     &incident->trouble_from,
                       &incident->trouble_to,  &incident->diagnosed,
                       &incident->last_finding};
  for (size_t i = 0; i < FST_COUNT(times); i++)
    fst_codec_time(codec, times[i]);
  fst_codec_bool(codec, &incident->is_false);
  fst_condition_codec(&incident->worst, codec);
  fst_codec_words(codec, incident->slo, sizeof incident->slo);
  fst_codec_words(codec, incident->host, sizeof incident->host);
  fst_codec_words(codec, incident->title, sizeof incident->title);
  FST_CODEC(codec, incident->limit);
  code_series(&incident->symptom, codec);
  fst_diagnosis_codec(&incident->diagnosis, codec);
  fst_signature_codec(&incident->diagnosis.signature, codec);
  fst_signature_codec(&incident->first_signature, codec);
  for (size_t i = 0; i < incident->diagnosis.cause_count; i++)
    code_series(&incident->series[i], codec);
  fst_codec_size(codec, &incident->similar_count, FST_INCIDENT_MATCHES);
  for (size_t i = 0; i < incident->similar_count; i++) {
    FST_CODEC(codec, incident->similar[i].id);
    FST_CODEC(codec, incident->similar[i].similarity);
  }
  fst_codec_size(codec, &incident->slo_count, FST_INCIDENT_SLOS);
  for (size_t i = 0; i < incident->slo_count; i++) {
    fst_incident_slo *slo = &incident->slos[i];
    fst_codec_words(codec, slo->name, sizeof slo->name);
    fst_codec_words(codec, slo->host, sizeof slo->host);
    fst_codec_time(codec, &slo->missed);
    FST_CODEC(codec, slo->budget_spent);
  }
  fst_codec_size(codec, &incident->event_count, FST_INCIDENT_EVENTS);
  for (size_t i = 0; i < incident->event_count; i++)
    code_event(&incident->events[i], codec);
  fst_codec_size(codec, &incident->events_left_out, SIZE_MAX / 2);
}
