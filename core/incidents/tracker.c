#include "core/incidents/tracker.h"

#include "core/base/array.h"
#include "core/incidents/series.h"
#include "core/incidents/watch.h"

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
 * others for a day; or for an hour, if it is only about missing data or unsent
 * findings; and not for long after its SLOs have recovered. */
#define JOINS_FOR FST_DAY
#define BRIEFLY FST_HOUR
#define AFTER_RECOVERY (15 * FST_MINUTE)

/* A finding on no suspect host belongs to an incident that begins so soon. */
#define FRESH_FINDING FST_HOUR

#define SAVE_EVERY FST_MINUTE

typedef struct {
  fst_incident incident;
  bool changed;
  bool fresh;        /* it began in this step */
  bool finding_open; /* an unsent one holds it open */
  bool finished;     /* it only waits to be saved */
  fst_time saved;    /* its `updated` then */
} held;

struct fst_tracker {
  const fst_fleet_config *fleet;
  held **held; /* oldest first */
  size_t count, capacity;
  fst_host_table slos;   /* of fst_watch */
  fst_host_table alerts; /* the others that are open: their incidents' ids */
  fst_known known;
  int64_t own_last_id, *last_id;
  fst_incident_event state; /* the last change; its time is 0 if none */
  char similar[FST_LABEL_SIZE + 48];

  const fst_frame *frame; /* NULL between steps */
  fst_causes causes;
  fst_time now;
};

