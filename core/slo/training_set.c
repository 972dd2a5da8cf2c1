/* Poisson sampling with Horvitz-Thompson weights: an example that is kept with
 * the chance q stands for 1/q times as many steps. */
#include "core/slo/training_set.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

/* The history is thinned when it reaches either. */
enum { MOST_EXAMPLES = 4096, MOST_INPUTS = 3000000 };

/* Within this many steps, age hardly counts. */
enum { SHORT_SPAN = 200 };

/* After this much wear, an example counts a quarter. */
#define WEAR 600

void fst_training_set_release(fst_training_set *history) {
  for (size_t i = 0; i < history->count; i++)
    free(history->items[i]);
  free(history->items);
}

static void append(fst_training_set *history, fst_example *example) {
  bool first = !history->count;
  history->best =
      first ? example->outcome : fminf(history->best, example->outcome);
  history->worst =
      first ? example->outcome : fmaxf(history->worst, example->outcome);
  history->inputs += example->width;
  history->items[history->count++] = example;
}

/* Frees the examples whose weight was set to 0. */
static void sweep(fst_training_set *history) {
  size_t count = history->count;
  history->count = history->inputs = 0;
  for (size_t i = 0; i < count; i++) {
    if (history->items[i]->weight > 0)
      append(history, history->items[i]);
    else
      free(history->items[i]);
  }
}

double fst_training_set_freshness(const fst_training_set *history,
                                  const fst_example *example) {
  int64_t newest = history->items[history->count - 1]->tick;
  double span = newest - history->items[0]->tick;
  double age = FST_MAX(newest - example->tick, 0);
  double worn = 1 + fmax(history->wear - example->wear, 0) / WEAR;
  return 1 / (1 + age / fmax(span, SHORT_SPAN)) / (worn * worn);
}

static double error_of(const fst_example *example, float limit) {
  return isnan(example->probability)
             ? 0
             : fabsf((example->outcome > limit) - example->probability);
}

static double appeal_of(const fst_training_set *history,
                        const fst_example *example, float limit) {
  return example->weight * (history->class_appeal[example->outcome > limit] +
                            history->error_appeal * error_of(example, limit));
}

/* Gives each class, and the errors, an equal claim to the room. */
static void share_appeal(fst_training_set *history, float limit,
                         double *appeals) {
  double classes[2] = {1, 1};
  double errors = 1;
  for (size_t i = 0; i < history->count; i++) {
    const fst_example *example = history->items[i];
    appeals[i] = fst_training_set_freshness(history, example);
    classes[example->outcome > limit] += appeals[i] * example->weight;
    errors += appeals[i] * example->weight * error_of(example, limit);
  }
  history->class_appeal[0] = 1 / classes[0];
  history->class_appeal[1] = 1 / classes[1];
  history->error_appeal = 1 / errors;
  for (size_t i = 0; i < history->count; i++)
    appeals[i] *= appeal_of(history, history->items[i], limit);
}

/* The factor at which the chances, each at most 1, add up to `wanted`. */
static double scale_for(const double *appeals, size_t count, double wanted) {
  double scale = 0;
  for (int round = 0; round < 20; round++) {
    double certain = 0;
    double rest = 0;
    for (size_t i = 0; i < count; i++) {
      certain += scale * appeals[i] >= 1;
      rest += scale * appeals[i] >= 1 ? 0 : appeals[i];
    }
    if (certain + scale * rest > 0.99 * wanted || rest <= 0)
      break;
    scale = (wanted - certain) / rest;
  }
  return scale;
}

static int thin(fst_training_set *history, float limit) {
  double *appeals = FST_ARRAY(double, history->count);
  if (!appeals)
    return -ENOMEM;
  share_appeal(history, limit, appeals);
  double scale = scale_for(appeals, history->count, 0.85 * history->count);
  for (size_t i = 0; i < history->count; i++) {
    double chance = fmin(1, scale * appeals[i]);
    bool kept = fst_random_uniform(&history->random) < chance;
    history->items[i]->weight = kept ? history->items[i]->weight / chance : 0;
  }
  history->class_appeal[0] *= scale;
  history->class_appeal[1] *= scale;
  history->error_appeal *= scale;
  free(appeals);
  sweep(history);
  return 0;
}

int fst_training_set_offer(fst_training_set *history,
                           const fst_example *example, float limit) {
  double chance = 1;
  if (history->class_appeal[0] > 0)
    chance = fmin(1, appeal_of(history, example, limit));
  if (chance < 1 && fst_random_uniform(&history->random) >= chance)
    return 0;
  if ((history->count >= MOST_EXAMPLES || history->inputs >= MOST_INPUTS) &&
      thin(history, limit))
    return -ENOMEM;
  if (FST_RESERVE(history->items, history->capacity, history->count + 1))
    return -ENOMEM;
  fst_example *copy = fst_example_copy(example);
  if (!copy)
    return -ENOMEM;
  copy->weight /= chance;
  copy->wear = history->wear;
  append(history, copy);
  return 0;
}

void fst_training_set_forget_before(fst_training_set *history, fst_time time) {
  for (size_t i = 0; i < history->count; i++)
    if (history->items[i]->time < time)
      history->items[i]->weight = 0;
  sweep(history);
  history->class_appeal[0] = history->class_appeal[1] = 0;
}

void fst_training_set_codec(fst_training_set *history, fst_codec *codec) {
  size_t count = history->count;
  FST_CODEC(codec, history->random.state);
  FST_CODEC_ARRAY(codec, history->class_appeal, 2);
  FST_CODEC(codec, history->error_appeal);
  FST_CODEC(codec, history->wear);
  fst_codec_require(codec, isfinite(history->wear));
  fst_codec_size(codec, &count, 2 * MOST_EXAMPLES);
  if (codec->loading) {
    history->items = FST_ARRAY(fst_example *, count);
    if (!fst_codec_allocated(codec, history->items))
      return;
    history->count = history->capacity = count;
  }
  for (size_t i = 0; i < count && !codec->status; i++) {
    fst_example_codec(&history->items[i], codec);
    fst_codec_require(codec,
                      !codec->status && !isnan(history->items[i]->outcome));
  }
  if (codec->loading && !codec->status)
    sweep(history);
}
