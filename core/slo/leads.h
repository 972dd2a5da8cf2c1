/* Finds the few other metrics whose moves foretell the forecast's errors, and
 * sums up what they say. Each signal has two moves: its distance from its slow
 * level, and its last change. Both are in units of its spread. */
#pragma once

#include "core/codec/codec.h"

enum { FST_LEADS = 4 };

/* Start it at zero. */
typedef struct {
  /* For each move, two sums: of its products with the errors and with itself.
   */
  float *sums;
  size_t count, capacity; /* of sums */
  double fresh;           /* what was learned since the leads were chosen */
  uint32_t moves[FST_LEADS];
  float weights[FST_LEADS];
} fst_leads;

void fst_leads_release(fst_leads *leads);

/* `inputs` has FST_SIGNAL_INPUTS for each of `signals`. The answer is in the
 * errors' unit. */
float fst_leads_say(const fst_leads *leads, const float *inputs,
                    size_t signals);

/* Returns 0 or -ENOMEM. */
int fst_leads_learn(fst_leads *leads, const float *inputs, size_t signals,
                    double error, double weight);

void fst_leads_codec(fst_leads *leads, fst_codec *codec);
