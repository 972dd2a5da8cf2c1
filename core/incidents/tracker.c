#include "core/incidents/tracker.h"

#include "core/base/array.h"
#include "core/frame/host_table.h"
#include "core/incidents/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  MOST_HELD = 500, /* incidents, of about 30 kB */
  MOST_OPEN = 100,
  MOST_ALERTS = 4000, /* that are open, other than SLOs' */
  STEPS_AFTER = 8,    /* that the series go on past the recovery */
  STEPS_TO_SETTLE = 8 /* from an alert to a second look at its causes */
};

/* An alert that stays open must not gather all later ones. An incident takes
 * others for a day; or for an hour, if it is only about missing data; and not
 * for long after its SLOs have recovered. */
#define JOINS_FOR FST_DAY
#define BRIEFLY FST_HOUR
#define AFTER_RECOVERY (15 * FST_MINUTE)

/* A finding on no suspect host belongs to an incident that begins so soon. */
#define FRESH_FINDING FST_HOUR

#define SAVE_EVERY FST_MINUTE

typedef struct {
  fst_incident incident;
  bool changed;
  bool fresh;     /* it began in this step */
  bool finished;  /* it only waits to be saved */
  fst_time saved; /* its `updated` then */
} held;

/* An alert that is open, or an SLO. */
typedef struct {
  int64_t incident; /* 0: an SLO without an alert */
  /* The rest is for SLOs, and is not stored. */
  const fst_slo_config *config; /* valid in the step that it was `seen` */
  fst_time seen;
  bool alerting, violated;
  double values[FST_BASELINE_VALUES]; /* of its worst host; the last is now */
  double budget_left;
  /* Since its violations began, and not yet counted in an incident. */
  fst_time missed;
  double spent;
} source;

struct fst_tracker {
  const fst_fleet_config *fleet;
  held **held; /* oldest first */
  size_t count, capacity;
  fst_host_table slos, alerts; /* of source */
  fst_known known;
  int64_t own_last_id, *last_id;
  fst_incident_event state; /* the last change; its time is 0 if none */
  char similar[FST_LABEL_SIZE + 48];

  const fst_frame *frame; /* NULL between steps */
  fst_causes causes;
  fst_time now;
};

static void start_source(void *item, const char *name, void *context) {
  (void)name, (void)context;
  source *own = item;
  own->budget_left = NAN;
  for (size_t i = 0; i < FST_BASELINE_VALUES; i++)
    own->values[i] = NAN;
}

fst_tracker *fst_tracker_new(const fst_fleet_config *fleet) {
  fst_tracker *tracker = malloc(sizeof *tracker);
  if (tracker)
    *tracker =
        (fst_tracker){.fleet = fleet,
                      .slos = {.size = sizeof(source), .init = start_source},
                      .alerts = {.size = sizeof(source)},
                      .last_id = &tracker->own_last_id};
  return tracker;
}

void fst_tracker_free(fst_tracker *tracker) {
  if (!tracker)
    return;
  for (size_t i = 0; i < tracker->count; i++)
    free(tracker->held[i]);
  free((void *)tracker->held);
  free(tracker->known.items);
  fst_host_table_release(&tracker->slos);
  fst_host_table_release(&tracker->alerts);
  free(tracker);
}

static held *find(const fst_tracker *tracker, int64_t id) {
  for (size_t i = tracker->count; id && i--;)
    if (tracker->held[i]->incident.id == id)
      return tracker->held[i];
  return NULL;
}

const fst_incident *fst_tracker_find(const fst_tracker *tracker, int64_t id) {
  held *own = find(tracker, id);
  return own ? &own->incident : NULL;
}

const fst_incident *fst_tracker_incident(const fst_tracker *tracker,
                                         size_t index) {
  return index < tracker->count ? &tracker->held[index]->incident : NULL;
}

fst_known *fst_tracker_known(fst_tracker *tracker) { return &tracker->known; }

void fst_tracker_share_ids(fst_tracker *tracker, int64_t *last_id) {
  *last_id = FST_MAX(*last_id, *tracker->last_id);
  tracker->last_id = last_id;
}

static void drop(fst_tracker *tracker, size_t index) {
  free(tracker->held[index]);
  for (tracker->count--; index < tracker->count; index++)
    tracker->held[index] = tracker->held[index + 1];
}

