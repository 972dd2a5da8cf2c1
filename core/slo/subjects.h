/* What an SLO judges: the fleet, or each of its hosts. */
#pragma once

#include "core/slo/example.h"
#include "core/slo/label.h"
#include "core/slo/signals.h"
#include "core/slo/target_features.h"

/* Start it at zero. */
typedef struct {
  fst_label_state label;
  fst_target_features course;
  fst_traces traces;
  fst_example *waiting; /* for their outcomes; oldest first */
} fst_subject;

/* Drops the waiting examples from before `time`. */
void fst_subject_forget_before(fst_subject *subject, fst_time time);
void fst_subject_release(fst_subject *subject);
void fst_subject_codec(fst_subject *subject, const fst_stored_clock *clock,
                       fst_codec *codec);

typedef struct {
  char *name;
  uint32_t hash;
  fst_subject *subject; /* the roll's to free; NULL until someone makes it */
} fst_roll_entry;

/* The hosts of the last frame, in its order. Start it at zero. */
typedef struct {
  fst_roll_entry *entries;
  size_t count;
  uint64_t layout;
} fst_roll;

/* Enters the frame's new hosts, and forgets those that it no longer lists. */
int fst_roll_sync(fst_roll *roll, const fst_frame *frame);
void fst_roll_release(fst_roll *roll);
void fst_roll_codec(fst_roll *roll, const fst_stored_clock *clock,
                    fst_codec *codec);
