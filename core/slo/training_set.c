/* Poisson sampling with Horvitz-Thompson weights: an example that is kept with
 * the chance q stands for 1/q times as many steps. */
#include "core/slo/training_set.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

/* The set is also thinned when it holds this many inputs. */
enum { MOST_INPUTS = 3000000 };

/* Within this many steps, age hardly counts. */
enum { SHORT_SPAN = 200 };

/* After this much wear, an example counts a quarter. */
#define WEAR 600

void fst_training_set_release(fst_training_set *set) {
  for (size_t i = 0; i < set->count; i++)
    free(set->items[i]);
  free(set->items);
}

static void append(fst_training_set *set, fst_example *example) {
  if (!set->count) {
    set->best = INFINITY;
    set->worst = -INFINITY;
  }
  if (!example->excused) {
    set->best = fminf(set->best, example->outcome);
    set->worst = fmaxf(set->worst, example->outcome);
  }
  set->inputs += example->width;
  set->items[set->count++] = example;
}

/* Frees the examples whose weight was set to 0. */
static void sweep(fst_training_set *set) {
  size_t count = set->count;
  set->count = set->inputs = 0;
  for (size_t i = 0; i < count; i++) {
    if (set->items[i]->weight > 0)
      append(set, set->items[i]);
    else
      free(set->items[i]);
  }
}

double fst_training_set_freshness(const fst_training_set *set,
                                  const fst_example *example) {
  int64_t newest = set->items[set->count - 1]->tick;
  double span = newest - set->items[0]->tick;
  double age = FST_MAX(newest - example->tick, 0);
  double worn = 1 + fmax(set->wear - example->wear, 0) / WEAR;
  return 1 / (1 + age / fmax(span, SHORT_SPAN)) / (worn * worn);
}

static double error_of(const fst_example *example, float limit) {
  return isnan(example->probability)
             ? 0
             : fabsf((example->outcome > limit) - example->probability);
}

static double appeal_of(const fst_training_set *set, const fst_example *example,
                        float limit) {
  return example->weight * (set->class_appeal[example->outcome > limit] +
                            set->error_appeal * error_of(example, limit));
}

/* Gives each class, and the errors, an equal claim to the room. */
static void share_appeal(fst_training_set *set, float limit, double *appeals) {
  double classes[2] = {1, 1};
  double errors = 1;
  for (size_t i = 0; i < set->count; i++) {
    const fst_example *example = set->items[i];
    appeals[i] = fst_training_set_freshness(set, example);
    classes[example->outcome > limit] += appeals[i] * example->weight;
    errors += appeals[i] * example->weight * error_of(example, limit);
  }
  set->class_appeal[0] = 1 / classes[0];
  set->class_appeal[1] = 1 / classes[1];
  set->error_appeal = 1 / errors;
  for (size_t i = 0; i < set->count; i++)
    appeals[i] *= appeal_of(set, set->items[i], limit);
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

static int thin(fst_training_set *set, float limit) {
  double *appeals = FST_ARRAY(double, set->count);
  if (!appeals)
    return -ENOMEM;
  share_appeal(set, limit, appeals);
  double scale = scale_for(appeals, set->count, 0.85 * set->count);
  for (size_t i = 0; i < set->count; i++) {
    double chance = fmin(1, scale * appeals[i]);
    bool kept = fst_random_uniform(&set->random) < chance;
    set->items[i]->weight = kept ? set->items[i]->weight / chance : 0;
  }
  set->class_appeal[0] *= scale;
  set->class_appeal[1] *= scale;
  set->error_appeal *= scale;
  free(appeals);
  sweep(set);
  return 0;
}

int fst_training_set_offer(fst_training_set *set, const fst_example *example,
                           float limit) {
  double chance = 1;
  if (set->class_appeal[0] > 0)
    chance = fmin(1, appeal_of(set, example, limit));
  if (chance < 1 && fst_random_uniform(&set->random) >= chance)
    return 0;
  if ((set->count >= set->room || set->inputs >= MOST_INPUTS) &&
      thin(set, limit))
    return -ENOMEM;
  if (FST_RESERVE(set->items, set->capacity, set->count + 1))
    return -ENOMEM;
  fst_example *copy = fst_example_copy(example);
  if (!copy)
    return -ENOMEM;
  copy->weight /= chance;
  copy->wear = set->wear;
  append(set, copy);
  return 0;
}

void fst_training_set_forget_before(fst_training_set *set, fst_time time) {
  for (size_t i = 0; i < set->count; i++)
    if (set->items[i]->time < time)
      set->items[i]->weight = 0;
  sweep(set);
  set->class_appeal[0] = set->class_appeal[1] = 0;
}

size_t fst_training_set_excuse(fst_training_set *set, const uint32_t *subject,
                               fst_time from, fst_time to, bool excused) {
  size_t changed = 0;
  for (size_t i = 0; i < set->count; i++)
    changed += fst_example_excuse(set->items[i], subject, from, to, excused);
  sweep(set);
  return changed;
}

void fst_training_set_codec(fst_training_set *set, fst_codec *codec) {
  size_t count = set->count;
  FST_CODEC(codec, set->random.state);
  FST_CODEC_ARRAY(codec, set->class_appeal, 2);
  FST_CODEC(codec, set->error_appeal);
  FST_CODEC(codec, set->wear);
  fst_codec_require(codec, isfinite(set->wear));
  fst_codec_size(codec, &count, (size_t)2 * FST_MOST_EXAMPLES);
  if (codec->loading) {
    set->items = FST_ARRAY(fst_example *, count);
    if (!fst_codec_allocated(codec, set->items))
      return;
    set->count = set->capacity = count;
  }
  for (size_t i = 0; i < count && !codec->status; i++) {
    fst_example_codec(&set->items[i], codec);
    fst_codec_require(codec, !codec->status && !isnan(set->items[i]->outcome));
  }
  if (codec->loading && !codec->status)
    sweep(set);
}