/* A new, empty one. NULL: out of memory. */
static held *hold(fst_tracker *tracker) {
  for (size_t i = 0; tracker->count >= MOST_HELD && i < tracker->count; i++)
    if (tracker->held[i]->incident.to)
      drop(tracker, i);
  held *own =
      FST_RESERVE(tracker->held, tracker->capacity, tracker->count + 1) < 0
          ? NULL
          : FST_ARRAY(held, 1);
  if (own) {
    own->changed = true;
    tracker->held[tracker->count++] = own;
  }
  return own;
}

static void add_event(held *own, const fst_incident_event *event) {
  fst_incident_add_event(&own->incident, event);
  own->changed = true;
}

static bool takes_more(const fst_incident *incident, fst_time time,
                       fst_time step) {
  if (!incident->trouble_from)
    return time - incident->from < (*incident->host ? JOINS_FOR : BRIEFLY);
  return time - incident->trouble_from < JOINS_FOR &&
         time - incident->trouble_to <= AFTER_RECOVERY + step;
}

/* The open incident that a new alert would be part of, or NULL. */
static held *joinable(const fst_tracker *tracker, fst_time time) {
  held *newest = NULL;
  size_t open = 0;
  for (size_t i = tracker->count; i--;) {
    held *own = tracker->held[i];
    if (own->incident.to)
      continue;
    if (takes_more(&own->incident, time, tracker->fleet->step))
      return own;
    newest = open++ ? newest : own;
  }
  return open >= MOST_OPEN ? newest : NULL;
}

static held *join(fst_tracker *tracker, fst_time time) {
  held *own = joinable(tracker, time);
  if (!own && (own = hold(tracker))) {
    own->fresh = true;
    own->incident.id = ++*tracker->last_id;
    own->incident.from = own->incident.updated = time;
    own->incident.limit = NAN;
    if (tracker->state.time) {
      tracker->state.time = time;
      add_event(own, &tracker->state);
    }
    fst_known_expire(&tracker->known,
                     time - tracker->fleet->whole->journal_age);
  }
  return own;
}

static void set_causes(fst_tracker *tracker, fst_incident *incident,
                       const fst_diagnosis *diagnosis) {
  fst_incident_set_causes(incident, diagnosis, tracker->frame,
                          tracker->causes.baseline);
  fst_known_compare(&tracker->known, incident);
}

static void copy_name(char *buffer, size_t size, const char *name) {
  *buffer = '\0';
  fst_text_append(buffer, size, "%s", name ? name : "");
}

/* The worst alert speaks for the incident, and an SLO's before any other. */
static void take_lead(fst_tracker *tracker, fst_incident *incident,
                      const fst_notice *notice, const source *from) {
  bool is_slo = notice->kind == FST_NOTICE_SLO;
  bool has_slo = incident->trouble_from;
  if (is_slo == has_slo ? notice->condition <= incident->worst : has_slo) {
    if (notice->diagnosis && !incident->diagnosis.cause_count)
      set_causes(tracker, incident, notice->diagnosis);
    return;
  }
  if (is_slo && (!has_slo || strcmp(incident->slo, notice->slo) != 0))
    fst_incident_series_start(&incident->symptom, from->values, tracker->frame);
  incident->worst = notice->condition;
  incident->limit = notice->limit;
  copy_name(incident->slo, sizeof incident->slo, notice->slo);
  copy_name(incident->host, sizeof incident->host, notice->host);
  copy_name(incident->title, sizeof incident->title, notice->message);
  if (!is_slo)
    return;
  incident->title[strcspn(incident->title, ";")] = '\0';
  incident->diagnosed = notice->time + STEPS_TO_SETTLE * tracker->fleet->step;
  if (!has_slo)
    incident->trouble_to = incident->trouble_from =
        FST_MAX(notice->time - FST_MAX(from->missed, tracker->fleet->step), 1);
  if (notice->diagnosis)
    set_causes(tracker, incident, notice->diagnosis);
}

static bool holds_open(const fst_host_table *table, int64_t id) {
  for (size_t i = 0; i < fst_host_table_end(table); i++) {
    const source *own = fst_host_table_item(table, i);
    if (own && own->incident == id)
      return true;
  }
  return false;
}