fst_tracker *fst_tracker_new(const fst_fleet_config *fleet) {
  fst_tracker *tracker = malloc(sizeof *tracker);
  if (tracker)
    *tracker = (fst_tracker){.fleet = fleet,
                             .slos = fst_watches_new(),
                             .alerts = {.size = sizeof(int64_t)},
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
    return time - incident->from <
           (*incident->host && !incident->last_finding ? JOINS_FOR : BRIEFLY);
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
                      const fst_notice *notice, const fst_watch *from) {
  bool is_slo = notice->kind == FST_NOTICE_SLO;
  bool has_slo = incident->trouble_from;
  if (is_slo == has_slo ? notice->condition <= incident->worst : has_slo) {
    if (notice->diagnosis && !incident->diagnosis.cause_count)
      set_causes(tracker, incident, notice->diagnosis);
    return;
  }
  if (from && (!has_slo || strcmp(incident->slo, notice->slo) != 0))
    fst_incident_series_start(&incident->symptom, from->values, tracker->frame);
  incident->worst = notice->condition;
  incident->limit = notice->limit;
  copy_name(incident->slo, sizeof incident->slo, notice->slo);
  copy_name(incident->host, sizeof incident->host, notice->host);
  copy_name(incident->title, sizeof incident->title, notice->message);
  if (!from)
    return;
  incident->title[strcspn(incident->title, ";")] = '\0';
  incident->diagnosed = notice->time + STEPS_TO_SETTLE * tracker->fleet->step;
  if (!has_slo)
    incident->trouble_to = incident->trouble_from =
        FST_MAX(notice->time - FST_MAX(from->missed, tracker->fleet->step), 1);
  if (notice->diagnosis)
    set_causes(tracker, incident, notice->diagnosis);
}

/* The items of both tables begin with the id. */
static bool holds_open(const fst_host_table *table, int64_t id) {
  for (size_t i = 0; i < fst_host_table_end(table); i++) {
    const int64_t *own = fst_host_table_item(table, i);
    if (own && *own == id)
      return true;
  }
  return false;
}

static void end_if_recovered(fst_tracker *tracker, held *own, fst_time time) {
  fst_incident *incident = &own->incident;
  if (incident->to || own->finding_open ||
      holds_open(&tracker->slos, incident->id) ||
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

/* A host that alerts for days must not gather all the later alerts of its SLO.
 */
static held *place_slo_alert(fst_tracker *tracker, const fst_notice *notice,
                             fst_watch **watch) {
  fst_time step = tracker->fleet->step;
  *watch = fst_watch_find(&tracker->slos, notice->slo, notice->host);
  held *own = *watch ? find(tracker, (*watch)->incident) : NULL;
  if (notice->condition == FST_OKAY)
    return own;
  if (!*watch)
    *watch = fst_host_table_add(&tracker->slos, notice->slo);
  else if (own && notice->host &&
           strcmp(notice->host, own->incident.host) != 0 &&
           !takes_more(&own->incident, notice->time, step))
    *watch = fst_watch_set_apart(&tracker->slos, *watch, notice, step);
  if (!*watch || !((own = find(tracker, (*watch)->incident)) ||
                   (own = join(tracker, notice->time))))
    return NULL;
  (*watch)->incident = own->incident.id;
  fst_incident_slo *slo =
      fst_incident_add_slo(&own->incident, notice->slo, notice->host);
  if (slo && (!notice->host || strcmp(slo->host, notice->host) != 0))
    *slo->host = '\0';
  return own;
}

static held *place_other_alert(fst_tracker *tracker, const fst_notice *notice) {
  char key[1024] = "";
  key_of(notice, key, sizeof key);
  bool bad = notice->condition != FST_OKAY;
  int64_t *id = fst_host_table_find(&tracker->alerts, key);
  held *own = id ? find(tracker, *id) : NULL;
  if (!own && bad && notice->send && notice->kind != FST_NOTICE_MODEL_CHANGE &&
      fst_host_table_end(&tracker->alerts) < MOST_ALERTS &&
      (id = fst_host_table_add(&tracker->alerts, key)) &&
      (own = join(tracker, notice->time)))
    *id = own->incident.id;
  if (!own || !bad)
    fst_host_table_remove(&tracker->alerts, key);
  return own;
}

void fst_tracker_take_notice(fst_tracker *tracker, fst_notice *notice) {
  bool is_slo = notice->kind == FST_NOTICE_SLO;
  fst_watch *from = NULL;
  held *own = is_slo ? place_slo_alert(tracker, notice, &from)
                     : place_other_alert(tracker, notice);
  if (!own)
    return;
  fst_incident_event event = {
      notice->time,
      notice->kind == FST_NOTICE_FINDING ? FST_EVENT_FINDING : FST_EVENT_ALERT,
      notice->condition, -1, ""};
  copy_name(event.text, sizeof event.text, notice->message);
  add_event(own, &event);
  *tracker->similar = '\0';
  if (notice->condition != FST_OKAY) {
    take_lead(tracker, &own->incident, notice, from);
    fst_known_word(&tracker->known, &own->incident, tracker->similar,
                   sizeof tracker->similar);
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
  return fst_watches_step(&tracker->slos, slo, outlooks, alarms, tracker->frame,
                          maintenance);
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

static void count_spending(fst_tracker *tracker, fst_watch *from,
                           fst_incident *incident) {
  if (from->alerting)
    incident->trouble_to = tracker->now;
  fst_incident_slo *slo =
      fst_incident_add_slo(incident, from->config->name, NULL);
  if (!slo)
    return;
  slo->missed += from->missed;
  if (!isnan(from->budget_left))
    slo->budget_spent = fmax(slo->budget_spent, 0) + from->spent;
  from->missed = 0, from->spent = 0;
}

/* An SLO's part ends with its last alarm: the hosts of a crowd have no notices
 * of their own. */
static void follow_slos(fst_tracker *tracker) {
  for (size_t i = 0; i < fst_host_table_end(&tracker->slos); i++) {
    fst_watch *from = fst_host_table_item(&tracker->slos, i);
    if (!from)
      continue;
    const char *name = fst_host_table_name(&tracker->slos, i);
    held *own = find(tracker, from->incident);
    /* A host that alerts without a notice is in a crowd, and so the SLO's. */
    bool done = from->idle > STEPS_AFTER + 1 || (from->alerting && !own);
    if (from->seen != tracker->now ||
        (done && fst_watch_is_apart(&tracker->slos, i))) {
      fst_host_table_remove(&tracker->slos, name);
      continue;
    }
    if (own)
      count_spending(tracker, from, &own->incident);
    if (!from->alerting)
      from->incident = 0;
    from->stale =
        from->incident && own &&
        !takes_more(&own->incident, tracker->now, tracker->fleet->step);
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
    if (own->incident.last_finding &&
        finding->from > own->incident.last_finding)
      continue; /* it began another incident */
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

/* Without an SLO, findings are all that there is to remember, sent or not. */
static void take_unsent_findings(fst_tracker *tracker,
                                 fst_finding_list findings) {
  for (size_t i = 0; i < findings.count; i++) {
    const fst_finding *finding = findings.items[i];
    if (finding->to || finding->told != FST_UNTOLD ||
        finding->from <= tracker->frame->start)
      continue;
    held *own = join(tracker, finding->from);
    if (!own)
      return;
    fst_notice notice = fst_notice_new(FST_NOTICE_FINDING, "", finding->from);
    notice.condition =
        finding->kind == FST_FINDING_SILENT ? FST_FAILURE : FST_WARNING;
    notice.host = finding->host;
    fst_text_append(notice.message, sizeof notice.message, "%s: %s",
                    finding->host, finding->text);
    take_lead(tracker, &own->incident, &notice, NULL);
    own->incident.last_finding = finding->from;
  }
}

/* A host can be odd for months, so this is for a day at most. */
static bool has_unsent_finding(const fst_incident *incident, fst_time now,
                               fst_finding_list findings) {
  if (!incident->last_finding || now - incident->from >= JOINS_FOR)
    return false;
  for (size_t i = 0; i < findings.count; i++) {
    const fst_finding *finding = findings.items[i];
    if (!finding->to && finding->from >= incident->from &&
        finding->from <= incident->last_finding)
      return true;
  }
  return false;
}

static void follow_series(fst_tracker *tracker, held *own) {
  const fst_frame *frame = tracker->frame;
  fst_incident *incident = &own->incident;
  const fst_watch *lead =
      incident->trouble_from
          ? fst_watch_find(&tracker->slos, incident->slo, incident->host)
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
  if (!tracker->fleet->slo_count)
    take_unsent_findings(tracker, findings);
  for (size_t i = 0; i < tracker->count; i++) {
    held *own = tracker->held[i];
    fst_incident *incident = &own->incident;
    if (own->finished)
      continue;
    if (!incident->to)
      note_findings(tracker, own, findings);
    own->finding_open = has_unsent_finding(incident, tracker->now, findings);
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

static void code_id(void *item, fst_codec *codec, void *context) {
  (void)context;
  FST_CODEC(codec, *(int64_t *)item);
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
  fst_host_table_codec(&tracker->slos, codec, code_id);
  fst_host_table_codec(&tracker->alerts, codec, code_id);
}
