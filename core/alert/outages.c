#include "core/alert/outages.h"

#include "core/base/array.h"
#include "core/frame/host_table.h"

#include <stdlib.h>
#include <string.h>

/* All values must be overdue by this much, and by this many steps. */
#define LEAST_STALL (10 * FST_SECOND)
enum { STALL_STEPS = 2 };

/* A site must be silent for this many steps, so that its restart pages nobody.
 */
enum { SITE_STEPS = 12 };

enum { MOST_LISTED = 200, NAME_SIZE = 128 };

/* The bit of "silent" in the findings' Notify. */
enum { NOTIFY_SILENT = 1 << 4 };

typedef struct {
  bool open, told;
  fst_time opened;
} outage_alert;

typedef struct {
  fst_absence absence; /* its name is not kept */
  char name[NAME_SIZE];
} listed_absence;

struct fst_outages {
  const fst_fleet_config *fleet;
  outage_alert no_data;
  fst_host_table sites; /* of outage_alert: those that are open */
  fst_time now;         /* the end of the last step */
  fst_time overdue;
  fst_time reported;           /* the end of the last step that had a value */
  fst_time last_from, last_to; /* the last long time without a step */
  size_t lost, absent;
  listed_absence *listed;
  size_t listed_count;
  size_t listed_capacity;
};

fst_outages *fst_outages_new(const fst_fleet_config *fleet) {
  fst_outages *outages = malloc(sizeof *outages);
  if (outages)
    *outages =
        (fst_outages){.fleet = fleet, .sites = {.size = sizeof(outage_alert)}};
  return outages;
}

void fst_outages_free(fst_outages *outages) {
  if (!outages)
    return;
  fst_host_table_release(&outages->sites);
  free(outages->listed);
  free(outages);
}

/* Whoever has asked to hear of a violation or of a silent host needs to know
 * when neither can be seen. */
static bool is_wanted(const fst_fleet_config *fleet) {
  for (size_t i = 0; i < fleet->slo_count; i++)
    if (fleet->slos[i].notify != FST_NOTIFY_NONE)
      return true;
  return fleet->findings.notify & NOTIFY_SILENT;
}

/* Opens or closes the alert about a site, or about all values. */
static int tell(const fst_outages *outages, const fst_circumstances *around,
                fst_time time, const char *site, outage_alert *alert,
                const char *words) {
  /* A step from before the outage may close it, and receivers go by the time.
   */
  time = alert->open ? FST_MAX(time, alert->opened + FST_SECOND) : time;
  alert->opened = time;
  fst_notice notice =
      fst_notice_new(site ? FST_NOTICE_LOST_SITE : FST_NOTICE_NO_DATA,
                     outages->fleet->name, time);
  alert->open = !alert->open;
  notice.host = site;
  notice.condition = alert->open ? FST_FAILURE : FST_OKAY;
  notice.send = alert->open ? is_wanted(outages->fleet) : alert->told;
  alert->told = alert->open && notice.send;
  fst_text_append(notice.message, sizeof notice.message, "fleet %s: %s%s%s%s",
                  notice.fleet, site ? "site " : "", site ? site : "",
                  site ? " " : "", words);
  return around->deliver(around->context, &notice);
}

fst_time fst_stall_patience(const fst_fleet_config *fleet) {
  return FST_MAX(LEAST_STALL, STALL_STEPS * fleet->step);
}

static int open_no_data(fst_outages *outages, fst_time time,
                        const fst_circumstances *around) {
  if (outages->no_data.open)
    return 0;
  char words[FST_MESSAGE_SIZE] = "";
  fst_text_append(words, sizeof words,
                  "no values have arrived%s%s, so nothing is being watched",
                  outages->reported ? " since " : "",
                  outages->reported ? fst_time_text(outages->reported).text
                                    : "");
  return tell(outages, around, time, NULL, &outages->no_data, words);
}

int fst_outages_stall(fst_outages *outages, const fst_stall *stall,
                      const fst_circumstances *around) {
  outages->overdue = stall->overdue;
  return stall->maintenance ? 0 : open_no_data(outages, stall->now, around);
}

static bool has_values(const fst_frame *frame) {
  for (size_t i = 0; i < frame->host_count; i++)
    if (!fst_frame_detail(frame, i)->silent)
      return true;
  return false;
}

/* Hosts outside the fleet may keep its steps coming after its own stopped. */
static int follow_values(fst_outages *outages, bool maintenance,
                         const fst_circumstances *around) {
  const fst_frame *frame = around->frame;
  fst_time gap =
      outages->reported ? frame->start - frame->leap - outages->reported : 0;
  bool long_gap = gap > fst_stall_patience(outages->fleet);
  if (!has_values(frame))
    return long_gap && frame->lost && !maintenance
               ? open_no_data(outages, outages->now, around)
               : 0;
  char words[FST_MESSAGE_SIZE] = "values are arriving again";
  if (long_gap) {
    outages->last_from = outages->reported;
    outages->last_to = frame->start;
    fst_text_append(words, sizeof words, ", after %s without any",
                    fst_duration_text(gap).text);
  }
  outages->reported = outages->now;
  return outages->no_data.open ? tell(outages, around, outages->now, NULL,
                                      &outages->no_data, words)
                               : 0;
}