static void end_if_recovered(fst_tracker *tracker, held *own, fst_time time) {
  fst_incident *incident = &own->incident;
  if (incident->to || holds_open(&tracker->slos, incident->id) ||
      holds_open(&tracker->alerts, incident->id))
    return;
  incident->to = FST_MAX(time, FST_MAX(incident->from, 1));
  own->changed = true;
  fst_known_compare(&tracker->known, incident);
}

static void key_of(const fst_notice *notice, char *key, size_t size) {
  fst_notice_label labels[FST_MOST_NOTICE_LABELS];
  for (size_t i = 0, count = fst_notice_labels(notice, labels); i < count; i++)
    fst_text_append(key, size, "%s=%s,", labels[i].name, labels[i].value);
}

void fst_tracker_take_notice(fst_tracker *tracker, fst_notice *notice) {
  bool is_slo = notice->kind == FST_NOTICE_SLO;
  bool bad = notice->condition != FST_OKAY;
  char key[1024] = "";
  if (is_slo)
    copy_name(key, sizeof key, notice->slo);
  else
    key_of(notice, key, sizeof key);
  fst_host_table *table = is_slo ? &tracker->slos : &tracker->alerts;
  source *from = fst_host_table_find(table, key);
  held *own = from ? find(tracker, from->incident) : NULL;
  /* What nobody asked to be told of is noted in an incident, but opens none. */
  bool opens =
      is_slo || (notice->send && notice->kind != FST_NOTICE_MODEL_CHANGE &&
                 fst_host_table_end(table) < MOST_ALERTS);
  if (!own && bad && opens && (from = fst_host_table_add(table, key)) &&
      (own = join(tracker, notice->time)))
    from->incident = own->incident.id;
  if (!own) {
    if (!is_slo)
      fst_host_table_remove(table, key);
    return;
  }
  fst_incident_event event = {
      notice->time,
      notice->kind == FST_NOTICE_FINDING ? FST_EVENT_FINDING : FST_EVENT_ALERT,
      notice->condition, -1, ""};
  copy_name(event.text, sizeof event.text, notice->message);
  add_event(own, &event);
  *tracker->similar = '\0';
  if (bad) {
    take_lead(tracker, &own->incident, notice, from);
    fst_known_word(&tracker->known, &own->incident, tracker->similar,
                   sizeof tracker->similar);
  } else if (!is_slo) {
    fst_host_table_remove(table, key);
  }
  fst_notice_set_incident(notice, own->incident.id,
                          is_slo && *tracker->similar ? tracker->similar
                                                      : NULL);
  if (!tracker->frame)
    end_if_recovered(tracker, own, notice->time);
}

void fst_tracker_begin_step(fst_tracker *tracker, const fst_frame *frame,
                            fst_causes causes) {
  tracker->frame = frame;
  tracker->causes = causes;
  tracker->now = frame->start + frame->step;
}

int fst_tracker_take_slo(fst_tracker *tracker, const fst_slo_config *slo,
                         fst_outlooks outlooks, const fst_alarm *alarms,
                         bool maintenance) {
  source *own = fst_host_table_add(&tracker->slos, slo->name);
  if (!own)
    return -ENOMEM;
  const fst_outlook *worst = NULL;
  bool violated = false;
  own->alerting = false;
  for (size_t i = 0; i < outlooks.count; i++) {
    const fst_outlook *outlook = &outlooks.items[i];
    if (!worst || outlook->headroom < worst->headroom || isnan(worst->value))
      worst = outlook;
    violated |= outlook->verdict == FST_VIOLATED && !maintenance;
    own->alerting |= alarms[i].condition != FST_OKAY;
  }
  /* Under Scope "host", each host has a budget: this adds up their spending. */
  double left = NAN;
  for (size_t i = 0; i < outlooks.count; i++)
    if (!isnan(outlooks.items[i].budget_left))
      left = (isnan(left) ? 0 : left) + outlooks.items[i].budget_left - 100;
  if (!violated && !own->alerting)
    own->missed = 0, own->spent = 0;
  own->missed += violated ? tracker->frame->step : 0;
  if (violated || own->alerting)
    own->spent += fmax(own->budget_left - left, 0);
  own->budget_left = left;
  memmove(own->values, own->values + 1,
          sizeof own->values - sizeof *own->values);
  own->values[FST_BASELINE_VALUES - 1] = worst ? worst->value : NAN;
  own->violated = violated;
  own->config = slo;
  own->seen = tracker->now;
  return 0;
}

