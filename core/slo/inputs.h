/* The recent level, trend and spread of every signal, kept once for all the
 * SLOs of a fleet.
 *
 * A signal is a host's metric, or a metric's mean or deviation over the fleet.
 * Its number is twice the metric's index in the frame, plus 1 for a deviation.
 */
#pragma once

#include "core/frame/host_table.h"

typedef struct {
  uint32_t signal;
  float value;  /* NaN if the step had none */
  float change; /* from `fast`, as it was before */
  float fast, slow, spread;
} fst_trace;

/* Those of one host, or of the fleet. */
typedef struct {
  fst_trace *items; /* by rising signal */
  size_t count;
  fst_time until; /* the end of the last step that was taken in */
} fst_traces;

/* Start it at zero. */
typedef struct {
  char **metrics; /* the frame's, to which the signals' numbers refer */
  size_t metric_count;
  uint64_t layout;
  fst_traces fleet;
  fst_host_table hosts;
} fst_inputs;

void fst_inputs_release(fst_inputs *inputs);

/* The traces of `frame->hosts[host]`, or the fleet's if `host` is -1. The first
 * call for a frame takes its values in, so what no SLO asks for costs nothing.
 * NULL: out of memory. */
const fst_traces *fst_inputs_of(fst_inputs *inputs, const fst_frame *frame,
                                int host);

/* Readies the cache for that call, and for the next host's. */
void fst_inputs_prefetch(const fst_inputs *inputs, const fst_frame *frame,
                         size_t host);

/* Adds a trace that 0.1.0 stored with an SLO. `host` is NULL for the fleet. */
int fst_inputs_adopt(fst_inputs *inputs, const char *host, const char *metric,
                     bool deviation, fst_trace trace);

void fst_inputs_codec(fst_inputs *inputs, fst_codec *codec);
