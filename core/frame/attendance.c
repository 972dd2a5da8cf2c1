#include "core/frame/attendance.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* The families of names without a number, and of hashes and addresses. */
#define WORDS ""
#define HASHES "#"

enum {
  FOUNDING_STEPS = 10, /* in which a family's first hosts are heard */
  MUCH_TURNOVER = 3,
  HABITUAL_RETURNS = 2 /* after Forget: the host is switched on and off */
};

#define YOUNG FST_DAY
#define HANDOVER                                                               \
  FST_HOUR /* a successor, or a retirement, may come so early                  \
            */

typedef struct {
  fst_time founded;
  fst_time last_joined; /* after the founding; or 0 */
  fst_time last_turnover;
  size_t turnover;  /* hosts that left without loss, with no week between */
  size_t lowest[2]; /* of the reporting and the lost, yesterday and today */
  bool words;       /* its names say nothing of what the hosts do */

  /* Counted anew at each change. */
  size_t known, reporting, lost;
  size_t newcomers; /* in this step */
} family;

typedef enum { REPORTING, STOPPED, LEFT, LOST } presence;

struct fst_attendee {
  const char *name;
  family *family; /* NULL for a site */
  fst_time joined, heard;
  fst_time offset;  /* see fst_absence */
  fst_time retired; /* when it was asked for, or 0 */
  size_t hosts;
  size_t returns;
  presence presence; /* STOPPED only until it is judged */
  bool site;
  bool listed; /* in the last frame */
};

static void name_attendee(void *item, const char *name,
                          void *context __attribute__((unused))) {
  ((fst_attendee *)item)->name = name;
}

static void name_family(void *item, const char *name,
                        void *context __attribute__((unused))) {
  ((family *)item)->words = strcmp(name, WORDS) == 0;
}

void fst_attendance_init(fst_attendance *attendance,
                         const fst_fleet_config *config) {
  *attendance = (fst_attendance){
      .config = config,
      .hosts = {.size = sizeof(fst_attendee), .init = name_attendee},
      .families = {.size = sizeof(family), .init = name_family}};
}

void fst_attendance_release(fst_attendance *attendance) {
  fst_host_table_release(&attendance->hosts);
  fst_host_table_release(&attendance->families);
  free(attendance->in_frame);
  free(attendance->absences);
}

static fst_word family_name(const char *host) {
  size_t word = strcspn(host, "-_.: ");
  size_t letters = FST_MIN(strcspn(host, DIGITS), word);
  bool hash = !letters || letters + strspn(host + letters, DIGITS) < word ||
              (word >= 8 && strspn(host, DIGITS "abcdef") == word);
  fst_word name = {WORDS};
  if (hash)
    name = (fst_word){HASHES};
  else if (strpbrk(host, DIGITS))
    fst_text_append(name.text, sizeof name.text, "%.*s", (int)letters, host);
  return name;
}

static bool find_family(fst_attendance *attendance, fst_attendee *host) {
  if (host->site)
    return true;
  fst_word name = family_name(host->name);
  host->family = fst_host_table_find(&attendance->families, name.text);
  if (!host->family &&
      (host->family = fst_host_table_add(&attendance->families, name.text)))
    host->family->founded = attendance->now;
  return host->family;
}

static bool is_founder(const fst_attendance *attendance, const family *kin,
                       fst_time joined) {
  return llabs(joined - kin->founded) <=
         FOUNDING_STEPS * attendance->config->step;
}

static fst_attendee *enter(fst_attendance *attendance, const char *name,
                           const fst_host_detail *detail) {
  fst_attendee *host = fst_host_table_find(&attendance->hosts, name);
  if (host)
    return host;
  host = fst_host_table_add(&attendance->hosts, name);
  if (!host)
    return NULL;
  host->site = detail->site;
  host->joined = host->heard = attendance->now;
  if (!find_family(attendance, host)) {
    fst_host_table_remove(&attendance->hosts, name);
    return NULL;
  }
  if (detail->site || detail->offset)
    return host;
  host->family->newcomers++;
  if (!is_founder(attendance, host->family, host->joined))
    host->family->last_joined = host->joined;
  return host;
}

static fst_attendee *attendee(const fst_attendance *attendance, size_t number) {
  return fst_host_table_item(&attendance->hosts, number);
}