void fst_tracker_take_state(fst_tracker *tracker, int state, const char *name) {
  if (tracker->state.time && tracker->state.state == state)
    return;
  tracker->state =
      (fst_incident_event){tracker->now, FST_EVENT_STATE, FST_OKAY, state, ""};
  if (state)
    fst_text_append(tracker->state.text, FST_MESSAGE_SIZE, "state %d, %s",
                    state, name);
  else
    fst_text_append(tracker->state.text, FST_MESSAGE_SIZE, "no known state");
  for (size_t i = 0; i < tracker->count; i++)
    if (!tracker->held[i]->incident.to)
      add_event(tracker->held[i], &tracker->state);
}

static void count_spending(fst_tracker *tracker, source *from, const char *name,
                           fst_incident *incident) {
  size_t i = 0;
  while (i < incident->slo_count && strcmp(incident->slos[i].name, name) != 0)
    i++;
  if (from->alerting)
    incident->trouble_to = tracker->now;
  if (i == FST_INCIDENT_SLOS)
    return;
  fst_incident_slo *slo = &incident->slos[i];
  if (i == incident->slo_count) {
    incident->slo_count++;
    copy_name(slo->name, sizeof slo->name, name);
    slo->budget_spent = NAN;
  }
  slo->missed += from->missed;
  if (!isnan(from->budget_left))
    slo->budget_spent = fmax(slo->budget_spent, 0) + from->spent;
  from->missed = 0, from->spent = 0;
}

/* An SLO's part ends with its last alarm: the hosts of a crowd have no notices
 * of their own. */
static void follow_slos(fst_tracker *tracker) {
  for (size_t i = 0; i < fst_host_table_end(&tracker->slos); i++) {
    source *from = fst_host_table_item(&tracker->slos, i);
    if (!from)
      continue;
    const char *name = fst_host_table_name(&tracker->slos, i);
    held *own = find(tracker, from->incident);
    if (from->seen != tracker->now) {
      fst_host_table_remove(&tracker->slos, name);
      continue;
    }
    if (own)
      count_spending(tracker, from, name, &own->incident);
    if (!from->alerting)
      from->incident = 0;
  }
}

static bool is_suspect(const fst_incident *incident, const char *host) {
  for (size_t i = 0; i < incident->diagnosis.cause_count; i++)
    if (!strcmp(incident->diagnosis.causes[i].host, host))
      return true;
  return !strcmp(incident->host, host);
}

/* Those that were sent during the incident have come as notices. Of a group,
 * only the first. */
static void note_findings(const fst_tracker *tracker, held *own,
                          fst_finding_list findings) {
  for (size_t i = 0; i < findings.count; i++) {
    const fst_finding *finding = findings.items[i];
    bool is_new = finding->from > own->incident.updated;
    if (finding->to || (!is_new && !own->fresh) ||
        (finding->told != FST_UNTOLD && finding->from >= own->incident.from))
      continue;
    /* They must leave room for the alerts. */
    if (!is_suspect(&own->incident, finding->host) &&
        (finding->group != finding->id ||
         tracker->now - finding->from > FRESH_FINDING ||
         own->incident.event_count >= FST_INCIDENT_EVENTS / 2))
      continue;
    fst_incident_event event = {finding->from, FST_EVENT_FINDING, FST_WARNING,
                                -1, ""};
    fst_text_append(event.text, sizeof event.text, "%s %s", finding->host,
                    finding->text);
    add_event(own, &event);
  }
}

static void follow_series(fst_tracker *tracker, held *own) {
  const fst_frame *frame = tracker->frame;
  fst_incident *incident = &own->incident;
  const source *lead = incident->trouble_from
                           ? fst_host_table_find(&tracker->slos, incident->slo)
                           : NULL;
  if (lead && incident->diagnosed && tracker->now >= incident->diagnosed) {
    fst_causes causes = tracker->causes;
    causes.slo = lead->config;
    fst_diagnosis diagnosis;
    if (!incident->to && lead->violated && causes.baseline &&
        fst_causes_diagnose(&causes, frame,
                            *incident->host ? incident->host : NULL,
                            &diagnosis) == 0)
      set_causes(tracker, incident, &diagnosis);
    incident->diagnosed = 0;
    own->changed = true;
  }
  if (lead)
    fst_incident_series_add(&incident->symptom, frame->start, frame->step,
                            lead->values[FST_BASELINE_VALUES - 1]);
  fst_incident_follow_causes(incident, frame);
}

