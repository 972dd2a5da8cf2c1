#include "core/engine/silences.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

struct fst_kept_silence {
  char host[256], slo[128], reason[256]; /* "" if not given */
  fst_patterns hosts;
  fst_time end;   /* by the wall */
  fst_time until; /* in the fleet's time */
  bool placed;    /* false: no step has closed since it was asked for */
};

static void remove_at(fst_silences *silences, size_t index) {
  fst_kept_silence *item = &silences->items[index];
  fst_patterns_release(&item->hosts);
  memmove(item, item + 1, (--silences->count - index) * sizeof *item);
}

void fst_silences_release(fst_silences *silences) {
  while (silences->count)
    remove_at(silences, silences->count - 1);
  free(silences->items);
  free(silences->muted);
}

static int keep(fst_silences *silences, fst_kept_silence *made,
                fst_error *error) {
  fst_text_clean(made->host);
  fst_text_clean(made->slo);
  fst_text_clean(made->reason);
  for (size_t i = silences->count; i-- > 0;)
    if (!strcmp(silences->items[i].host, made->host) &&
        !strcmp(silences->items[i].slo, made->slo))
      remove_at(silences, i);
  if (silences->count == FST_MOST_SILENCES)
    return fst_fail(error, -ENOSPC,
                    "there are %d silences already; name hosts by a /regex/",
                    FST_MOST_SILENCES);
  if (FST_RESERVE(silences->items, silences->capacity, silences->count + 1) < 0)
    return fst_fail_memory(error);
  int status =
      *made->host ? fst_patterns_add(&made->hosts, made->host, error) : 0;
  if (status == 0)
    silences->items[silences->count++] = *made;
  else
    fst_patterns_release(&made->hosts);
  return status;
}

int fst_silences_add(fst_silences *silences, const fst_silence *silence,
                     fst_error *error) {
  fst_kept_silence made = {.end = silence->end};
  fst_text_append(made.host, sizeof made.host, "%s",
                  silence->host ? silence->host : "");
  fst_text_append(made.slo, sizeof made.slo, "%s",
                  silence->slo ? silence->slo : "");
  fst_text_append(made.reason, sizeof made.reason, "%s",
                  silence->reason ? silence->reason : "");
  return keep(silences, &made, error);
}

bool fst_silences_place(fst_silences *silences, fst_time wall, fst_time now,
                        bool jumped) {
  bool changed = false;
  for (size_t i = silences->count; i-- > 0;) {
    fst_kept_silence *item = &silences->items[i];
    bool moves = !item->placed || jumped;
    if (moves)
      item->until = FST_MIN(now + item->end - wall, FST_TIME_MAX);
    item->placed = true;
    bool over = item->end <= wall && (moves || item->until < now);
    if (over)
      remove_at(silences, i);
    changed |= moves || over;
  }
  return changed;
}

static bool applies(const fst_kept_silence *item, const fst_slo_config *slo,
                    fst_time start) {
  return start < item->until &&
         (!*item->slo || (slo && (!strcmp(item->slo, slo->name) ||
                                  (slo->template &&
                                   !strcmp(item->slo, slo->template->name)))));
}

bool fst_silences_cover(const fst_silences *silences, const fst_slo_config *slo,
                        fst_time start) {
  for (size_t i = 0; i < silences->count; i++)
    if (!*silences->items[i].host && applies(&silences->items[i], slo, start))
      return true;
  return false;
}

bool fst_silences_cover_host(const fst_silences *silences, const char *host,
                             fst_time start) {
  for (size_t i = 0; i < silences->count; i++)
    if (applies(&silences->items[i], NULL, start) &&
        fst_patterns_select(&silences->items[i].hosts, host))
      return true;
  return false;
}

static void mark_hosts(const fst_pattern *pattern, const fst_frame *frame,
                       bool *muted) {
  int named = fst_frame_find_host(frame, pattern->text);
  if (named >= 0)
    muted[named] = true;
  for (size_t i = 0; pattern->regex && i < frame->host_count; i++)
    muted[i] = muted[i] || fst_pattern_matches(pattern, frame->hosts[i].name);
}

const bool *fst_silences_hosts(fst_silences *silences,
                               const fst_slo_config *slo,
                               const fst_frame *frame) {
  bool *muted = NULL;
  for (size_t i = 0; i < silences->count; i++) {
    const fst_kept_silence *item = &silences->items[i];
    if (!*item->host || !applies(item, slo, frame->start))
      continue;
    /* Without memory, an alert too many is the lesser fault. */
    if (FST_RESERVE(silences->muted, silences->muted_capacity,
                    frame->host_count + 1) < 0)
      return NULL;
    if (!muted)
      muted = memset(silences->muted, 0, frame->host_count * sizeof *muted);
    mark_hosts(item->hosts.items, frame, muted);
  }
  return muted;
}

static void describe_text(fst_json *json, const char *key, const char *text) {
  fst_json_string(json, key, *text ? text : NULL);
}

void fst_silences_describe(const fst_silences *silences, fst_time now,
                           fst_json *json) {
  fst_time whole = 0;
  fst_json_array(json, "silences");
  for (size_t i = 0; i < silences->count; i++) {
    const fst_kept_silence *item = &silences->items[i];
    fst_time until = item->placed ? item->until : item->end;
    if (until <= now)
      continue;
    if (!*item->host && !*item->slo && item->placed)
      whole = until;
    fst_json_object(json, NULL);
    describe_text(json, "host", item->host);
    describe_text(json, "slo", item->slo);
    describe_text(json, "reason", item->reason);
    fst_json_time(json, "until", item->end);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_time(json, "silenced_until", whole);
}

static void code_silence(fst_kept_silence *item, fst_codec *codec) {
  bool is_new = !item->placed;
  fst_codec_time(codec, &item->end);
  fst_codec_bool(codec, &is_new);
  fst_codec_time(codec, &item->until);
  item->placed = !is_new;
  if (codec->version < 2)
    return;
  fst_codec_text(codec, item->host, sizeof item->host);
  fst_codec_text(codec, item->slo, sizeof item->slo);
  fst_codec_text(codec, item->reason, sizeof item->reason);
}

void fst_silences_codec(fst_silences *silences, fst_codec *codec) {
  size_t count = codec->version < 2 ? 1 : silences->count;
  if (codec->version >= 2)
    fst_codec_size(codec, &count, FST_MOST_SILENCES);
  for (size_t i = 0; i < count && !codec->status; i++) {
    fst_kept_silence loaded = {0};
    code_silence(codec->loading ? &loaded : &silences->items[i], codec);
    int status = codec->loading && !codec->status && loaded.end
                     ? keep(silences, &loaded, &(fst_error){""})
                     : 0;
    if (status < 0)
      codec->status = status == -ENOMEM ? status : -EBADMSG;
  }
}
