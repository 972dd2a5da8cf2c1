#include "core/slo/leads.h"

#include "core/base/array.h"
#include "core/slo/signals.h"

#include <math.h>
#include <stdlib.h>

/* In independent outcomes: how far back the sums reach, how much a move must
 * be seen to count half, and how often the leads are chosen. */
enum { MEMORY = 300, SHRINKAGE = 20, BETWEEN_CHOICES = 4 };

/* Larger moves and errors count as this. */
#define MOST 3.0F

void fst_leads_release(fst_leads *leads) { free(leads->sums); }

static float clip(float value) {
  return isnan(value) ? 0 : FST_MAX(-MOST, FST_MIN(value, MOST));
}

static float move_of(const float *inputs, size_t move) {
  const float *signal = inputs + move / 2 * FST_SIGNAL_INPUTS;
  float size = move % 2 ? signal[FST_INPUT_CHANGE]
                        : signal[FST_INPUT_VALUE] - signal[FST_INPUT_LEVEL] +
                              signal[FST_INPUT_TREND];
  return clip(size / (signal[FST_INPUT_SPREAD] + 1e-30F));
}

float fst_leads_say(const fst_leads *leads, const float *inputs,
                    size_t signals) {
  float sum = 0;
  for (size_t i = 0; i < FST_LEADS; i++)
    if (leads->moves[i] / 2 < signals)
      sum += leads->weights[i] * move_of(inputs, leads->moves[i]);
  return sum;
}

static void choose(fst_leads *leads) {
  float keep = exp(-leads->fresh / MEMORY);
  float gains[FST_LEADS] = {0};
  for (size_t move = 0; move < leads->count / 2; move++) {
    float *sums = leads->sums + 2 * move;
    sums[0] *= sums[1] > 1e-9F ? keep : 0;
    sums[1] *= sums[1] > 1e-9F ? keep : 0;
    float weight = sums[0] / (sums[1] + SHRINKAGE);
    size_t least = 0;
    for (size_t i = 1; i < FST_LEADS; i++)
      least = gains[i] < gains[least] ? i : least;
    if (weight * sums[0] > gains[least]) {
      gains[least] = weight * sums[0];
      leads->moves[least] = move;
      leads->weights[least] = weight;
    }
  }
  for (size_t i = 0; i < FST_LEADS; i++)
    leads->weights[i] = gains[i] > 0 ? leads->weights[i] : 0;
  leads->fresh = 0;
}

int fst_leads_learn(fst_leads *leads, const float *inputs, size_t signals,
                    double error, double weight) {
  if (FST_RESERVE(leads->sums, leads->capacity, 4 * signals))
    return -ENOMEM;
  leads->count = FST_MAX(leads->count, 4 * signals);
  float clipped = clip(error);
  for (size_t move = 0; move < 2 * signals; move++) {
    float size = move_of(inputs, move);
    leads->sums[2 * move] += (float)weight * size * clipped;
    leads->sums[2 * move + 1] += (float)weight * size * size;
  }
  leads->fresh += weight;
  if (leads->fresh > BETWEEN_CHOICES)
    choose(leads);
  return 0;
}

void fst_leads_codec(fst_leads *leads, fst_codec *codec) {
  fst_codec_size(codec, &leads->count, (size_t)4 * FST_MOST_SIGNALS);
  FST_CODEC_NEW_ARRAY(codec, leads->sums, leads->count);
  if (codec->loading)
    leads->capacity = leads->count;
  FST_CODEC(codec, leads->fresh);
  FST_CODEC_ARRAY(codec, leads->moves, FST_LEADS);
  FST_CODEC_ARRAY(codec, leads->weights, FST_LEADS);
}