const fst_incident *fst_tracker_end_step(fst_tracker *tracker,
                                         fst_finding_list findings) {
  const fst_incident *ended_false = NULL;
  follow_slos(tracker);
  for (size_t i = 0; i < tracker->count; i++) {
    held *own = tracker->held[i];
    fst_incident *incident = &own->incident;
    if (own->finished)
      continue;
    if (!incident->to)
      note_findings(tracker, own, findings);
    end_if_recovered(tracker, own, tracker->now);
    if (incident->is_false && incident->to == tracker->now)
      ended_false = incident;
    fst_time last = incident->to + STEPS_AFTER * tracker->frame->step;
    if (!incident->to || tracker->now <= last)
      follow_series(tracker, own);
    incident->updated = tracker->now;
    own->fresh = false;
    own->finished = incident->to && tracker->now >= last;
    own->changed |= own->finished || tracker->now - own->saved >= SAVE_EVERY;
  }
  tracker->frame = NULL;
  return ended_false;
}

void fst_tracker_save(fst_tracker *tracker,
                      bool (*save)(void *context, const fst_incident *incident),
                      void *context) {
  for (size_t i = 0; i < tracker->count;) {
    held *own = tracker->held[i];
    if (own->changed && !save(context, &own->incident))
      return;
    own->saved = own->changed ? own->incident.updated : own->saved;
    own->changed = false;
    if (own->finished)
      drop(tracker, i);
    else
      i++;
  }
}

void fst_tracker_note(fst_tracker *tracker, int64_t id, fst_note_kind kind,
                      const char *text) {
  held *own = find(tracker, id);
  if (own && kind == FST_NOTE_FALSE)
    own->incident.is_false = text;
  fst_known_incident *known = fst_known_find(&tracker->known, id);
  if (!known)
    return;
  char *note = kind == FST_NOTE_LABEL ? known->label : known->false_reason;
  copy_name(note, FST_LABEL_SIZE, text);
  fst_text_clean(note);
}

static bool overlaps_known(const fst_known *known, size_t count,
                           const fst_incident *incident) {
  for (size_t i = 0; i < count; i++)
    if (known->items[i].from <= incident->to &&
        (!known->items[i].to || known->items[i].to >= incident->from))
      return true;
  return false;
}

void fst_tracker_adopt(fst_tracker *tracker, fst_tracker *past) {
  size_t known = tracker->known.count;
  for (size_t i = 0; i < past->count; i++) {
    fst_incident *incident = &past->held[i]->incident;
    incident->to = incident->to ? incident->to : incident->updated;
    held *own =
        overlaps_known(&tracker->known, known, incident) ? NULL : hold(tracker);
    if (!own)
      continue;
    own->finished = true;
    own->incident = *incident;
    own->incident.id = ++*tracker->last_id;
    own->incident.from_history = true;
    fst_known_compare(&tracker->known, &own->incident);
  }
}

static void code_source(void *item, fst_codec *codec, void *context) {
  (void)context;
  FST_CODEC(codec, ((source *)item)->incident);
}

void fst_tracker_codec(fst_tracker *tracker, fst_codec *codec) {
  FST_CODEC(codec, *tracker->last_id);
  fst_codec_require(codec, *tracker->last_id >= 0 &&
                               *tracker->last_id <= FST_LAST_INCIDENT);
  size_t count = 0;
  for (size_t i = 0; i < tracker->count; i++)
    count += !tracker->held[i]->finished;
  fst_codec_size(codec, &count, MOST_HELD);
  for (size_t i = 0;
       i < (codec->loading ? count : tracker->count) && !codec->status; i++) {
    held *own = codec->loading ? hold(tracker) : tracker->held[i];
    if (fst_codec_allocated(codec, own) && !own->finished)
      fst_incident_codec(&own->incident, codec);
  }
  fst_host_table_codec(&tracker->slos, codec, code_source);
  fst_host_table_codec(&tracker->alerts, codec, code_source);
}
