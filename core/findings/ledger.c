#include "core/findings/ledger.h"

#include "core/base/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPEN = 2000, MOST_CLOSED = 200, KEY_SIZE = 800 };

static const struct {
  const char *name;
  fst_time linger; /* unclaimed for so long, it closes */
  bool sudden;     /* it begins at a moment, and not slowly */
} kinds[] = {[FST_FINDING_FILLING] = {"filling", 6 * FST_HOUR, false},
             [FST_FINDING_SILENT] = {"silent", 15 * FST_MINUTE, true},
             [FST_FINDING_GROWING] = {"growing", FST_DAY, false},
             [FST_FINDING_ODD] = {"odd", 12 * FST_HOUR, false},
             [FST_FINDING_UNUSUAL] = {"unusual", FST_HOUR, true}};

#define TOGETHER (15 * FST_MINUTE)

typedef struct {
  fst_finding finding; /* first, so that a list of entries is one of findings */
  char *subject;
  uint64_t likeness;
  /* Counts only steps that were seen: an outage of ours resolves nothing. */
  fst_time unclaimed;
  bool claimed; /* in this step */
  bool changed;
} entry;

struct fst_ledger {
  entry **entries; /* by rising id */
  size_t count, capacity;
  entry **changes;
  size_t change_count, change_capacity;
  fst_names *keys; /* of the open ones */
  entry **open;    /* by key */
  size_t open_capacity;
  size_t open_counts[FST_FINDING_KINDS];
  uint64_t last_id;
  fst_time now;
};

const char *fst_finding_type_name(fst_finding_type kind) {
  return kinds[kind].name;
}

fst_finding_type fst_finding_type_find(const char *name) {
  fst_finding_type kind = 0;
  while (kind < FST_FINDING_KINDS && strcmp(kinds[kind].name, name) != 0)
    kind++;
  return kind;
}

uint64_t fst_likeness_of(const char *name) {
  return UINT64_C(1) << fst_hash(name, strlen(name)) % 61;
}

fst_claim fst_claim_new(fst_finding_type kind, const char *host,
                        const char *metric, fst_time since) {
  return (fst_claim){.kind = kind,
                     .host = host,
                     .subject = "",
                     .metric = metric,
                     .instance = "",
                     .likeness = fst_likeness_of(metric),
                     .since = since,
                     .eta = -1};
}

fst_ledger *fst_ledger_new(void) {
  fst_ledger *ledger = calloc(1, sizeof *ledger);
  if (ledger && (ledger->keys = fst_names_new()))
    return ledger;
  free(ledger);
  return NULL;
}

static void free_entry(entry *item) {
  if (!item)
    return;
  free(item->finding.host);
  free(item->finding.metric);
  free(item->finding.instance);
  free(item->finding.text);
  free(item->subject);
  free(item);
}

void fst_ledger_free(fst_ledger *ledger) {
  if (!ledger)
    return;
  for (size_t i = 0; i < ledger->count; i++)
    free_entry(ledger->entries[i]);
  free(ledger->entries);
  free(ledger->changes);
  free(ledger->open);
  fst_names_free(ledger->keys);
  free(ledger);
}

typedef struct {
  char text[KEY_SIZE];
} key;

static key key_of(fst_finding_type kind, const char *host,
                  const char *subject) {
  key made;
  snprintf(made.text, sizeof made.text, "%d\t%s\t%s", kind, host, subject);
  return made;
}

static entry *find(const fst_ledger *ledger, fst_finding_type kind,
                   const char *host, const char *subject) {
  int number =
      ledger->open_counts[kind]
          ? fst_names_find(ledger->keys, key_of(kind, host, subject).text)
          : -1;
  return number < 0 ? NULL : ledger->open[number];
}

const fst_finding *fst_ledger_find(const fst_ledger *ledger,
                                   fst_finding_type kind, const char *host,
                                   const char *subject) {
  const entry *item = find(ledger, kind, host, subject);
  return item ? &item->finding : NULL;
}

/* Takes `item` over, unless it fails. */
static int append(fst_ledger *ledger, entry *item) {
  size_t count = ledger->count + 1;
  if (FST_RESERVE(ledger->entries, ledger->capacity, count) < 0 ||
      FST_RESERVE(ledger->changes, ledger->change_capacity, count) < 0 ||
      FST_RESERVE(ledger->open, ledger->open_capacity,
                  fst_names_end(ledger->keys) + 1) < 0)
    return -ENOMEM;
  const fst_finding *finding = &item->finding;
  if (!finding->to) {
    int number = fst_names_add(
        ledger->keys, key_of(finding->kind, finding->host, item->subject).text);
    if (number < 0)
      return number;
    ledger->open[number] = item;
    ledger->open_counts[finding->kind]++;
  }
  ledger->entries[ledger->count++] = item;
  return 0;
}