static size_t attendee_end(const fst_attendance *attendance) {
  return fst_host_table_end(&attendance->hosts);
}

static int follow_layout(fst_attendance *attendance, const fst_frame *frame) {
  attendance->layout = 0;
  if (FST_RESERVE(attendance->in_frame, attendance->in_frame_capacity,
                  frame->host_count) < 0)
    return -ENOMEM;
  for (size_t i = 0; i < attendee_end(attendance); i++)
    if (attendee(attendance, i))
      attendee(attendance, i)->listed = false;
  for (size_t i = 0; i < frame->host_count; i++) {
    attendance->in_frame[i] = NULL;
    if (!frame->hosts[i].member)
      continue;
    attendance->in_frame[i] =
        enter(attendance, frame->hosts[i].name, &frame->details[i]);
    if (!attendance->in_frame[i])
      return -ENOMEM;
    attendance->in_frame[i]->listed = true;
  }
  /* After a long gap, a host may be forgotten before it was ever silent. */
  for (size_t i = 0; i < attendee_end(attendance); i++) {
    fst_attendee *host = attendee(attendance, i);
    if (!host || host->listed)
      continue;
    host->offset = 0;
    if (host->presence == REPORTING)
      host->presence = STOPPED;
  }
  attendance->layout = frame->layout;
  return 0;
}

static bool has_turnover(const fst_attendance *attendance, const family *kin) {
  return kin->turnover >= MUCH_TURNOVER &&
         attendance->now - kin->last_turnover < FST_WEEK;
}

static void add_turnover(const fst_attendance *attendance, family *kin) {
  if (attendance->now - kin->last_turnover >= FST_WEEK)
    kin->turnover = 0;
  kin->turnover = FST_MIN(kin->turnover + 1, MUCH_TURNOVER);
  kin->last_turnover = attendance->now;
}

/* A loss has been made good. Where that is usual, so is the size it left. */
static void make_good(const fst_attendance *attendance, family *kin) {
  add_turnover(attendance, kin);
  if (has_turnover(attendance, kin))
    kin->lowest[1] = FST_MIN(kin->lowest[1], kin->reporting);
}

static void come_back(const fst_attendance *attendance, fst_attendee *host) {
  bool long_gone = host->presence == LOST &&
                   attendance->now - host->heard > attendance->config->forget;
  host->returns = FST_MIN(host->returns + long_gone, HABITUAL_RETURNS);
  if (long_gone && host->family && host->returns == HABITUAL_RETURNS) {
    make_good(attendance, host->family);
    host->joined = attendance->now;
  }
  host->presence = REPORTING;
}

/* True if a host has stopped or is back. */
static bool note_presence(const fst_attendance *attendance,
                          const fst_frame *frame) {
  bool changed = false;
  for (size_t i = 0; i < frame->host_count; i++) {
    fst_attendee *host = attendance->in_frame[i];
    const fst_host_detail *detail = &frame->details[i];
    if (!host)
      continue;
    if (detail->silent == (host->presence == REPORTING)) {
      changed = true;
      if (detail->silent)
        host->presence = STOPPED;
      else
        come_back(attendance, host);
    }
    changed |= host->offset != detail->offset;
    host->offset = detail->offset;
    host->heard = detail->heard ? detail->heard : host->heard;
    host->hosts = detail->hosts;
  }
  return changed;
}

static family *family_at(const fst_attendance *attendance, size_t number) {
  return fst_host_table_item(&attendance->families, number);
}

static size_t family_end(const fst_attendance *attendance) {
  return fst_host_table_end(&attendance->families);
}

static void count_families(const fst_attendance *attendance) {
  for (size_t i = 0; i < family_end(attendance); i++) {
    family *kin = family_at(attendance, i);
    if (kin)
      kin->known = kin->reporting = kin->lost = 0;
  }
  for (size_t i = 0; i < attendee_end(attendance); i++) {
    const fst_attendee *host = attendee(attendance, i);
    if (!host || !host->family)
      continue;
    host->family->known++;
    host->family->reporting += host->presence == REPORTING;
    host->family->lost += host->presence == LOST;
  }
}

static bool is_retired(const fst_attendee *host) {
  return host->retired && host->presence != REPORTING;
}

