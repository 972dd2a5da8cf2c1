/* The other metrics as inputs: which of them are followed, and where in a row
 * each one's recent level, trend and spread stand.
 *
 * A signal is a host's metric, or a metric's mean or deviation over the fleet.
 * It keeps its slot while it is followed, so rows only ever grow longer. */
#pragma once

#include "core/codec/codec.h"
#include "core/config/config.h"
#include "core/frame/frame.h"

enum { FST_MOST_SIGNALS = 768, FST_SIGNAL_INPUTS = 5 };

typedef struct {
  char *metric; /* NULL: the slot is empty */
  bool deviation;
  int64_t since; /* the tick at which the slot was filled or emptied */
  int64_t seen;  /* the last tick at which frames listed the metric */
  int index;     /* in the current frame, or -1 */
} fst_signal;

/* Set the two configurations, and the rest to zero. */
typedef struct {
  const fst_fleet_config *fleet;
  const fst_slo_config *slo;
  fst_signal *slots;
  size_t count, capacity;
  int64_t changed; /* the latest `since` */
  size_t waiting;  /* signals for which there is no slot */

  uint64_t layout;
  int16_t
      *slot_of; /* by a frame's metric and then `deviation`; below 0: none */
  size_t slot_of_capacity;
} fst_signals;

typedef struct {
  float fast, slow, spread;
} fst_trace;

/* What one host, or the fleet, remembers of the signals. Start it at zero. */
typedef struct {
  fst_trace *items;
  size_t count;
  int64_t tick; /* of the last reading */
} fst_traces;

void fst_signals_release(fst_signals *signals);

/* Follows the frame's metrics, and lets departed ones go. A slot that was
 * emptied at `read_since` or later stays empty: a model may still read it. */
int fst_signals_sync(fst_signals *signals, const fst_frame *frame, int64_t tick,
                     int64_t read_since);

/* If signals wait for a slot, makes room by dropping some that were followed
 * before `tried_before` and are not `used`, which is by slot. */
void fst_signals_rotate(fst_signals *signals, const bool *used,
                        int64_t tried_before, int64_t tick);

/* Takes in the values of `host`, or the fleet's if it is NULL, and writes
 * FST_SIGNAL_INPUTS inputs for each slot. Returns how many signals had a
 * value, or -ENOMEM. */
int fst_signals_read(const fst_signals *signals, const fst_frame *frame,
                     const fst_host *host, int64_t tick, fst_traces *traces,
                     float *inputs);

void fst_signals_codec(fst_signals *signals, fst_codec *codec);
void fst_traces_codec(fst_traces *traces, fst_codec *codec);
