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
  fst_label_state_release(&subject->label);
  free(subject->traces.items);
}

void fst_subject_codec(fst_subject *subject, const fst_stored_clock *clock,
                       fst_codec *codec) {
  fst_label_state_codec(&subject->label, clock, codec);
  fst_target_features_codec(&subject->course, codec);
  fst_traces_codec(&subject->traces, codec);
  for (fst_example **link = &subject->waiting;; link = &(*link)->next) {
    bool more = *link;
    fst_codec_bool(codec, &more);
    if (more)
      fst_example_codec(link, codec);
    if (!more || codec->status)
      return;
  }
}

static void release_entry(fst_roll_entry *entry) {
  if (entry->subject)
    fst_subject_release(entry->subject);
  free(entry->subject);
  free(entry->name);
}

void fst_roll_release(fst_roll *roll) {
  for (size_t i = 0; i < roll->count; i++)
    release_entry(&roll->entries[i]);
  free(roll->entries);
  *roll = (fst_roll){0};
}

static void study_name(fst_roll_entry *entry) {
  entry->hash = fst_hash(entry->name, strlen(entry->name));
}

/* Moves the entries that stay, and frees the rest. Both lists are sorted. */
static void carry_over(fst_roll *roll, const fst_frame *frame,
                       fst_roll_entry *entries) {
  size_t place = 0;
  for (size_t i = 0; i < roll->count; i++) {
    fst_roll_entry *old = &roll->entries[i];
    int order = -1;
    while (place < frame->host_count &&
           (order = strcmp(frame->hosts[place].name, old->name)) < 0)
      place++;
    if (order)
      release_entry(old);
    else
      entries[place++] = *old;
  }
  free(roll->entries);
  *roll = (fst_roll){.entries = entries, .count = frame->host_count};
}

int fst_roll_sync(fst_roll *roll, const fst_frame *frame) {
  if (roll->layout == frame->layout)
    return 0;
  fst_roll_entry *entries = FST_ARRAY(fst_roll_entry, frame->host_count);
  if (!entries)
    return -ENOMEM;
  carry_over(roll, frame, entries);
  /* An entry that cannot be made is left out, until the next try. */
  roll->count = 0;
  for (size_t i = 0; i < frame->host_count; i++) {
    if (!entries[i].name && (entries[i].name = strdup(frame->hosts[i].name)))
      study_name(&entries[i]);
    if (entries[i].name)
      entries[roll->count++] = entries[i];
  }
  if (roll->count < frame->host_count)
    return -ENOMEM;
  roll->layout = frame->layout;
  return 0;
}

void fst_roll_codec(fst_roll *roll, const fst_stored_clock *clock,
                    fst_codec *codec) {
  size_t count = roll->count;
  fst_codec_count(codec, &count);
  if (codec->loading) {
    roll->entries = FST_ARRAY(fst_roll_entry, count);
    if (!fst_codec_allocated(codec, roll->entries))
      return;
    roll->count = count;
  }
  for (size_t i = 0; i < count && !codec->status; i++) {
    fst_roll_entry *entry = &roll->entries[i];
    bool judged = entry->subject;
    fst_codec_string(codec, &entry->name);
    fst_codec_bool(codec, &judged);
    if (codec->loading && !codec->status) {
      study_name(entry);
      entry->subject = judged ? FST_ARRAY(fst_subject, 1) : NULL;
    }
    if (judged && fst_codec_allocated(codec, entry->subject))
      fst_subject_codec(entry->subject, clock, codec);
  }
}
