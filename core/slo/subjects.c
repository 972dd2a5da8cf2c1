#include "core/slo/subjects.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

void fst_subject_forget_before(fst_subject *subject, fst_time time) {
  while (subject->waiting && subject->waiting->time < time) {
    fst_example *oldest = subject->waiting;
    subject->waiting = oldest->next;
    free(oldest);
  }
}

void fst_subject_release(fst_subject *subject) {
  fst_subject_forget_before(subject, INT64_MAX);
  free(subject->tracks.items);
}

void fst_subject_codec(fst_subject *subject, fst_codec *codec) {
  fst_codec_bool(codec, &subject->has_reported);
  fst_budget_codec(&subject->budget, codec);
  fst_course_codec(&subject->course, codec);
  fst_tracks_codec(&subject->tracks, codec);
  for (fst_example **link = &subject->waiting;; link = &(*link)->next) {
    bool more = *link;
    fst_codec_bool(codec, &more);
    if (more)
      fst_example_codec(link, codec);
    if (!more || codec->status)
      return;
  }
}

static void release_entry(fst_roster_entry *entry) {
  if (entry->subject)
    fst_subject_release(entry->subject);
  free(entry->subject);
  free(entry->name);
}

void fst_roster_release(fst_roster *roster) {
  for (size_t i = 0; i < roster->count; i++)
    release_entry(&roster->entries[i]);
  free(roster->entries);
  *roster = (fst_roster){0};
}

static void study_name(fst_roster_entry *entry, const fst_patterns *named) {
  entry->hash = fst_hash(entry->name, strlen(entry->name));
  entry->named = fst_patterns_match(named, entry->name);
}

/* Moves the entries that stay, and frees the rest. Both lists are sorted. */
static void carry_over(fst_roster *roster, const fst_frame *frame,
                       fst_roster_entry *entries) {
  size_t place = 0;
  for (size_t i = 0; i < roster->count; i++) {
    fst_roster_entry *old = &roster->entries[i];
    int order = -1;
    while (place < frame->host_count &&
           (order = strcmp(frame->hosts[place].name, old->name)) < 0)
      place++;
    if (order)
      release_entry(old);
    else
      entries[place++] = *old;
  }
  free(roster->entries);
  *roster = (fst_roster){.entries = entries, .count = frame->host_count};
}

int fst_roster_sync(fst_roster *roster, const fst_frame *frame,
                    const fst_patterns *named) {
  if (roster->layout == frame->layout)
    return 0;
  fst_roster_entry *entries = FST_ARRAY(fst_roster_entry, frame->host_count);
  if (!entries)
    return -ENOMEM;
  carry_over(roster, frame, entries);
  /* An entry that cannot be made is left out, until the next try. */
  roster->count = 0;
  for (size_t i = 0; i < frame->host_count; i++) {
    if (!entries[i].name && (entries[i].name = strdup(frame->hosts[i].name)))
      study_name(&entries[i], named);
    if (entries[i].name)
      entries[roster->count++] = entries[i];
  }
  if (roster->count < frame->host_count)
    return -ENOMEM;
  roster->layout = frame->layout;
  return 0;
}

void fst_roster_codec(fst_roster *roster, const fst_patterns *named,
                      fst_codec *codec) {
  size_t count = roster->count;
  fst_codec_count(codec, &count);
  if (codec->loading) {
    roster->entries = FST_ARRAY(fst_roster_entry, count);
    if (!fst_codec_allocated(codec, roster->entries))
      return;
    roster->count = count;
  }
  for (size_t i = 0; i < count && !codec->status; i++) {
    fst_roster_entry *entry = &roster->entries[i];
    bool judged = entry->subject;
    fst_codec_string(codec, &entry->name);
    fst_codec_bool(codec, &judged);
    if (codec->loading && !codec->status) {
      study_name(entry, named);
      entry->subject = judged ? FST_ARRAY(fst_subject, 1) : NULL;
    }
    if (judged && fst_codec_allocated(codec, entry->subject))
      fst_subject_codec(entry->subject, codec);
  }
}