static bool is_routine(const fst_attendance *attendance,
                       const fst_attendee *host) {
  const family *kin = host->family;
  if (!kin || host->offset)
    return false;
  size_t lowest = FST_MIN(kin->lowest[0], kin->lowest[1]);
  bool young = host->heard - host->joined < YOUNG;
  if (kin->words && !young)
    return false;
  if (has_turnover(attendance, kin))
    return 3 * kin->reporting >= (young ? 2 : 3) * lowest;
  bool extra = young && !is_founder(attendance, kin, host->joined);
  bool succeeded =
      kin->last_joined && host->heard - kin->last_joined < HANDOVER;
  return (extra || succeeded) && kin->reporting >= lowest;
}

static void judge_stopped(fst_attendance *attendance) {
  for (size_t i = 0; i < attendee_end(attendance); i++) {
    fst_attendee *host = attendee(attendance, i);
    if (!host || host->presence != STOPPED)
      continue;
    host->heard = FST_MIN(host->heard, attendance->now);
    if (host->heard - host->retired > HANDOVER)
      host->retired = 0;
    attendance->any_retired |= is_retired(host);
    if (!is_routine(attendance, host))
      host->presence = LOST;
  }
  /* Apart, so that the order of the hosts decides nothing. */
  for (size_t i = 0; i < attendee_end(attendance); i++) {
    fst_attendee *host = attendee(attendance, i);
    if (host && host->presence == STOPPED) {
      host->presence = LEFT;
      add_turnover(attendance, host->family);
    }
  }
}

static int compare_names(const void *left, const void *right) {
  return strcmp(((const fst_absence *)left)->name,
                ((const fst_absence *)right)->name);
}

static int compare_latest_first(const void *left, const void *right) {
  int order = FST_COMPARE(((const fst_absence *)right)->heard,
                          ((const fst_absence *)left)->heard);
  return order ? order : compare_names(left, right);
}

/* The array has room for every host. */
static void list_absences(fst_attendance *attendance,
                          int (*compare)(const void *, const void *)) {
  size_t count = 0;
  for (size_t i = 0; i < attendee_end(attendance); i++) {
    const fst_attendee *host = attendee(attendance, i);
    if (host && host->presence != REPORTING && !is_retired(host))
      attendance->absences[count++] = (fst_absence){host->name,
                                                    host->heard,
                                                    host->hosts,
                                                    host->site,
                                                    host->presence == LOST,
                                                    host->offset};
  }
  if (count)
    qsort(attendance->absences, count, sizeof(fst_absence), compare);
  attendance->absence_count = count;
}

/* Newcomers take the places of the latest losses. Forgets whom no frame lists,
 * but for as many lost hosts as may be kept. */
static void replace_and_forget(fst_attendance *attendance) {
  list_absences(attendance, compare_latest_first);
  size_t kept = 0;
  for (size_t i = 0; i < attendance->absence_count; i++) {
    fst_attendee *host =
        fst_host_table_find(&attendance->hosts, attendance->absences[i].name);
    family *kin = host->family;
    if (host->presence == LOST && !host->offset && kin && kin->newcomers &&
        (!kin->words || host->heard - host->joined < YOUNG)) {
      host->presence = LEFT;
      kin->newcomers--;
      kin->reporting--;
      make_good(attendance, kin);
    }
    if (!host->listed &&
        (host->presence == LEFT || ++kept > attendance->config->max_hosts))
      fst_host_table_remove(&attendance->hosts, host->name);
  }
}

static void update_families(fst_attendance *attendance, bool new_day) {
  size_t empty = 0;
  for (size_t i = 0; i < family_end(attendance); i++) {
    family *kin = family_at(attendance, i);
    if (!kin)
      continue;
    size_t size = kin->reporting + kin->lost;
    if (is_founder(attendance, kin, attendance->now) &&
        !has_turnover(attendance, kin))
      kin->lowest[0] = kin->lowest[1] = size;
    if (new_day)
      kin->lowest[0] = kin->lowest[1];
    kin->lowest[1] = new_day ? size : FST_MIN(kin->lowest[1], size);
    kin->newcomers = 0;
    /* Jobs that come and go are still known for such between two of them. */
    if (!kin->known && (!has_turnover(attendance, kin) ||
                        ++empty > attendance->config->max_hosts))
      fst_host_table_remove(&attendance->families,
                            fst_host_table_name(&attendance->families, i));
  }
}

