#include "core/findings/routine.h"

#include "core/base/array.h"
#include "core/findings/short_float.h"

#define PART (FST_DAY / FST_ROUTINE_PARTS)

/* A jump counts if it is this much more than a multiple of the usual hour's
 * highest. So noise and hourly jobs do not fill the day. */
#define LEAST_JUMP 0.5F
#define OVER_USUAL 1.5F

static uint8_t bit_of(fst_time time) { return 1U << (time / FST_DAY & 7); }

static size_t part_of(fst_time time) { return time / PART % FST_ROUTINE_PARTS; }

void fst_routine_add(fst_routine *routine, fst_time before, fst_time time,
                     float jump) {
  if (before / FST_HOUR != time / FST_HOUR) {
    routine->usual_peak =
        fst_flush_tiny(routine->usual_peak +
                       (fminf(routine->hour_peak, 2 * routine->usual_peak + 1) -
                        routine->usual_peak) /
                           12);
    routine->hour_peak = 0;
  }
  routine->hour_peak = fmaxf(routine->hour_peak, jump);
  if (before / PART != time / PART)
    routine->jumped[part_of(time)] &= ~bit_of(time);
  if (jump > LEAST_JUMP + OVER_USUAL * routine->usual_peak)
    routine->jumped[part_of(time)] |= bit_of(time);
}

bool fst_routine_has_job(const fst_routine *routine, fst_time time,
                         fst_time age, fst_time leeway) {
  fst_time days = FST_MIN(age, FST_WEEK) / FST_DAY, seen = 0;
  for (fst_time day = 1; day <= days; day++) {
    bool jumped = false;
    for (fst_time shift = -leeway; shift <= leeway; shift += PART) {
      fst_time then = FST_MAX(time - day * FST_DAY + shift, 0);
      jumped |= routine->jumped[part_of(then)] & bit_of(then);
    }
    seen += jumped;
  }
  return seen && 3 * seen >= days;
}

void fst_routine_codec(fst_routine *routine, fst_codec *codec) {
  FST_CODEC_ARRAY(codec, routine->jumped, FST_ROUTINE_PARTS);
  FST_CODEC(codec, routine->hour_peak);
  FST_CODEC(codec, routine->usual_peak);
}
