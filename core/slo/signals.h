/* Which of the fleet's signals an SLO follows, and where in a row each one's
 * inputs stand. A signal is known by its metric's name, and keeps its slot
 * while it is followed, so rows only ever grow longer. */
#pragma once

#include "core/codec/codec.h"
#include "core/config/config.h"
#include "core/slo/inputs.h"

enum { FST_MOST_SIGNALS = 768 };

enum {
  FST_INPUT_VALUE,
  FST_INPUT_LEVEL,
  FST_INPUT_CHANGE,
  FST_INPUT_TREND,
  FST_INPUT_SPREAD,
  FST_SIGNAL_INPUTS
};

typedef struct {
  char *metric; /* NULL: the slot is empty */
  bool deviation;
  int64_t since; /* the tick at which the slot was filled or emptied */
  int64_t seen;  /* the last tick at which frames listed the metric */
  int index;     /* in the current frame, or -1 */
} fst_signal;

/* Set the first three, and the rest to zero. */
typedef struct {
  const fst_fleet_config *fleet;
  const fst_slo_config *slo;
  size_t room; /* for slots: FST_MOST_SIGNALS or fewer */
  fst_signal *slots;
  size_t count, capacity;
  int64_t changed; /* the latest `since` */
  size_t waiting;  /* signals for which there is no slot */

  uint64_t layout;
  int16_t
      *slot_of; /* by a frame's metric and then `deviation`; below 0: none */
  size_t slot_of_capacity;
} fst_signals;

void fst_signals_release(fst_signals *signals);

/* Follows the frame's metrics, and lets departed ones go. A slot that was
 * emptied at `read_since` or later stays empty: a model may still read it. */
int fst_signals_sync(fst_signals *signals, const fst_frame *frame, int64_t tick,
                     int64_t read_since);

/* If signals wait for a slot, makes room by dropping some that were followed
 * before `tried_before` and are not `used`, which is by slot. */
void fst_signals_rotate(fst_signals *signals, const bool *used,
                        int64_t tried_before, int64_t tick);

/* Writes FST_SIGNAL_INPUTS inputs for each slot, and returns how many signals
 * had a value. */
size_t fst_signals_read(const fst_signals *signals, const fst_traces *traces,
                        float *inputs);

/* Sets to NaN what a row of `tick` holds of the slots' earlier signals. */
void fst_signals_blank_former(const fst_signals *signals, int64_t tick,
                              float *inputs);

void fst_signals_codec(fst_signals *signals, fst_codec *codec);