static int reserve_absences(fst_attendance *attendance) {
  return FST_RESERVE(attendance->absences, attendance->absence_capacity,
                     attendee_end(attendance));
}

int fst_attendance_step(fst_attendance *attendance, fst_frame *frame) {
  bool new_day = frame->start / FST_DAY != attendance->now / FST_DAY;
  bool changed = attendance->layout != frame->layout;
  attendance->now = frame->start;
  if (changed && (follow_layout(attendance, frame) < 0 ||
                  reserve_absences(attendance) < 0)) {
    attendance->layout = attendance->absence_count = 0;
    return -ENOMEM;
  }
  if (note_presence(attendance, frame) || changed || new_day) {
    count_families(attendance);
    judge_stopped(attendance);
    replace_and_forget(attendance);
    count_families(attendance);
    update_families(attendance, new_day);
    list_absences(attendance, compare_names);
  }
  frame->absences = attendance->absences;
  frame->absence_count = attendance->absence_count;
  frame->lost = 0;
  for (size_t i = 0; i < frame->absence_count; i++) {
    frame->silent += frame->absences[i].hosts;
    frame->lost += frame->absences[i].lost ? frame->absences[i].hosts : 0;
  }
  return 0;
}

int fst_attendance_retire(fst_attendance *attendance, const char *name) {
  fst_attendee *host = fst_host_table_find(&attendance->hosts, name);
  if (!host)
    return -ENOENT;
  host->retired = FST_MAX(attendance->now, 1);
  if (host->presence == REPORTING)
    return 1;
  attendance->any_retired = true;
  list_absences(attendance, compare_names);
  return 0;
}

void fst_attendance_take_retired(fst_attendance *attendance,
                                 void (*take)(void *context, const char *name),
                                 void *context) {
  for (size_t i = 0; attendance->any_retired && i < attendee_end(attendance);
       i++) {
    const fst_attendee *host = attendee(attendance, i);
    if (!host || !is_retired(host))
      continue;
    take(context, host->name);
    fst_host_table_remove(&attendance->hosts, host->name);
    attendance->layout = 0;
  }
  attendance->any_retired = false;
}

static void code_family(void *item, fst_codec *codec,
                        void *context __attribute__((unused))) {
  family *kin = item;
  fst_codec_time(codec, &kin->founded);
  fst_codec_time(codec, &kin->last_joined);
  fst_codec_time(codec, &kin->last_turnover);
  fst_codec_size(codec, &kin->turnover, MUCH_TURNOVER);
  for (size_t i = 0; i < FST_COUNT(kin->lowest); i++)
    fst_codec_size(codec, &kin->lowest[i], UINT32_MAX);
}

static void code_attendee(void *item, fst_codec *codec,
                          void *context __attribute__((unused))) {
  fst_attendee *host = item;
  size_t state = host->presence;
  fst_codec_time(codec, &host->joined);
  fst_codec_time(codec, &host->heard);
  fst_codec_time(codec, &host->retired);
  fst_codec_size(codec, &host->hosts, UINT32_MAX);
  fst_codec_size(codec, &host->returns, HABITUAL_RETURNS);
  fst_codec_size(codec, &state, LOST);
  fst_codec_bool(codec, &host->site);
  host->presence = state;
}

void fst_attendance_codec(fst_attendance *attendance, fst_codec *codec,
                          bool (*wanted)(void *context, const char *name),
                          void *context) {
  fst_codec_time(codec, &attendance->now);
  fst_host_table_codec(&attendance->families, codec, code_family);
  fst_host_table_codec(&attendance->hosts, codec, code_attendee);
  if (!codec->loading || codec->status)
    return;
  for (size_t i = 0; i < attendee_end(attendance) && !codec->status; i++) {
    fst_attendee *host = attendee(attendance, i);
    if (!wanted(context, host->name))
      fst_host_table_remove(&attendance->hosts, host->name);
    else if (!find_family(attendance, host))
      codec->status = -ENOMEM;
    else
      attendance->any_retired |= is_retired(host);
  }
  if (!codec->status)
    codec->status = reserve_absences(attendance);
  if (codec->status)
    return;
  count_families(attendance);
  list_absences(attendance, compare_names);
}
