/* The times of day at which a host runs a job. A job's size may vary without
 * limit, so it is known only by when the host's work jumps. */
#pragma once

#include "core/codec/codec.h"

enum { FST_ROUTINE_PARTS = 96 };

/* Start it at zero. */
typedef struct {
  /* For each part of the day, a bit for each of the last 8 days. */
  uint8_t jumped[FST_ROUTINE_PARTS];
  float hour_peak, usual_peak; /* of the jumps */
} fst_routine;

/* Notes by how much the host's series jumped up at `time`. `before` is the time
 * of the last call. */
void fst_routine_add(fst_routine *routine, fst_time before, fst_time time,
                     float jump);

/* Whether it jumped within `leeway` of this time on a third of the last week's
 * days, as far as it was watched (`age`). */
bool fst_routine_has_job(const fst_routine *routine, fst_time time,
                         fst_time age, fst_time leeway);

void fst_routine_codec(fst_routine *routine, fst_codec *codec);