static uint64_t group_for(const fst_ledger *ledger, const entry *item) {
  fst_finding_type kind = item->finding.kind;
  for (size_t i = 0; i < ledger->count; i++) {
    const entry *other = ledger->entries[i];
    const fst_finding *earlier = &other->finding;
    if (earlier->kind != kind || earlier->to ||
        !(other->likeness & item->likeness))
      continue;
    bool sudden = kinds[kind].sudden;
    if (earlier->id == earlier->group &&
        ledger->now - earlier->from <= (sudden ? TOGETHER : FST_DAY) &&
        (sudden || (strcmp(earlier->metric, item->finding.metric) == 0 &&
                    strcmp(earlier->instance, item->finding.instance) == 0)))
      return earlier->group;
  }
  return item->finding.id;
}

static bool take_words(entry *item, const fst_claim *claim) {
  item->claimed = true;
  item->finding.eta = claim->eta;
  char *text = strdup(claim->text);
  if (text) {
    free(item->finding.text);
    item->finding.text = text;
  }
  return text;
}

int fst_ledger_claim(fst_ledger *ledger, const fst_claim *claim) {
  entry *item = find(ledger, claim->kind, claim->host, claim->subject);
  if (item)
    return take_words(item, claim) ? 0 : -ENOMEM;
  if (ledger->open_counts[claim->kind] >= MOST_OPEN)
    return 0;
  item = malloc(sizeof *item);
  if (!item)
    return -ENOMEM;
  *item = (entry){.finding = {.id = ledger->last_id + 1,
                              .kind = claim->kind,
                              .host = strdup(claim->host),
                              .metric = strdup(claim->metric),
                              .instance = strdup(claim->instance),
                              .since = FST_MAX(claim->since, 0),
                              .from = ledger->now,
                              .origin = claim->origin},
                  .subject = strdup(claim->subject),
                  .likeness = claim->likeness,
                  .changed = true};
  bool made = item->finding.host && item->finding.metric &&
              item->finding.instance && item->subject &&
              take_words(item, claim);
  if (made)
    item->finding.group = group_for(ledger, item);
  if (!made || append(ledger, item) < 0) {
    free_entry(item);
    return -ENOMEM;
  }
  ledger->last_id++;
  return 0;
}

bool fst_ledger_renew(fst_ledger *ledger, fst_finding_type kind,
                      const char *host, const char *subject) {
  entry *item = find(ledger, kind, host, subject);
  if (item)
    item->claimed = true;
  return item;
}

int fst_ledger_inherit(fst_ledger *ledger, const fst_ledger *from) {
  int status = 0;
  for (size_t i = 0; i < from->count && status >= 0; i++) {
    const entry *item = from->entries[i];
    const fst_finding *finding = &item->finding;
    if (finding->to || kinds[finding->kind].sudden)
      continue;
    fst_claim claim = fst_claim_new(finding->kind, finding->host,
                                    finding->metric, finding->since);
    claim.subject = item->subject;
    claim.instance = finding->instance;
    claim.eta = finding->eta;
    claim.origin = finding->origin;
    fst_text_append(claim.text, sizeof claim.text, "%s", finding->text);
    /* An old History tells nothing of the present. */
    if (ledger->now - finding->until <= kinds[finding->kind].linger)
      status = fst_ledger_claim(ledger, &claim);
  }
  return status;
}

void fst_ledger_close(fst_ledger *ledger, const fst_finding *finding) {
  const entry *known = (const entry *)finding;
  find(ledger, finding->kind, finding->host, known->subject)->unclaimed =
      FST_TIME_MAX;
}

/* The oldest go first. */
static void drop_closed(fst_ledger *ledger) {
  size_t closed = ledger->count - fst_names_count(ledger->keys), kept = 0;
  if (closed <= MOST_CLOSED)
    return;
  for (size_t i = 0; i < ledger->count; i++) {
    entry *item = ledger->entries[i];
    if (item->finding.to && closed > MOST_CLOSED) {
      free_entry(item);
      closed--;
    } else {
      ledger->entries[kept++] = item;
    }
  }
  ledger->count = kept;
}

void fst_ledger_begin(fst_ledger *ledger, const fst_frame *frame) {
  ledger->now = frame->start + frame->step;
  ledger->change_count = 0;
  drop_closed(ledger);
}