static int list_absences(fst_outages *outages, const fst_frame *frame) {
  size_t most = FST_MIN(frame->absence_count, MOST_LISTED);
  outages->lost = frame->lost;
  outages->absent = frame->absence_count;
  outages->listed_count = 0;
  if (FST_RESERVE(outages->listed, outages->listed_capacity, most) < 0)
    return -ENOMEM;
  for (int lost = 1; lost >= 0; lost--)
    for (size_t i = 0; i < frame->absence_count && outages->listed_count < most;
         i++) {
      if (frame->absences[i].lost != lost)
        continue;
      listed_absence *entry = &outages->listed[outages->listed_count++];
      *entry = (listed_absence){.absence = frame->absences[i]};
      fst_text_append(entry->name, NAME_SIZE, "%s", entry->absence.name);
    }
  return 0;
}

static int open_sites(fst_outages *outages, const fst_circumstances *around) {
  const fst_frame *frame = around->frame;
  int status = 0;
  for (size_t i = 0; i < frame->absence_count && status >= 0; i++) {
    const fst_absence *site = &frame->absences[i];
    if (!site->site || !site->lost ||
        outages->now - site->heard < SITE_STEPS * frame->step ||
        fst_host_table_find(&outages->sites, site->name))
      continue;
    int host = fst_frame_find_host(frame, site->name);
    if (host >= 0 && fst_frame_is_muted(frame, host))
      continue;
    outage_alert *alert = fst_host_table_add(&outages->sites, site->name);
    char words[FST_MESSAGE_SIZE] = "";
    fst_text_append(words, sizeof words,
                    "has been silent since %s, with its %zu host%s",
                    fst_time_text(site->heard).text, site->hosts,
                    site->hosts == 1 ? "" : "s");
    status = alert
                 ? tell(outages, around, outages->now, site->name, alert, words)
                 : -ENOMEM;
  }
  return status;
}

static int close_sites(fst_outages *outages, const fst_circumstances *around) {
  const fst_frame *frame = around->frame;
  int status = 0;
  for (size_t i = 0; i < fst_host_table_end(&outages->sites) && status >= 0;
       i++) {
    outage_alert *alert = fst_host_table_item(&outages->sites, i);
    const char *name = alert ? fst_host_table_name(&outages->sites, i) : NULL;
    if (!alert || fst_frame_has_lost(frame, name))
      continue;
    int host = fst_frame_find_host(frame, name);
    bool back = host >= 0 && !fst_frame_detail(frame, host)->silent;
    status =
        tell(outages, around, outages->now, name, alert,
             back ? "is back" : "is no longer watched, so its alert is closed");
    fst_host_table_remove(&outages->sites, name);
  }
  return status;
}

int fst_outages_step(fst_outages *outages, bool maintenance,
                     const fst_circumstances *around) {
  const fst_frame *frame = around->frame;
  outages->now = frame->start + frame->step;
  outages->overdue = 0;
  int status = list_absences(outages, frame);
  if (status >= 0)
    status = follow_values(outages, maintenance, around);
  if (status >= 0)
    status = close_sites(outages, around);
  return status < 0 || maintenance ? status : open_sites(outages, around);
}

void fst_outages_describe(const fst_outages *outages, fst_json *json) {
  fst_json_number(json, "no_data",
                  outages->overdue ? ceil(fst_seconds(outages->overdue)) : NAN);
  fst_json_object(json, "last_outage");
  fst_json_time(json, "from", outages->last_from);
  fst_json_time(json, "to", outages->last_to);
  fst_json_end_object(json);
  fst_json_number(json, "lost", outages->lost);
  fst_json_number(json, "absent", outages->absent);
  fst_json_array(json, "absences");
  for (size_t i = 0; i < outages->listed_count; i++) {
    const listed_absence *entry = &outages->listed[i];
    fst_json_object(json, NULL);
    fst_json_string(json, "host", entry->name);
    fst_json_time(json, "heard", entry->absence.heard);
    fst_json_number(json, "hosts", entry->absence.hosts);
    fst_json_number(json, "offset", fst_seconds(entry->absence.offset));
    fst_json_bool(json, "site", entry->absence.site);
    fst_json_bool(json, "lost", entry->absence.lost);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

static void code_site(void *item, fst_codec *codec, void *context) {
  outage_alert *alert = item;
  (void)context;
  alert->open = true;
  fst_codec_bool(codec, &alert->told);
  fst_codec_time(codec, &alert->opened);
}

void fst_outages_codec(fst_outages *outages, fst_codec *codec) {
  if (codec->version < 2)
    return;
  fst_codec_bool(codec, &outages->no_data.open);
  fst_codec_bool(codec, &outages->no_data.told);
  fst_codec_time(codec, &outages->no_data.opened);
  fst_codec_time(codec, &outages->reported);
  fst_codec_time(codec, &outages->last_from);
  fst_codec_time(codec, &outages->last_to);
  fst_host_table_codec(&outages->sites, codec, code_site);
}