static void close_entry(fst_ledger *ledger, entry *item) {
  fst_finding *finding = &item->finding;
  fst_names_remove(
      ledger->keys,
      fst_names_find(ledger->keys,
                     key_of(finding->kind, finding->host, item->subject).text));
  ledger->open_counts[finding->kind]--;
  finding->to = FST_MAX(ledger->now, finding->from);
  item->unclaimed = 0;
  item->changed = true;
}

/* A disk does not stop filling because its host has stopped telling. */
static bool lacks_evidence(const fst_ledger *ledger, const entry *item,
                           const fst_frame *frame) {
  if (kinds[item->finding.kind].sudden)
    return false;
  int host = fst_frame_find_host(frame, item->finding.host);
  if (host >= 0)
    return !frame->hosts[host].cell_count;
  return find(ledger, FST_FINDING_SILENT, item->finding.host, "");
}

static fst_time linger_of(fst_finding_type kind, fst_time step) {
  fst_time linger = kinds[kind].linger;
  return FST_MAX(kind == FST_FINDING_SILENT ? FST_MIN(linger, 10 * step)
                                            : linger,
                 2 * step);
}

void fst_ledger_end(fst_ledger *ledger, const fst_frame *frame) {
  for (size_t i = 0; i < ledger->count; i++) {
    entry *item = ledger->entries[i];
    if (item->finding.to)
      continue;
    if (item->claimed) {
      item->unclaimed = 0;
      item->finding.until = ledger->now;
    } else if (!lacks_evidence(ledger, item, frame)) {
      item->unclaimed += frame->step;
    }
    if (item->unclaimed >= linger_of(item->finding.kind, frame->step))
      close_entry(ledger, item);
    if (item->changed)
      ledger->changes[ledger->change_count++] = item;
    item->claimed = item->changed = false;
  }
}

fst_finding_list fst_ledger_all(const fst_ledger *ledger) {
  return (fst_finding_list){(const fst_finding *const *)ledger->entries,
                            ledger->count};
}

fst_finding_list fst_ledger_changes(const fst_ledger *ledger) {
  return (fst_finding_list){(const fst_finding *const *)ledger->changes,
                            ledger->change_count};
}

void fst_ledger_mark_told(fst_ledger *ledger, size_t index, fst_told told) {
  ledger->entries[index]->finding.told = told;
}

size_t fst_ledger_open_count(const fst_ledger *ledger, fst_finding_type kind) {
  return ledger->open_counts[kind];
}

static void code_words(fst_codec *codec, char **text) {
  fst_codec_string(codec, text);
  if (codec->loading && *text)
    fst_text_clean(*text);
}

static void code_entry(entry *item, fst_codec *codec) {
  fst_finding *finding = &item->finding;
  size_t kind = finding->kind, told = finding->told;
  FST_CODEC(codec, finding->id);
  FST_CODEC(codec, finding->group);
  fst_codec_size(codec, &kind, FST_FINDING_KINDS - 1);
  finding->kind = kind;
  code_words(codec, &finding->host);
  code_words(codec, &finding->metric);
  code_words(codec, &finding->instance);
  code_words(codec, &finding->text);
  code_words(codec, &item->subject);
  fst_codec_time(codec, &finding->since);
  fst_codec_time(codec, &finding->from);
  fst_codec_time(codec, &finding->until);
  fst_codec_time(codec, &finding->to);
  fst_codec_size(codec, &told, FST_TOLD_IN_CROWD);
  finding->told = told;
  FST_CODEC(codec, finding->eta);
  FST_CODEC(codec, finding->origin);
  FST_CODEC(codec, item->likeness);
  fst_codec_time(codec, &item->unclaimed);
}

static void load_entry(fst_ledger *ledger, fst_codec *codec) {
  entry *item = calloc(1, sizeof *item);
  if (!fst_codec_allocated(codec, item)) {
    free(item);
    return;
  }
  code_entry(item, codec);
  const fst_finding *finding = &item->finding;
  if (codec->status ||
      !fst_codec_require(codec,
                         finding->to || !find(ledger, finding->kind,
                                              finding->host, item->subject)) ||
      !fst_codec_allocated(codec, append(ledger, item) < 0 ? NULL : item))
    free_entry(item);
}

void fst_ledger_codec(fst_ledger *ledger, fst_codec *codec) {
  size_t count = ledger->count;
  FST_CODEC(codec, ledger->last_id);
  fst_codec_count(codec, &count);
  for (size_t i = 0; i < count && !codec->status; i++)
    if (codec->loading)
      load_entry(ledger, codec);
    else
      code_entry(ledger->entries[i], codec);
}
